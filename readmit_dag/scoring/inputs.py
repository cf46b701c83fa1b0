"""Reads and checks the rows and values that a user gives a model."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from readmit_dag.database import Database, connect, identifier, sql
from readmit_dag.errors import ReadmitError, SettingsError
from readmit_dag.scoring.factors import DAY, Factor
from readmit_dag.scoring.kept_database import kept_database
from readmit_dag.scoring.values import ValueReader
from readmit_dag.settings.project import Project
from readmit_dag.settings.source import Spelling
from readmit_dag.settings.toml_files import suggest
from readmit_dag.sources.queries import users_sql
from readmit_dag.sources.reading import Reader
from readmit_dag.sources.spellings import Respeller
from readmit_dag.storage.releases import (
    DEPARTMENTS_FILE,
    FEATURES_FILE,
    LISTED_FEATURES_FILE,
    RECENT_FEATURES_FILE,
)
from readmit_dag.training.rows import read_frame

_FACTORS_ASKED = 9
_CARRIED = ("encounter_id", "patient_id")


class InputError(ReadmitError):
    """Values that can't be scored. `problems` says, by factor, what was expected."""

    def __init__(self, problems: dict[str, str]) -> None:
        super().__init__("\n".join(f"{name}: {problem}" for name, problem in problems.items()))
        self.problems = problems


@dataclass(frozen=True)
class Given:
    """A user's rows, with each factor as the feature tables have it."""

    ids: list[pl.Series]
    features: pl.DataFrame
    # In each row, the values that too few patients had for the model to know them, in words.
    rare_values: pl.Series

    def beside(self, scores: pl.DataFrame) -> pl.DataFrame:
        return pl.DataFrame([*self.ids, *scores, self.rare_values])


def _text(factor: Factor, value: Any) -> str | None:
    if isinstance(value, float) and not math.isfinite(value):
        raise InputError({factor.name: "expected a value, not NaN or infinity"})
    return None if value is None else str(value)


def _cell(factor: Factor, value: Any) -> pl.Series:
    """One patient's value as a file or frame would hold it."""
    if isinstance(value, list | tuple):
        if factor.kind != "list":
            raise InputError({factor.name: "expected one value, not a list"})
        return pl.Series(factor.name, [[_text(factor, item) for item in value]], pl.List(pl.String))
    return pl.Series(factor.name, [_text(factor, value)], pl.String)


def _typical(factor: Factor) -> Any:
    """A flag's is stored as 0 or 1, which could also be one of the project's codes."""
    return bool(factor.typical) if factor.kind == "flag" and factor.typical is not None else factor.typical


def _place(refused: np.ndarray) -> str:
    rows = np.flatnonzero(refused) + 1
    return f" (in {len(rows):,} rows; the first is row {rows[0]})" if len(refused) > 1 else ""


class Inputs:
    def __init__(self, project: Project, folder: Path, about: Mapping[str, Any]) -> None:
        """`folder` is a published scorer's, and `about` its description."""
        self.project, self.about = project, about
        states = (
            read_frame(folder / DEPARTMENTS_FILE).to_dicts() if (folder / DEPARTMENTS_FILE).exists() else []
        )
        self._departments = {state.pop("encounter_id"): state for state in states}
        # The factors that come from the department's latest state.
        self.looked_up = {name for state in self._departments.values() for name in state}
        # The most important first.
        self.features = [Factor(**factor) for factor in about["factors"]]
        window = about["window_days"]
        day = (
            [Factor(DAY, "Days since discharge", "number", 0, {}, 0, window - 1, is_whole=True)]
            if window
            else []
        )
        self.factors = [*day, *self.features]
        if len(self._departments) > 1 and "site" not in [factor.name for factor in self.features]:
            self.looked_up = set()  # nothing says whose state it would be
        files = [folder.parent / FEATURES_FILE, folder / LISTED_FEATURES_FILE, folder / DEPARTMENTS_FILE]
        self._values = ValueReader(
            project, about["is_prepared"], [*files, folder.parent / RECENT_FEATURES_FILE]
        )

    def asked(self, of_small_rule: Sequence[str]) -> list[Factor]:
        own = [factor for factor in self.factors if factor.name not in self.looked_up]
        return own[: max(_FACTORS_ASKED, len(of_small_rule) + 1)]

    def read(self, rows: str | Path | Any) -> Given:
        """A file, or a Polars or pandas frame."""
        with connect(self.project, {"missing": self.about["missing"]}) as database:
            if isinstance(rows, str | Path):
                self._show_file(database, Path(rows))
            else:
                database.connection.register("given", rows)
            headers = database.columns("FROM given")
            if absent := [factor.name for factor in self.factors if factor.name not in headers]:
                raise InputError(dict.fromkeys(absent, "there is no such column, and the model needs it"))
            carried = ", ".join(name for name in _CARRIED if name in headers)
            ids = database.frame(f"SELECT {carried} FROM given").get_columns() if carried else []
            features = self._typed(database, self._as_text(database, headers))
        return Given(ids, features, self._rare_values(features))

    def read_one(self, values: Mapping[str, Any]) -> tuple[Given, dict[str, Any]]:
        """One patient's values, and an account of the factors that were filled in."""
        known = {factor.name: factor for factor in self.factors}
        if unknown := [name for name in values if name not in known]:
            raise InputError(
                {name: f"the model has no such factor. {suggest(name, known)}" for name in unknown}
            )
        wanted = [name for name in known if name in self.looked_up and name not in values]
        assumed = [name for name in known if name not in values and name not in wanted]
        cells = [_cell(factor, values.get(name, _typical(factor))) for name, factor in known.items()]
        with kept_database(missing=self.about["missing"]) as database:
            given = self._typed(database, pl.DataFrame(cells))
        state = self._state_of(given.row(0, named=True).get("site")) if wanted else {}
        latest = {name: state[name] for name in wanted}
        features = given.with_columns(pl.Series(name, [value], pl.Float64) for name, value in latest.items())
        return Given([], features, self._rare_values(features)), {
            "assumed_typical": assumed,
            "looked_up": latest,
        }

    def _state_of(self, site: str | None) -> dict[str, Any]:
        name = (site or "") if len(self._departments) > 1 else next(iter(self._departments))
        if name not in self._departments:
            sites = ", ".join(filter(None, self._departments))
            raise InputError({"site": f"expected one of {sites}, whose latest state is then filled in"})
        return self._departments[name]

    def _show_file(self, database: Database, path: Path) -> None:
        if not path.is_file():
            raise SettingsError(f"There is no file {path}.")
        reader = Reader(database, [*_CARRIED, *(factor.name for factor in self.factors)])
        headers = reader.show("file", [path])
        with users_sql(path.name):
            database.table("given", sql("prepared/cells", headers=headers))
        for bad in database.rows(f"SELECT line FROM ({reader.malformed_lines()}) ORDER BY line LIMIT 1"):
            raise ReadmitError(
                f"{path.name}: line {bad['line']} has another number of columns than the header."
            )
        numbers = [each.name for each in self.factors if each.kind == "number" and each.name in headers]
        respeller = Respeller(
            database, Spelling(), path.name, "a study's [table]", {name: name for name in headers}
        )
        if respelled := respeller.query("given", [], numbers):
            # Joins shuffle a long file, and without ids only its place says whose a risk is.
            database.table("given", f"{respelled} ORDER BY _row_number")

    def _as_text(self, database: Database, types: Mapping[str, str]) -> pl.DataFrame:
        """The factors in the view `given`, whose columns have these SQL types."""
        lists = [each.name for each in self.factors if each.kind == "list" and types[each.name].endswith("]")]
        as_text = (
            f"{identifier(each.name)}::VARCHAR{'[]' * (each.name in lists)} AS {identifier(each.name)}"
            for each in self.factors
        )
        return database.frame(f"SELECT {', '.join(as_text)} FROM given")

    def _typed(self, database: Database, cells: pl.DataFrame) -> pl.DataFrame:
        """Texts as the feature tables would have them."""
        numbers = self._numbers(database, cells)
        columns, problems = [], {}
        for factor in self.factors:
            if factor.name in numbers:
                column, refused = numbers[factor.name], self._is_impossible(factor, numbers[factor.name])
            else:
                read = self._values.read_list if factor.kind == "list" else self._values.read_category
                column, refused = read(database, factor, cells[factor.name])
            columns.append(column)
            if refused.any():
                problems[factor.name] = self._values.expected(factor) + _place(refused)
        if problems:
            raise InputError(problems)
        return pl.DataFrame(columns)

    def _numbers(self, database: Database, cells: pl.DataFrame) -> dict[str, pl.Series]:
        factors = [factor for factor in self.factors if factor.kind in ("number", "flag")]
        if not factors:
            return {}
        decoded = [self._values.without_own_codes(database, factor, cells[factor.name]) for factor in factors]
        is_flag = np.repeat([factor.kind == "flag" for factor in factors], cells.height)
        database.connection.register("cells", pl.DataFrame({"cell": pl.concat(decoded), "is_flag": is_flag}))
        # Through a table, the query is planned once and not three times.
        database.table("numbers", sql("scoring/numbers"))
        numbers = database.frame("FROM numbers").to_series()
        return {
            factor.name: numbers.slice(place * cells.height, cells.height).alias(factor.name)
            for place, factor in enumerate(factors)
        }

    def _is_impossible(self, factor: Factor, column: pl.Series) -> np.ndarray:
        numbers = column.to_numpy()
        impossible = np.isnan(numbers)
        if factor.low is not None:
            impossible |= numbers < factor.low
        if factor.high is not None:
            impossible |= numbers > factor.high
        if factor.is_whole:
            impossible |= numbers % 1 != 0
        if factor.allowed:
            impossible |= ~np.isin(numbers, [float(value) for value in factor.allowed])
        if column.has_nulls():
            impossible &= column.is_not_null().to_numpy()
        # The features also have checkpoints after the window that is scored.
        if impossible.any() and factor.name != DAY:
            recorded = self._values.in_features(
                factor, set(numbers[impossible & ~np.isnan(numbers)].tolist())
            )
            impossible &= ~np.isin(numbers, [*recorded])
        return impossible

    def _rare_values(self, features: pl.DataFrame) -> pl.Series:
        found: list[list[str]] = [[] for _ in range(features.height)]
        for factor in self.factors:
            if factor.kind in ("category", "list"):
                for rare, cell in zip(found, features[factor.name].to_list(), strict=True):
                    for value in (cell or []) if factor.kind == "list" else [cell]:
                        if value is not None and value not in factor.levels:
                            rare.append(factor.in_words(value))
        return pl.Series("rare_values", found, pl.List(pl.String))

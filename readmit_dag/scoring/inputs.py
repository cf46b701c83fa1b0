"""Reads and checks the rows and values that a user gives a model."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import polars as pl

from readmit_dag.database import Database, connect, sql
from readmit_dag.errors import ReadmitError, SettingsError
from readmit_dag.scoring.factors import DAY, Factor
from readmit_dag.settings.project import Project
from readmit_dag.settings.source import Spelling
from readmit_dag.settings.toml_files import suggest
from readmit_dag.sources.queries import users_sql
from readmit_dag.sources.reading import Reader, plain_name
from readmit_dag.sources.spellings import Respeller
from readmit_dag.storage.releases import DEPARTMENTS_FILE
from readmit_dag.training.rows import read_frame

_FACTORS_ASKED = 9
_CARRIED = ("encounter_id", "patient_id")


class InputError(ReadmitError):
    """Values that can't be scored. `problems` says, by factor, what was expected."""

    def __init__(self, problems: dict[str, str]) -> None:
        super().__init__("\n".join(f"{name}: {problem}" for name, problem in problems.items()))
        self.problems = problems


def _expected(factor: Factor) -> str:
    if factor.kind == "flag":
        return "expected yes or no"
    if factor.low is None:
        return "expected a number"
    return f"expected a number from {factor.low:g}" + (
        " up" if factor.high is None else f" to {factor.high:g}"
    )


@dataclass(frozen=True)
class Given:
    """A user's rows, with each factor as the feature tables have it."""

    ids: list[pl.Series]
    features: pl.DataFrame

    def beside(self, scores: pl.DataFrame) -> pl.DataFrame:
        return pl.DataFrame([*self.ids, *scores])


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
        day = [Factor(DAY, "Days since discharge", "number", 0, {}, 0, window - 1)] if window else []
        self.factors = [*day, *self.features]
        if len(self._departments) > 1 and "site" not in [factor.name for factor in self.features]:
            self.looked_up = set()  # nothing says whose state it would be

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
            return Given(ids, self._typed(database))

    def read_one(self, values: Mapping[str, Any]) -> tuple[Given, dict[str, Any]]:
        """One patient's values, and an account of the factors that were filled in."""
        known = {factor.name: factor for factor in self.factors}
        if unknown := [name for name in values if name not in known]:
            raise InputError(
                {name: f"the model has no such factor. {suggest(name, known)}" for name in unknown}
            )
        typical = {name: factor.typical for name, factor in known.items()}
        wanted = [name for name in known if name in self.looked_up and name not in values]
        state = self._state_of(values.get("site", typical.get("site"))) if wanted else {}
        latest = {name: state[name] for name in wanted}
        given = typical | latest | dict(values)
        cells = {
            name: [";".join(map(str, v)) if isinstance(v, list) else v if v is None else str(v)]
            for name, v in given.items()
        }
        row = self.read(pl.DataFrame(cells, schema=dict.fromkeys(cells, pl.String)))
        assumed = [name for name in known if name not in values and name not in latest]
        return row, {"assumed_typical": assumed, "looked_up": latest}

    def _state_of(self, site: object) -> dict[str, Any]:
        name = plain_name(str(site or "")) if len(self._departments) > 1 else next(iter(self._departments))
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

    def _typed(self, database: Database) -> pl.DataFrame:
        for position, factor in enumerate(self.factors, 1):
            if factor.kind in ("category", "list"):
                spellings = {words.lower(): level for level, words in factor.levels.items()}
                spellings |= {level.lower(): level for level in [*factor.levels, ""]}
                database.set(**{f"levels_{position}": {"key": [*spellings], "value": [*spellings.values()]}})
        facts = ("name", "kind", "low", "high")
        database.set(**{f"{fact}s": [getattr(each, fact) for each in self.factors] for fact in facts})
        query = sql("scoring/typed", factors=self.factors, is_prepared=self.about["is_prepared"])
        typed = database.frame(query)
        bad = typed.select("_bad").with_row_index("row", 1).explode("_bad").drop_nulls()
        rows = dict(bad.group_by("_bad").agg("row").rows())
        places = {
            name: f" (in {len(found):,} rows; the first is row {found[0]})" * (typed.height > 1)
            for name, found in rows.items()
        }
        if places:
            raise InputError(
                {
                    each.name: _expected(each) + places[each.name]
                    for each in self.factors
                    if each.name in places
                }
            )
        return typed

"""One way from a row's factors to its risk, for the worklist, the form, the APIs and `readmit score`."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from readmit_dag.database import Database, connect, sql
from readmit_dag.errors import ReadmitError, SettingsError
from readmit_dag.scoring.any_day import risks_on_any_day
from readmit_dag.scoring.factors import Factor
from readmit_dag.scoring.reasons import reasons
from readmit_dag.settings.project import Project
from readmit_dag.settings.source import Spelling
from readmit_dag.settings.toml_files import suggest
from readmit_dag.sources.queries import users_sql
from readmit_dag.sources.reading import Reader, plain_name
from readmit_dag.sources.spellings import Respeller
from readmit_dag.storage.releases import DEPARTMENTS_FILE, DESCRIPTION_FILE, SCORER_FOLDER
from readmit_dag.studies.small_rule import SmallRule
from readmit_dag.training.reference_predictions import gives_the_same_risks
from readmit_dag.training.risk_model import RiskModel
from readmit_dag.training.rows import read_frame

DAY = "checkpoint_days"
_FACTORS_ASKED = 9
_SCORES: dict[str, Any] = {
    "risk": pl.Float64,
    "is_flagged": pl.Boolean,
    "judgement": pl.String,
    "reasons": pl.List(pl.String),
    "model_id": pl.String,
}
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


class Scorer:
    def __init__(self, project: Project, folder: Path) -> None:
        self.project, self.folder = project, folder
        self.about = json.loads((folder / DESCRIPTION_FILE).read_text(encoding="utf-8"))
        self.study, self.model_id = self.about["study"], self.about["model_id"]
        self._model, self._rule = RiskModel.load(folder), SmallRule.load(folder)
        states = (
            read_frame(folder / DEPARTMENTS_FILE).to_dicts() if (folder / DEPARTMENTS_FILE).exists() else []
        )
        self._departments = {state.pop("encounter_id"): state for state in states}
        # The factors that come from the department's latest state.
        self.looked_up = {name for state in self._departments.values() for name in state}
        # The most important first.
        self.features = [Factor(**factor) for factor in self.about.pop("factors")]
        window = self.about["window_days"]
        day = [Factor(DAY, "Days since discharge", "number", 0, {}, 0, window - 1)] if window else []
        self.factors = [*day, *self.features]
        if len(self._departments) > 1 and "site" not in [factor.name for factor in self.features]:
            self.looked_up = set()  # nothing says whose state it would be

    @classmethod
    def published(cls, project: Project, study: Path) -> "Scorer":
        """From a study's folder in a release."""
        folder = study.resolve() / SCORER_FOLDER
        if not (folder / DESCRIPTION_FILE).exists():
            raise ReadmitError(
                f"{study.name} has no published model. `readmit run` makes one, given enough events."
            )
        if not gives_the_same_risks(folder):
            raise ReadmitError(
                f"An upgrade has changed the risks of {study.name}'s model. `readmit run` refits it."
            )
        return cls(project, folder)

    @property
    def asked(self) -> list[Factor]:
        """The few factors that a form asks for."""
        own = [factor for factor in self.factors if factor.name not in self.looked_up]
        return own[: max(_FACTORS_ASKED, len(self._rule.features) + 1 if self._rule else 0)]

    def score(self, rows: str | Path | Any) -> pl.DataFrame:
        """Score a file, or a Polars or pandas frame, that has a column for each of `factors`.

        An empty cell is a value that was not recorded. Gives each row's `risk`, `is_flagged` and `reasons`.
        """
        with connect(self.project, {"missing": self.about["missing"]}) as database:
            if isinstance(rows, str | Path):
                self._show_file(database, Path(rows))
            else:
                database.connection.register("given", rows)
            headers = database.columns("FROM given")
            if absent := [factor.name for factor in self.factors if factor.name not in headers]:
                raise InputError(dict.fromkeys(absent, "there is no such column, and the model needs it"))
            carried = ", ".join(name for name in _CARRIED if name in headers)
            ids = [database.frame(f"SELECT {carried} FROM given")] if carried else []
            return pl.concat([*ids, self.score_features(self._typed(database))], how="horizontal")

    def predict(self, values: Mapping[str, Any]) -> dict[str, Any]:
        """Score one patient. None is "not recorded".

        A factor that is not given is taken from the site's latest state, or else to be typical.
        """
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
        scored = self.score(pl.DataFrame(cells, schema=dict.fromkeys(cells, pl.String))).row(0, named=True)
        assumed = [name for name in known if name not in values and name not in latest]
        return scored | {"assumed_typical": assumed, "looked_up": latest}

    def _state_of(self, site: object) -> dict[str, Any]:
        name = plain_name(str(site or "")) if len(self._departments) > 1 else next(iter(self._departments))
        if name not in self._departments:
            sites = ", ".join(filter(None, self._departments))
            raise InputError({"site": f"expected one of {sites}, whose latest state is then filled in"})
        return self._departments[name]

    def _judged(self, features: pl.DataFrame) -> pl.DataFrame:
        """Each row's `risk` and `is_flagged`."""
        window = self.about["window_days"]
        rows = features.select(
            *(pl.col(factor.name).cast(factor.dtype) for factor in self.features),
            encounter_id=pl.int_range(pl.len()).cast(pl.String).str.zfill(10),
            checkpoint_days=(pl.col(DAY).fill_null(0) if window else pl.lit(None)).cast(pl.Int32),
        )
        if window:
            return risks_on_any_day(self._model, rows, window).select("risk", "is_flagged")
        rows = rows.with_columns(window_days=pl.lit(None, pl.Int32))
        risks = self._model.risks(rows)
        return pl.DataFrame(
            {"risk": risks, "is_flagged": risks >= self._model.calibration.threshold_of_each_row(rows)}
        )

    def risks(self, features: pl.DataFrame) -> np.ndarray:
        return self._judged(features)["risk"].to_numpy()

    def risks_by_window(self, features: pl.DataFrame) -> pl.DataFrame:
        """In a study with windows: `risk`, `threshold` and `is_flagged` for each row and open window."""
        return risks_on_any_day(self._model, features)

    def score_features(self, features: pl.DataFrame) -> pl.DataFrame:
        """Score rows that are already as the study's feature table has them."""
        if features.is_empty():
            return pl.DataFrame(schema=_SCORES)
        rows = features.select(pl.col(factor.name).cast(factor.dtype) for factor in self.factors)
        judged = self._judged(rows)
        return judged.with_columns(
            judgement=pl.Series(self._rule.judge(rows)) if self._rule else pl.lit(None, pl.String),
            reasons=pl.Series(
                reasons(self.risks, rows.with_columns(_risk=judged["risk"]), self.features),
                dtype=_SCORES["reasons"],
            ),
            model_id=pl.lit(self.model_id),
        )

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

"""One way from a row's factors to its risk, for the worklist, the form, the APIs and `readmit score`."""

import json
from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from readmit_dag.errors import ReadmitError
from readmit_dag.scoring.any_day import risks_on_any_day
from readmit_dag.scoring.factors import DAY, Factor
from readmit_dag.scoring.inputs import Inputs
from readmit_dag.scoring.reasons import Reasons
from readmit_dag.settings.project import Project
from readmit_dag.storage.releases import DESCRIPTION_FILE, require_whole, scorer_folder
from readmit_dag.studies.small_rule import SmallRule
from readmit_dag.training.reference_predictions import gives_the_same_risks
from readmit_dag.training.risk_model import RiskModel

_SCORES: dict[str, Any] = {
    "risk": pl.Float64,
    "is_flagged": pl.Boolean,
    "judgement": pl.String,
    "reasons": pl.List(pl.String),
    "model_id": pl.String,
}


class Scorer:
    def __init__(self, project: Project, folder: Path) -> None:
        self.project, self.folder = project, folder
        self.about = json.loads((folder / DESCRIPTION_FILE).read_text(encoding="utf-8"))
        self.study, self.model_id = self.about["study"], self.about["model_id"]
        self._model, self._rule = RiskModel.load(folder), SmallRule.load(folder)
        # One that ranks no better than chance flags nobody and gives no reasons. Format 1 did not judge that.
        self.has_skill = self.about.get("skill") != "none"
        self.inputs = Inputs(project, folder, self.about)
        self.features, self.factors = self.inputs.features, self.inputs.factors
        self._reasons = Reasons(self.features, self.about)

    @classmethod
    def published(cls, project: Project, study: Path, role: str | None = None) -> "Scorer":
        """From a study's folder in a release. With a `role`, it is that companion's."""
        folder = study.resolve() / scorer_folder(role)
        require_whole(folder.parents[2], folder)
        if not (folder / DESCRIPTION_FILE).exists():
            raise ReadmitError(
                f"{study.name} has no published model. `readmit run` makes one, given enough events."
            )
        if not gives_the_same_risks(folder):
            raise ReadmitError(
                f"An upgrade has changed the risks of {study.name}'s model. `readmit run` refits it."
            )
        return cls(project, folder)

    @cached_property
    def asked(self) -> list[Factor]:
        """The few factors that a form asks for."""
        return self.inputs.asked(self._rule.features if self._rule else [])

    def score(self, rows: str | Path | Any) -> pl.DataFrame:
        """Score a file, or a Polars or pandas frame, that has a column for each of `factors`.

        An empty cell is a value that was not recorded. Gives each row's `risk`, `is_flagged` and `reasons`.
        """
        given = self.inputs.read(rows)
        return given.beside(self.score_features(given.features))

    def predict(self, values: Mapping[str, Any]) -> dict[str, Any]:
        """Score one patient. None is "not recorded".

        A factor that is not given is taken from the site's latest state, or else to be typical.
        """
        given, filled_in = self.inputs.read_one(values)
        return given.beside(self.score_features(given.features)).row(0, named=True) | filled_in

    def judged(self, features: pl.DataFrame) -> pl.DataFrame:
        """Each row's `risk` and `is_flagged`."""
        if features.is_empty():
            return pl.DataFrame(schema=_SCORES).select("risk", "is_flagged")
        window = self.about["window_days"]
        rows = features.select(
            *(pl.col(factor.name).cast(factor.dtype) for factor in self.features),
            encounter_id=pl.int_range(pl.len()).cast(pl.String).str.zfill(10),
            checkpoint_days=(pl.col(DAY).fill_null(0) if window else pl.lit(None)).cast(pl.Int32),
        )
        if window:
            return self.risks_by_window(rows, window).select("risk", "is_flagged")
        rows = rows.with_columns(window_days=pl.lit(None, pl.Int32))
        risks = self._model.risks(rows)
        thresholds = self._model.calibration.threshold_of_each_row(rows)
        return pl.DataFrame({"risk": risks, "is_flagged": (risks >= thresholds) & self.has_skill})

    def risks(self, features: pl.DataFrame) -> np.ndarray:
        return self.judged(features)["risk"].to_numpy()

    def risks_by_window(self, features: pl.DataFrame, window: int | None = None) -> pl.DataFrame:
        """In a study with windows: `risk`, `threshold` and `is_flagged` for each row and open window."""
        return risks_on_any_day(self._model, features, window).with_columns(
            pl.col("is_flagged") & self.has_skill
        )

    def score_features(self, features: pl.DataFrame) -> pl.DataFrame:
        """Score rows that are already as the study's feature table has them."""
        if features.is_empty():
            return pl.DataFrame(schema=_SCORES)
        rows = features.select(pl.col(factor.name).cast(factor.dtype) for factor in self.factors)
        judged = self.judged(rows)
        judgements: Sequence[str | None] = [None] * rows.height
        found: list[list[str]] = [[]] * rows.height
        if self.has_skill:
            judgements = self._rule.judge(rows) if self._rule else judgements
            found = self._reasons.of(rows, judged["risk"].to_numpy(), self.risks)
        return judged.with_columns(
            judgement=pl.Series(judgements, dtype=_SCORES["judgement"]),
            reasons=pl.Series(found, dtype=_SCORES["reasons"]),
            model_id=pl.lit(self.model_id),
        )

"""Every candidate fitted on all training rows, with its scores on both sides of the split."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import numpy as np
import polars as pl
from imblearn.pipeline import Pipeline

from readmit_dag.training.candidates import CandidateSet
from readmit_dag.training.folds import Fold, TransformedFold
from readmit_dag.training.parallel import in_parallel
from readmit_dag.training.risk_model import Calibration, RiskModel
from readmit_dag.training.rows import Rows
from readmit_dag.training.search import Parameters

Split = Literal["cv", "test"]


@dataclass(frozen=True)
class Fitted:
    candidates: CandidateSet
    rows: dict[Split, Rows]
    # By split and candidate, before calibration. Those of `cv` are out of fold.
    scores: dict[Split, dict[str, np.ndarray]]
    parameters: dict[str, Parameters]
    models: dict[str, RiskModel]
    on_progress: Callable[[str], None]

    def risks(self, name: str, split: Split) -> np.ndarray:
        return self.models[name].calibration.risks(self.rows[split].frame, self.scores[split][name])


# What a recipe reports beyond the common figures: result tables, by name, of aggregates only.
Analysis = Callable[[Fitted], dict[str, pl.DataFrame]]


def fit_all(
    candidates: CandidateSet,
    rows: Rows,
    held_out: Rows,
    out_of_fold: dict[str, np.ndarray],
    parameters: dict[str, Parameters],
    on_progress: Callable[[str], None],
) -> Fitted:
    whole = Fold(rows, np.ones(len(rows.labels), bool), candidates.context, held_out.inputs)
    fits: dict[str, tuple[Pipeline, np.ndarray]] = {}
    for preparation, later, names in candidates.by_preparation():
        on_progress(", ".join(names))
        prepared = whole.prepared(preparation, later, on_progress)
        tasks = [(prepared, candidates.model(name, parameters[name])) for name in names]
        fits |= zip(names, in_parallel(TransformedFold.fit, tasks), strict=True)
    study, scores, models = candidates.study, {}, {}
    for name, candidate in candidates.by_name.items():
        weights = parameters[name] if candidate.vote else {name: 1}
        pipelines, member_scores = zip(*(fits[member] for member in weights), strict=True)
        scores[name] = np.average(member_scores, axis=0, weights=list(weights.values()))
        calibration = Calibration.fit(rows, out_of_fold[name], study.threshold_aim, study.role == "mornings")
        models[name] = RiskModel(list(pipelines), list(weights.values()), calibration)
    return Fitted(
        candidates,
        {"cv": rows, "test": held_out},
        {"cv": out_of_fold, "test": scores},
        parameters,
        models,
        on_progress,
    )

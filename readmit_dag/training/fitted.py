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
# The training rows on which a refitted model's scores are set beside the folds'.
_ROWS_TO_COMPARE_ON = 10_000


@dataclass(frozen=True)
class Fitted:
    candidates: CandidateSet
    rows: dict[Split, Rows]
    # By split and candidate, before calibration. Those of `cv` are out of fold.
    scores: dict[Split, dict[str, np.ndarray]]
    parameters: dict[str, Parameters]
    models: dict[str, RiskModel]
    # Those of the out-of-fold scores. Each model has its own.
    cv_calibrations: dict[str, Calibration]
    on_progress: Callable[[str], None]

    def risks(self, name: str, split: Split) -> np.ndarray:
        calibration = self.cv_calibrations[name] if split == "cv" else self.models[name].calibration
        return calibration.risks(self.rows[split].frame, self.scores[split][name])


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
    is_compared = rows.sample(_ROWS_TO_COMPARE_ON, candidates.context.seed)
    compared = Rows(rows.frame.filter(is_compared))
    scored = pl.concat([compared.inputs, held_out.inputs])
    whole = Fold(rows, np.ones(len(rows.labels), bool), candidates.context, scored)
    fits: dict[str, tuple[Pipeline, np.ndarray]] = {}
    for preparation, later, names in candidates.by_preparation():
        on_progress(", ".join(names))
        prepared = whole.prepared(preparation, later, on_progress)
        tasks = [(prepared, candidates.model(name, parameters[name])) for name in names]
        fits |= zip(names, in_parallel(TransformedFold.fit, tasks), strict=True)
    study, scores, models, calibrations = candidates.study, {}, {}, {}
    for name, candidate in candidates.by_name.items():
        weights = parameters[name] if candidate.vote else {name: 1}
        pipelines, member_scores = zip(*(fits[member] for member in weights), strict=True)
        refitted = np.average(member_scores, axis=0, weights=list(weights.values()))
        own, scores[name] = np.split(refitted, [compared.frame.height])
        calibrations[name] = Calibration.fit(
            rows, out_of_fold[name], study.threshold_aim, study.role == "mornings"
        )
        calibration = calibrations[name].for_refitted(compared, out_of_fold[name][is_compared], own)
        models[name] = RiskModel(list(pipelines), list(weights.values()), calibration)
    return Fitted(
        candidates,
        {"cv": rows, "test": held_out},
        {"cv": out_of_fold, "test": scores},
        parameters,
        models,
        calibrations,
        on_progress,
    )

"""Every candidate fitted on all training rows, with its scores on both sides of the split."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import numpy as np
from imblearn.pipeline import Pipeline

from readmit_dag.studies.folds import Fold, Prepared
from readmit_dag.studies.lineup import Lineup
from readmit_dag.studies.parallel import in_parallel
from readmit_dag.studies.risk_model import Calibration, RiskModel
from readmit_dag.studies.rows import Rows
from readmit_dag.studies.search import Parameters

Split = Literal["cv", "test"]


@dataclass(frozen=True)
class Fitted:
    lineup: Lineup
    rows: dict[Split, Rows]
    # By split and candidate, before calibration. Those of `cv` are out of fold.
    scores: dict[Split, dict[str, np.ndarray]]
    parameters: dict[str, Parameters]
    models: dict[str, RiskModel]
    on_progress: Callable[[str], None]

    def risks(self, name: str, split: Split) -> np.ndarray:
        return self.models[name].calibration.risks(self.rows[split].frame, self.scores[split][name])


def fit_all(
    lineup: Lineup,
    rows: Rows,
    held_out: Rows,
    out_of_fold: dict[str, np.ndarray],
    parameters: dict[str, Parameters],
    on_progress: Callable[[str], None],
) -> Fitted:
    whole = Fold(rows, np.ones(len(rows.labels), bool), lineup.context, held_out.inputs)
    fits: dict[str, tuple[Pipeline, np.ndarray]] = {}
    for preparation, later, names in lineup.by_preparation():
        on_progress(", ".join(names))
        prepared = whole.prepared(preparation, later, on_progress)
        tasks = [(prepared, lineup.model(name, parameters[name])) for name in names]
        fits |= zip(names, in_parallel(Prepared.fit, tasks), strict=True)
    scores, models = {}, {}
    for name, candidate in lineup.candidates.items():
        weights = parameters[name] if candidate.vote else {name: 1}
        pipelines, member_scores = zip(*(fits[member] for member in weights), strict=True)
        scores[name] = np.average(member_scores, axis=0, weights=list(weights.values()))
        calibration = Calibration.fit(rows, out_of_fold[name], lineup.study.threshold)
        models[name] = RiskModel(list(pipelines), list(weights.values()), calibration)
    return Fitted(
        lineup,
        {"cv": rows, "test": held_out},
        {"cv": out_of_fold, "test": scores},
        parameters,
        models,
        on_progress,
    )

"""How much a patient's risk depends on which patients the model happened to learn from."""

import numpy as np
import polars as pl

from readmit_dag.training.fitted import Fitted
from readmit_dag.training.folds import Fold
from readmit_dag.training.rows import Rows, at_discharge


def with_half_of_wider(rows: Rows, half: int) -> Rows:
    """Every other patient of those who have only wider rows. The rest go where their cohort's rows do."""
    if rows.wider is None:
        return rows
    patient = pl.col("patient_id")
    is_kept = patient.is_in(rows.frame["patient_id"].implode()) | (patient.rank("dense") % 2 == half)
    return Rows(rows.frame, rows.wider.filter(is_kept))


def _risks(fitted: Fitted, chosen: str, halves: np.ndarray, half: int) -> np.ndarray:
    candidates, held_out = fitted.candidates, fitted.rows["test"]
    weights = fitted.parameters[chosen] if candidates.by_name[chosen].vote else {chosen: 1}
    fold = Fold(
        with_half_of_wider(fitted.rows["cv"], half), halves == half, candidates.context, held_out.inputs
    )
    scores = [
        fold.prepared(candidates.preparation(name)).scores(candidates.model(name, fitted.parameters[name]))
        for name in weights
    ]
    voted = np.average(scores, axis=0, weights=list(weights.values()))
    is_judged = held_out.frame.select(at_discharge(candidates.study.headline_window)).to_series().to_numpy()
    return fitted.cv_calibrations[chosen].risks(held_out.frame, voted)[is_judged]


def stability(fitted: Fitted, chosen: str) -> pl.DataFrame:
    """The mean gap between a held-out row's risks from two fits, each on half of the training patients.

    Together they cost about one fit. A swarm's search would cost hours, so its rule gets no figure.
    """
    candidates, gaps = fitted.candidates, []
    if not any("swarm" in candidates.preparation(name) for name in candidates.members(chosen)):
        halves = fitted.rows["cv"].folds(2, candidates.context.seed)
        one, other = (_risks(fitted, chosen, halves, half) for half in (0, 1))
        gaps.append(float(np.abs(one - other).mean()))
    return pl.DataFrame({"risk_gap": gaps}, {"risk_gap": pl.Float64})

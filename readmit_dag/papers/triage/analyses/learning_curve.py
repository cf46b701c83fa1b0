"""Whether more data would help: models trained on shares of the training patients, judged on the held-out."""

import numpy as np
import polars as pl

from readmit_dag.evaluation.disclosure import SMALLEST_COUNT
from readmit_dag.papers.triage.comparison import FIGURE, NETWORK, compared
from readmit_dag.training.fitted import Fitted
from readmit_dag.training.folds import Fold
from readmit_dag.training.parallel import in_parallel
from readmit_dag.training.rows import Rows

_SHARES = (0.125, 0.25, 0.5, 0.75)
_MODELS = (NETWORK, "xgboost")
_SCHEMA = {"model": pl.String, "share": pl.Float64}


def samples(rows: Rows, seed: int) -> dict[float, np.ndarray]:
    """The rows of each share of patients. Each is part of the next, and one with few events is left out."""
    places = np.random.default_rng(seed).permutation(rows.patient_count)[rows.patients]
    drawn = {share: places < share * rows.patient_count for share in _SHARES}
    return {
        share: is_drawn
        for share, is_drawn in drawn.items()
        if np.bincount(rows.labels[is_drawn], minlength=2).min() >= SMALLEST_COUNT
    }


def _held_out_scores(fitted: Fitted, name: str, is_drawn: np.ndarray) -> np.ndarray:
    candidates = fitted.candidates
    fold = Fold(fitted.rows["cv"], is_drawn, candidates.context, fitted.rows["test"].inputs)
    return fold.prepared(candidates.preparation(name)).scores(candidates.model(name, fitted.parameters[name]))


def learning_curve(fitted: Fitted) -> dict[str, pl.DataFrame]:
    context, candidates = fitted.candidates.context, fitted.candidates.by_name
    drawn, found = samples(fitted.rows["cv"], context.seed), []
    for name in (name for name in _MODELS if name in candidates and candidates[name].model):
        partial = in_parallel(_held_out_scores, [(fitted, name, is_drawn) for is_drawn in drawn.values()])
        scores = dict(zip(drawn, partial, strict=True)) | {1.0: fitted.scores["test"][name]}
        found += [
            (name, share, *figure) for share, figure in compared(fitted.rows["test"], scores, 1.0, context)
        ]
    return {"learning_curve": pl.DataFrame(found, schema=_SCHEMA | FIGURE, orient="row")}

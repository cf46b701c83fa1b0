"""The figures that the papers report: each model at its own cut-off, before it is calibrated."""

import json

import numpy as np
import polars as pl

from readmit_dag.evaluation.disclosure import is_small
from readmit_dag.evaluation.metrics import Scored, accuracy, auroc
from readmit_dag.studies.catalogue import MODELS, step_words
from readmit_dag.studies.fitted import Fitted, Split

_AT_CUT_OFF = ("accuracy", "sensitivity", "specificity", "ppv", "f1")
_SCHEMA = {
    **dict.fromkeys(["model", "group", "classifier", "steps", "parameters", "split"], pl.String),
    **dict.fromkeys(["auroc", "brier", "mean_risk", "event_rate", *_AT_CUT_OFF], pl.Float64),
}


def _figures(fitted: Fitted, name: str, split: Split) -> dict[str, float | None]:
    rows, scores = fitted.rows[split], fitted.scores[split][name]
    is_flagged = scores >= 0.5
    with np.errstate(divide="ignore", invalid="ignore"):
        found = accuracy(Scored(rows.labels, scores, np.zeros(len(scores), int), 1), is_flagged)(
            np.ones((1, 1))
        )
    # These rates would give away a small cell of the confusion matrix.
    is_hidden = any(map(is_small, np.bincount(2 * rows.labels + is_flagged)))
    return {"auroc": auroc(rows.labels, scores, rows.strata)} | {
        metric: None if np.isnan(value) or (is_hidden and metric in _AT_CUT_OFF) else float(value)
        for metric, (value,) in found.items()
    }


def paper_metrics(fitted: Fitted) -> dict[str, pl.DataFrame]:
    found = [
        {
            "model": name,
            "group": candidate.group,
            "classifier": MODELS[candidate.model].words if candidate.model else "vote",
            "steps": ", ".join(step_words(candidate)),
            "parameters": json.dumps(fitted.parameters[name]),
            "split": split,
            **_figures(fitted, name, split),
        }
        for name, candidate in fitted.lineup.candidates.items()
        if candidate.group
        for split in fitted.rows
    ]
    return {"paper_metrics": pl.DataFrame(found, schema=_SCHEMA)}

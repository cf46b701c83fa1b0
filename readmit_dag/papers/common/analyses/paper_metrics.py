"""The figures that the papers report: each model at its own cut-off, before it is calibrated."""

import json

import numpy as np
import polars as pl

from readmit_dag.evaluation.disclosure import confusion, has_small
from readmit_dag.evaluation.metrics import Scored, accuracy, auroc
from readmit_dag.training.catalogue import MODELS, step_words
from readmit_dag.training.fitted import Fitted
from readmit_dag.training.rows import Rows, at_discharge

_AT_CUT_OFF = ("accuracy", "sensitivity", "specificity", "ppv", "f1")
_SCHEMA = {
    **dict.fromkeys(["model", "group", "classifier", "steps", "parameters", "split"], pl.String),
    **dict.fromkeys(["auroc", "brier", "mean_risk", "event_rate", *_AT_CUT_OFF], pl.Float64),
}


def _figures(rows: Rows, scores: np.ndarray) -> dict[str, float | None]:
    is_flagged = scores >= 0.5
    with np.errstate(divide="ignore", invalid="ignore"):
        found = accuracy(Scored(rows.labels, scores, np.zeros(len(scores), int), 1), is_flagged)(
            np.ones((1, 1))
        )
    # These rates would give away a small cell of the confusion matrix.
    is_hidden = has_small(confusion(rows.labels, is_flagged))
    return {"auroc": auroc(rows.labels, scores, rows.strata)} | {
        metric: None if np.isnan(value) or (is_hidden and metric in _AT_CUT_OFF) else float(value)
        for metric, (value,) in found.items()
    }


def paper_metrics(fitted: Fitted) -> dict[str, pl.DataFrame]:
    """A study with windows is judged at discharge, in its headline window."""
    headline = at_discharge(fitted.candidates.study.headline_window)
    is_judged = {
        split: rows.frame.select(headline).to_series().to_numpy() for split, rows in fitted.rows.items()
    }
    judged = {split: Rows(rows.frame.filter(headline)) for split, rows in fitted.rows.items()}
    found = [
        {
            "model": name,
            "group": candidate.group,
            "classifier": MODELS[candidate.model].words if candidate.model else "vote",
            "steps": ", ".join(step_words(candidate)),
            "parameters": json.dumps(fitted.parameters[name]),
            "split": split,
            **_figures(judged[split], fitted.scores[split][name][is_judged[split]]),
        }
        for name, candidate in fitted.candidates.by_name.items()
        if candidate.group
        for split in fitted.rows
    ]
    return {"paper_metrics": pl.DataFrame(found, schema=_SCHEMA)}

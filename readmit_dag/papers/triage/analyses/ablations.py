"""The triage paper's network against itself with fewer inputs, and against the other candidates."""

from typing import Any

import polars as pl

from readmit_dag.papers.triage.comparison import FIGURE, NETWORK, compared
from readmit_dag.papers.triage.complaint_risks import complaint_risks
from readmit_dag.training.fitted import Fitted

_SCHEMA: dict[str, Any] = {
    "model": pl.String,
    "inputs": pl.List(pl.String),
    "parameters": pl.Int32,
    "split": pl.String,
}


def _described(fitted: Fitted, name: str) -> tuple[list[str] | None, int | None]:
    """The inputs and the number of parameters, of the network and its ablations only."""
    if name != NETWORK and fitted.candidates.by_name[name].group != "ablation":
        return None, None
    pipeline = fitted.models[name].pipelines[0]
    return list(pipeline.feature_names_in_), getattr(pipeline[-1], "n_parameters_", None)


def ablations(fitted: Fitted) -> dict[str, pl.DataFrame]:
    if NETWORK not in fitted.models:
        return {}
    found = [
        (name, *_described(fitted, name), split, *figure)
        for split, rows in fitted.rows.items()
        for name, figure in compared(rows, fitted.scores[split], NETWORK, fitted.candidates.context)
    ]
    return {
        "ablations": pl.DataFrame(found, schema=_SCHEMA | FIGURE, orient="row"),
        "complaint_risks": complaint_risks(fitted),
    }

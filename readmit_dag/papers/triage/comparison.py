"""AUROCs of several scores of the same rows, and how each differs from one of them."""

from collections.abc import Iterator, Mapping

import numpy as np
import polars as pl

from readmit_dag.evaluation.bootstrap import Key, estimate, resample
from readmit_dag.evaluation.metrics import Scored, discrimination_within
from readmit_dag.training.catalogue import Context
from readmit_dag.training.rows import Rows

# The candidate that the triage paper's analyses are about.
NETWORK = "network"
FIGURE = {"metric": pl.String} | dict.fromkeys(["value", "low", "high"], pl.Float64)


def compared(
    rows: Rows, scores: Mapping[Key, np.ndarray], reference: Key, context: Context
) -> Iterator[tuple[Key, tuple[object, ...]]]:
    """Two figures for each key: its `auroc`, and its paired `change` from the reference's."""
    statistics = {
        key: discrimination_within(Scored(rows.labels, found, rows.patients, rows.patient_count), rows.strata)
        for key, found in scores.items()
    }
    results = resample(statistics, rows.patient_count, context.effort.resamples, context.seed)
    for key, found in results.items():
        yield key, ("auroc", *estimate(found["auroc"]))
        yield key, ("change", *estimate(found["auroc"] - results[reference]["auroc"]))

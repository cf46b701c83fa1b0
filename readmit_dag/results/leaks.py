"""Finds features that alone nearly separate the classes, and so were probably recorded after the outcome."""

import numpy as np
import polars as pl

from readmit_dag.evaluation.contrasts import auroc_alone
from readmit_dag.evaluation.disclosure import SMALLEST_COUNT
from readmit_dag.features.vocabulary import Vocabulary

LEAK_AUROC = 0.9
_BINS = 20
_SCHEMA = {"feature": pl.String, "title": pl.String, "auroc": pl.Float64, "is_likely_leak": pl.Boolean}


def _levels(column: pl.Series, labels: pl.Series) -> pl.Series:
    """Numbered from 1, with 0 for missing: that a value was recorded at all is a common leak."""
    if column.dtype == pl.List:
        pull = (labels / labels.sum() - (1 - labels) / (1 - labels).sum()).alias("pull")
        items = pull.to_frame().with_columns(item=column).explode("item").drop_nulls()
        pulls = items.group_by("item").agg(pl.col("pull").sum().abs().round(9)).sort("pull", "item")
        column = column.list.contains(pulls["item"][-1]) if pulls.height else column.list.len()
    elif column.dtype.is_numeric() and column.n_unique() > _BINS:
        column = column.rank("min").cast(pl.Int64) * _BINS // column.count()
    return column.rank("dense").fill_null(0)


def single_features(training: pl.DataFrame, features: list[str], words: Vocabulary) -> pl.DataFrame:
    """Each feature's AUROC alone, on training rows only: an analyst will remove features by it."""
    labels = training["label"].to_numpy()
    if np.bincount(labels, minlength=2).min() < 2 * SMALLEST_COUNT:
        return pl.DataFrame(schema=_SCHEMA)
    halves = training["patient_id"].rank("dense").to_numpy() % 2
    aurocs = {
        name: auroc_alone(_levels(training[name], training["label"]).to_numpy(), labels, halves)
        for name in features
    }
    lines = [(name, words.feature(name), auroc, auroc >= LEAK_AUROC) for name, auroc in aurocs.items()]
    return pl.DataFrame(lines, _SCHEMA, orient="row").drop_nans("auroc")

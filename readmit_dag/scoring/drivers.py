"""What drives any model's risks: how far they move when a feature is swapped between patients."""

from collections.abc import Iterator
from itertools import islice

import numpy as np
import polars as pl

from readmit_dag.evaluation.disclosure import SMALLEST_COUNT
from readmit_dag.features.vocabulary import MISSING, Vocabulary
from readmit_dag.training.risk_model import STAY_DAY, RiskModel

SAMPLE_PATIENTS = 400
_FEATURES_AT_ONCE = 50
# A weaker correlation between the change in a value and the change in risk gives no direction.
_CLEAR_CORRELATION = 0.3
_SCHEMA = {"feature": pl.String, "title": pl.String, "risk_moved": pl.Float64, "raised_by": pl.String}


def features_read_by(model: RiskModel, features: list[str]) -> list[str]:
    read = {name for pipeline in model.pipelines for name in pipeline.feature_names_in_}
    read.update([STAY_DAY] if model.calibration.day_weights else [])
    return [name for name in features if name in read]


def _gains(model: RiskModel, sample: pl.DataFrame, features: list[str]) -> Iterator[np.ndarray]:
    """For each feature, how much higher each row's risk is with its own value than with its neighbour's."""
    own, waiting = model.risks(sample), iter(features)
    while names := list(islice(waiting, _FEATURES_AT_ONCE)):
        copies = pl.concat([sample.with_columns(_swapped(sample[name])) for name in names])
        copies = copies.with_columns(encounter_id=pl.int_range(pl.len()).cast(pl.String))
        yield from own - model.risks(copies).reshape(len(names), -1)


def _swapped(column: pl.Series) -> pl.Series:
    return column.gather(np.roll(np.arange(len(column)), 1))


def _raised_by(column: pl.Series, gains: np.ndarray, words: Vocabulary) -> str | None:
    if column.dtype.is_numeric() or column.dtype == pl.Boolean:
        numbers = column.cast(pl.Float64)
        pairs = pl.DataFrame({"change": numbers - _swapped(numbers), "gain": gains})
        trend = pairs.drop_nulls().select(pl.corr("change", "gain")).item() or 0.0
        if abs(trend) >= _CLEAR_CORRELATION:
            rising, falling = (
                ("Yes", "No") if column.dtype == pl.Boolean else ("Higher values", "Lower values")
            )
            return rising if trend > 0 else falling
        recorded = column.is_not_null().cast(pl.Float64)
        trend = pairs.select(pl.corr(pl.lit(recorded - _swapped(recorded)), "gain")).item() or 0.0
        return ("Being recorded" if trend > 0 else MISSING) if abs(trend) >= _CLEAR_CORRELATION else None
    # Each row is a patient, who counts once however often a list repeats an item.
    rows = pl.DataFrame({"level": column.list.unique() if column.dtype == pl.List else column, "gain": gains})
    rows = rows.explode("level").drop_nulls() if column.dtype == pl.List else rows
    levels = rows.group_by("level").agg(pl.col("gain").mean(), pl.len())
    common = levels.filter(pl.col("len") >= SMALLEST_COUNT, pl.col("gain") > np.abs(gains).mean() / 2)
    highest = common.sort("gain", "level", descending=True)["level"][:2]
    return "; ".join(words.value(column.name, level) for level in highest) or None


def drivers(model: RiskModel, rows: pl.DataFrame, features: list[str], words: Vocabulary) -> pl.DataFrame:
    """It uses no label, and one row from each of a sample of the patients."""
    shuffled = rows[np.random.default_rng(0).permutation(rows.height)]
    sample = shuffled.unique("patient_id", keep="first", maintain_order=True).head(SAMPLE_PATIENTS)
    varied = [name for name in features_read_by(model, features) if sample[name].n_unique() > 1]
    lines = [
        (name, words.feature(name), np.abs(gains).mean(), _raised_by(sample[name], gains, words))
        for name, gains in zip(varied, _gains(model, sample, varied), strict=True)
        if np.abs(gains).max() > 1e-6
    ]
    return pl.DataFrame(lines, _SCHEMA, orient="row").sort("risk_moved", descending=True, maintain_order=True)

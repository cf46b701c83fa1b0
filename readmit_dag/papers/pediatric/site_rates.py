"""The pediatric paper's Table 1: the outcome's rate at each site, by weekday, time of arrival and acuity."""

from collections.abc import Iterator

import polars as pl

from readmit_dag.evaluation.disclosure import cells, has_small
from readmit_dag.features.vocabulary import Vocabulary
from readmit_dag.results.pooling import count_levels, pool_levels
from readmit_dag.settings.study import Study

_MOST_SITES, _MOST_LEVELS = 4, 7
_WEEKDAYS = ["Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"]
_TIMES = {8: "20:00 to 08:00", 12: "08:00 to 12:00", 16: "12:00 to 16:00", 20: "16:00 to 20:00"}
_SCHEMA = dict.fromkeys(["factor", "level", "site"], pl.String) | dict.fromkeys(["rows", "events"], pl.Int64)


def _factors(frame: pl.DataFrame, study: Study) -> Iterator[pl.Series]:
    for name in ("arrival_weekday", "arrival_hour", study.damip.acuity):
        if name == "arrival_hour" and name in frame and frame[name].dtype.is_numeric():
            times = {
                hour: next((_TIMES[end] for end in _TIMES if hour < end), _TIMES[8]) for hour in range(24)
            }
            yield frame[name].replace_strict(times, default=None)
        elif name in frame:
            yield frame[name]


def _counts(rows: pl.DataFrame) -> pl.DataFrame:
    """A level that is small at one site is pooled at all, or the other sites would give it away."""
    pooling: list[str] = []
    while True:
        pooled = pool_levels(rows, _MOST_LEVELS, anyway=pooling)
        counts = pooled.group_by("level", "site", "is_pool").agg(rows=pl.len(), events=pl.col("label").sum())
        small = counts.filter(has_small(cells(counts["rows"], counts["events"])))
        named = count_levels(pooled.filter(~pl.col("is_pool")))["level"]
        if small.is_empty() or named.is_empty():
            return counts if named.len() else counts.clear()
        pooling += small.filter(~pl.col("is_pool"))["level"].to_list() or [named[-1]]


def site_rates(frame: pl.DataFrame, study: Study) -> pl.DataFrame:
    """Of the training and held-out rows together."""
    words, parts = Vocabulary(study), [pl.DataFrame(schema=_SCHEMA)]
    if study.damip.site in frame:
        rows = frame.select("patient_id", "label", level=words.values(frame[study.damip.site]))
        rows = pool_levels(rows, _MOST_SITES).select("patient_id", "label", site="level")
        weekday = pl.col("level").replace_strict(_WEEKDAYS, range(7), default=None)
        for column in _factors(frame, study):
            counts = _counts(rows.with_columns(level=words.values(column))).sort(
                "is_pool", weekday, "level", "site"
            )
            parts.append(counts.with_columns(factor=pl.lit(words.feature(column.name))).select(list(_SCHEMA)))
    return pl.concat(parts, how="vertical_relaxed")

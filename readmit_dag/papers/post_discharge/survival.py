"""The Kaplan-Meier curve of a study with windows."""

from collections.abc import Iterable

import numpy as np
import polars as pl
from scipy import stats

from readmit_dag.evaluation.disclosure import SMALLEST_COUNT
from readmit_dag.training.rows import OUTCOME_DAYS, Rows

_SCHEMA = {"days": pl.Int32} | dict.fromkeys(["event_free", "low", "high"], pl.Float64)


def _shown_days(days: np.ndarray, event_days: np.ndarray) -> list[int]:
    """Days between which at least 11 have an event, and after which at least 11 are still followed."""
    shown, events_shown = [], 0
    for day in np.unique(event_days):
        events = int((event_days <= day).sum())
        if min(events - events_shown, (days >= day).sum() - (event_days == day).sum()) >= SMALLEST_COUNT:
            shown.append(int(day))
            events_shown = events
    return shown


def survival(splits: Iterable[Rows]) -> pl.DataFrame:
    """An episode without an event is censored at its longest window that has a label."""
    columns = ["encounter_id", "window_days", OUTCOME_DAYS]
    episodes = (
        pl.concat(rows.frame.lazy().filter(checkpoint_days=0).select(columns) for rows in splits)
        .group_by("encounter_id")
        .agg(event=pl.col(OUTCOME_DAYS).min(), followed=pl.col("window_days").max())
        .collect()
    )
    days, has_event = (
        episodes["event"].fill_null(episodes["followed"]).to_numpy(),
        episodes["event"].is_not_null().to_numpy(),
    )
    shown = _shown_days(days, days[has_event])
    if not shown:
        return pl.DataFrame(schema=_SCHEMA)
    # Ending the curve here keeps it above 0, where it has no interval.
    curve = stats.ecdf(stats.CensoredData.right_censored(days, ~has_event | (days > shown[-1]))).sf
    interval = curve.confidence_interval()
    values = [each.evaluate(shown) for each in (curve, interval.low, interval.high)]
    return pl.DataFrame([shown, *values], schema=_SCHEMA, orient="col")

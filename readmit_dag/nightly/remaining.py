"""The chance of an event in what is left of a window, for a model that gives only the risk at discharge.

A study with windows needs none of this, since its models know the day.
"""

from pathlib import Path

import numpy as np
import polars as pl

from readmit_dag.database import Database, parquet, sql

# A few invented events, spread evenly, so that a small cohort leaves some risk on a window's last day.
_PRIOR_EVENTS = 3


def event_hours(database: Database, cohort: Path) -> np.ndarray:
    """When a cohort's events came, in hours after leaving, in order."""
    return database.frame(sql("nightly/event_hours", cohort=parquet(cohort)))["hours"].to_numpy()


def remaining_risks(rows: pl.DataFrame, events: np.ndarray) -> pl.Series:
    """`rows` have `risk_at_discharge`, `waited_hours` without an event, and the `window_hours` in all.

    By Bayes's rule, taking the timing of an event to be the same at any risk.
    """
    risk, waited, window = (
        rows[name].to_numpy() for name in ("risk_at_discharge", "waited_hours", "window_hours")
    )
    waited = np.clip(waited, 0, window)
    within, past = (np.searchsorted(events, hours, side="right") for hours in (window, waited))
    share_past = (past + _PRIOR_EVENTS * waited / window) / (within + _PRIOR_EVENTS)
    return pl.Series("risk", risk * (1 - share_past) / (1 - risk * share_past), pl.Float64)


def risks_by_day(rows: pl.DataFrame, events: np.ndarray) -> pl.DataFrame:
    """The same at discharge, and after each whole day of the wait so far."""
    days = pl.int_ranges(0, (pl.col("waited_hours").clip(0) // 24).cast(pl.Int64) + 1)
    each_day = rows.with_columns(days=days).explode("days").with_columns(waited_hours=24.0 * pl.col("days"))
    return each_day.select("encounter_id", "days", remaining_risks(each_day, events))


def lower_first_format(database: Database, cohort: Path) -> None:
    """A list of the first release had only the risk at discharge. This gives the view `kept` both risks."""
    waits = database.frame(sql("nightly/first_format_waits"))
    if not waits.is_empty():
        lowered = waits.with_columns(remaining_risks(waits, event_hours(database, cohort)))
        database.connection.register("lowered", lowered)
        database.table("kept_lowered", sql("nightly/lowered"))
        database.view("kept", "FROM kept_lowered")

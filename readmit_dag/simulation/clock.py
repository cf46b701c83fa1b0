"""Simulated time: whole minutes on the hospital's wall clock since the extract began."""

from datetime import date, timedelta
from functools import cache

import polars as pl

TIMEZONE = "America/New_York"
FIRST_DAY = date(2022, 1, 1)
AS_OF = date(2024, 12, 31)

HOUR = 60
DAY = 24 * HOUR
YEAR = 365 * DAY
END = ((AS_OF - FIRST_DAY).days + 1) * DAY

TIME_FORMAT = "%Y-%m-%dT%H:%M:%S"


def midnight(minute: pl.Expr) -> pl.Expr:
    return minute // DAY * DAY


def on_a_weekday(minute: pl.Expr) -> pl.Expr:
    """The same time on Monday, if it falls at a weekend."""
    weekday = (minute // DAY + FIRST_DAY.weekday()) % 7
    return minute + (weekday >= 5) * (7 - weekday) * DAY


def as_date(minute: pl.Expr) -> pl.Expr:
    return (pl.lit(FIRST_DAY).cast(pl.Int64) + minute // DAY).cast(pl.Date)


def as_datetime(minute: pl.Expr) -> pl.Expr:
    """The local time. A minute that the clocks skip in spring moves to the next hour, which keeps order."""
    hour = minute // HOUR
    existing = pl.when(hour.is_in(_skipped_hours())).then((hour + 1) * HOUR).otherwise(minute)
    return ((pl.lit(FIRST_DAY).cast(pl.Int64) * DAY + existing) * 60_000).cast(pl.Datetime("ms"))


def age_at(minute: pl.Expr) -> pl.Expr:
    """Completed years since `born_at`."""
    return (_yyyymmdd(minute) - _yyyymmdd(pl.col("born_at"))) // 10_000


def _yyyymmdd(minute: pl.Expr) -> pl.Expr:
    day = as_date(minute).dt
    return day.year() * 10_000 + day.month().cast(pl.Int32) * 100 + day.day()


@cache
def _skipped_hours() -> list[int]:
    hours = pl.datetime_range(FIRST_DAY, AS_OF + timedelta(days=1), "1h", eager=True)
    local = hours.dt.replace_time_zone(TIMEZONE, ambiguous="latest", non_existent="null")
    return local.is_null().arg_true().to_list()

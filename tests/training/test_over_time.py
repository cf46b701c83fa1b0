from datetime import UTC, datetime, timedelta

import polars as pl
import pytest

from readmit_dag.settings.study_files import load_study
from readmit_dag.training.over_time import periods

START = datetime(2022, 1, 1, tzinfo=UTC)


def daily_rows(windows):
    days = pl.DataFrame({"day": range(981)}).join(
        pl.DataFrame({"window_days": windows}, {"window_days": int}), how="cross"
    )
    return days.with_columns(
        predicted_at=START + timedelta(days=1) * pl.col("day"),
        checkpoint_days=pl.lit(None, int),
        split=pl.when(pl.col("day") % 5 == 3).then(pl.lit("test")).otherwise(pl.lit("train")),
    )


@pytest.mark.parametrize(
    ("study", "windows", "last_days"),
    [
        ("ed_revisit_72h", [None], [775]),
        ("heart_failure_30d", [None], [747]),
        ("heart_failure_windows", [30, 90], [747, 687]),
    ],
)
def test_each_earlier_label_is_known_before_the_latest_quarter_begins(study, windows, last_days):
    rows = daily_rows(windows)
    earlier, latest = map(rows.filter, periods(load_study(study, {}), rows))
    assert latest["day"].to_list() == list(range(780, 981))
    assert earlier["day"].min() == 180
    assert earlier.group_by("window_days").max().sort("window_days")["day"].to_list() == last_days
    assert set(earlier["split"]) == {"train"}

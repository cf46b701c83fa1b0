"""A window study's risk on any day after discharge, from a model that is calibrated at checkpoints."""

import numpy as np
import polars as pl

from readmit_dag.training.risk_model import RiskModel
from readmit_dag.training.rows import STRATUM

_DAY = "days_out"


def _shares(model: RiskModel, days: pl.Series) -> pl.DataFrame:
    """For each day and open window, the checkpoints on either side and their shares in its risk.

    After a window's last checkpoint the other side is the window's end, where no risk is left.
    """
    strata = pl.DataFrame(model.calibration.strata, dict.fromkeys(STRATUM, pl.Int32), orient="row")
    day, at, window = pl.col(_DAY), pl.col("checkpoint_days"), pl.col("window_days")
    earlier, later = at.shift(1).over(window), at.shift(-1).over(window).fill_null(window)
    return (
        strata.sort(STRATUM)
        .with_columns(earlier=earlier, later=later)
        .join(days.unique().to_frame(_DAY), how="cross")
        .with_columns(
            share=pl.when(day >= at)
            .then((pl.col("later") - day) / (pl.col("later") - at))
            .otherwise((day - pl.col("earlier")) / (at - pl.col("earlier")))
        )
        .filter(pl.col("share") > 0)
        .select(_DAY, *STRATUM, "share")
    )


def risks_on_any_day(model: RiskModel, features: pl.DataFrame, window: int | None = None) -> pl.DataFrame:
    """`risk`, `threshold` and `is_flagged` for each row of features, in one window or all that are open.

    The `checkpoint_days` of `features` are any days since discharge.
    They are scored at the checkpoints on either side, and the cumulative hazard is interpolated.
    """
    known = features.rename({"checkpoint_days": _DAY})
    # Shorter windows are scored too, since a risk is never below theirs.
    shares = _shares(model, known[_DAY]).filter(pl.col("window_days") <= window if window else True)
    asked = known.join(shares, _DAY, maintain_order="left_right")
    # Risk is made to rise with the window within one id, which must not span two days of an episode.
    rows = asked.with_columns(encounter_id=pl.format("{} {}", _DAY, "encounter_id")).drop(_DAY, "share")
    found = asked.select("encounter_id", _DAY, "window_days", "share").with_columns(
        risk=pl.Series(model.risks(rows) if rows.height else np.empty(0)),
        threshold=pl.Series(model.calibration.threshold_of_each_row(rows)),
    )
    return (
        found.group_by("encounter_id", pl.col(_DAY).alias("checkpoint_days"), "window_days")
        .agg(
            (1 - ((1 - pl.col(name)) ** pl.col("share")).product()).alias(name)
            for name in ("risk", "threshold")
        )
        .with_columns(is_flagged=pl.col("risk") >= pl.col("threshold"))
        .filter(pl.col("window_days") == window if window else True)
        .sort("encounter_id", *STRATUM)
    )

"""How the scores that were really given have turned out."""

from datetime import date, timedelta

import numpy as np
import polars as pl

from readmit_dag.evaluation.bootstrap import estimate, resample
from readmit_dag.evaluation.disclosure import SMALLEST_COUNT, is_small
from readmit_dag.evaluation.metrics import Scored, discrimination

LATEST = timedelta(days=90)
_RESAMPLES = 400
_SCHEMA = {
    "is_latest": pl.Boolean,
    "first_day": pl.Date,
    "last_day": pl.Date,
    "rows": pl.Int64,
    "events": pl.Int64,
}
_SCHEMA |= {
    f"{metric}{end}": pl.Float64
    for metric in ("auroc", "observed_to_expected")
    for end in ("", "_low", "_high")
}
# Of the rows, and of the events that were predicted for them.
_SCHEMA |= {"called_share": pl.Float64, "called_risk_share": pl.Float64}


def _can_be_shown(rows: pl.DataFrame) -> bool:
    return np.bincount(rows["label"], minlength=2).min() >= SMALLEST_COUNT


def _judged(rows: pl.DataFrame, is_latest: bool) -> tuple[object, ...]:
    patients = (rows["patient_id"].rank("dense") - 1).to_numpy()
    scored = Scored(
        rows["label"].to_numpy(), rows["risk"].to_numpy(), patients, rows["patient_id"].n_unique()
    )
    ranking, totals = discrimination(scored), scored.totals(scored.labels, rows["expected"].to_numpy())

    def statistics(weights: np.ndarray) -> dict[str, np.ndarray]:
        observed, expected = totals @ weights
        return {"auroc": ranking(weights)["auroc"], "ratio": observed / expected}

    found = resample({"period": statistics}, scored.patient_count, _RESAMPLES, seed=0)["period"]
    counts = rows["day"].min(), rows["day"].max(), rows.height, rows["label"].sum()
    return is_latest, *counts, *estimate(found["auroc"]), *estimate(found["ratio"]), *_called(rows)


def _called(rows: pl.DataFrame) -> tuple[float | None, float | None]:
    """Empty where a share would give a small number of patients away. All but a few count as all."""
    called = rows.filter("is_called")
    if is_small(called.height):
        return None, None
    if is_small(rows.height - called.height):
        return 1.0, 1.0
    return called.height / rows.height, float(called["expected"].sum()) / float(rows["expected"].sum())


def performance(matured: pl.DataFrame) -> pl.DataFrame:
    """A row for each month, or run of months with enough events; then one for those in the last 90 days."""
    periods: list[pl.DataFrame] = []
    for _, month in matured.sort("day").group_by(pl.col("day").dt.month_start(), maintain_order=True):
        if periods and not _can_be_shown(periods[-1]):
            month = pl.concat([periods.pop(), month])
        periods.append(month)
    if len(periods) > 1 and not _can_be_shown(periods[-1]):
        periods[-2:] = [pl.concat(periods[-2:])]
    lines = [_judged(period, False) for period in periods if _can_be_shown(period)]
    if lines:
        # Whole periods only, so that no small count is left as a difference.
        last_day: date = periods[-1]["day"][-1]
        lines.append(
            _judged(pl.concat(each for each in periods if last_day - each["day"][-1] < LATEST), True)
        )
    return pl.DataFrame(lines, _SCHEMA, orient="row")

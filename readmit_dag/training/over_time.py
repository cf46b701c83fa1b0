"""The check over time: the chosen candidate is fitted on the earlier rows, and tried on the latest."""

from datetime import timedelta
from typing import Any

import numpy as np
import polars as pl

from readmit_dag.evaluation.bootstrap import estimate, resample
from readmit_dag.evaluation.metrics import Scored, discrimination
from readmit_dag.settings.study import Study
from readmit_dag.training.files import LEAST_HELD_OUT, LEAST_TO_TRAIN
from readmit_dag.training.fitted import Fitted, fit_all
from readmit_dag.training.rows import Rows, at_discharge, month

# So early in an extract, earlier use looks falsely low.
_WARM_UP = timedelta(days=180)
_LATEST_SHARE = 0.25
_SCHEMA: dict[str, Any] = {"period": pl.String, "first_month": pl.Date, "last_month": pl.Date}
_SCHEMA |= {"rows": pl.Int64, "events": pl.Int64} | dict.fromkeys(["value", "low", "high"], pl.Float64)


def periods(study: Study, rows: pl.DataFrame) -> tuple[pl.Expr, pl.Expr]:
    """Which rows are earlier, and which latest. Each earlier label was known before the latest rows began.

    The cohort's `rows` set the dates, which then hold for wider rows too.
    """
    outcome, moment = study.outcome, pl.col("predicted_at")
    is_settled = moment >= rows.select(moment.min()).to_series() + (_WARM_UP if outcome else timedelta())
    is_judged = is_settled & at_discharge(study.headline_window)
    cut = rows.select(
        moment.filter(is_judged)
        .sort()
        .get(((is_judged.sum() - 1) * (1 - _LATEST_SHARE)).cast(int), null_on_oob=True)
    ).to_series()
    days = outcome.headline_days if outcome else 0
    # A window of calendar days ends at a midnight, up to a day later.
    gap = pl.duration(days=pl.col("window_days").fill_null(days) + 1, hours=(outcome and outcome.hours) or 0)
    is_earlier = is_settled & (moment + gap < cut) & (pl.col("split") == "train")
    return is_earlier.fill_null(False), (is_judged & (moment >= cut)).fill_null(False)


def _described(period: str, rows: pl.DataFrame, zone: str) -> tuple[object, ...]:
    months = rows.select(month(zone)).to_series()
    return period, months.min(), months.max(), rows.height, rows["label"].sum()


def _has_enough(rows: pl.DataFrame, least: int) -> bool:
    return np.bincount(rows["label"], minlength=2).min() >= least


def check_over_time(fitted: Fitted, chosen: str, rows: pl.DataFrame, zone: str) -> pl.DataFrame:
    """Empty where either period has too few events. The value is the AUROC in the latest one."""
    study, effort = fitted.candidates.study, fitted.candidates.context.effort
    is_earlier, is_latest = periods(study, rows)
    training = fitted.rows["cv"]
    wider = None if training.wider is None else training.wider.filter(is_earlier)
    earlier, latest = Rows(rows.filter(is_earlier), wider), Rows(rows.filter(is_latest))
    at_headline = earlier.frame.filter(at_discharge(study.headline_window))
    if not (_has_enough(at_headline, LEAST_TO_TRAIN) and _has_enough(latest.frame, LEAST_HELD_OUT)):
        return pl.DataFrame(schema=_SCHEMA)

    candidates = fitted.candidates.only(chosen)
    is_kept = training.frame.select(is_earlier).to_series().to_numpy()
    out_of_fold = {name: fitted.scores["cv"][name][is_kept] for name in candidates.by_name}
    scores = fit_all(candidates, earlier, latest, out_of_fold, fitted.parameters, lambda doing: None).scores[
        "test"
    ]

    statistic = discrimination(Scored(latest.labels, scores[chosen], latest.patients, latest.patient_count))
    found = resample({chosen: statistic}, latest.patient_count, effort.resamples, study.seed)
    lines = [
        (*_described("earlier", at_headline, zone), None, None, None),
        (*_described("latest", latest.frame, zone), *estimate(found[chosen]["auroc"])),
    ]
    return pl.DataFrame(lines, _SCHEMA, orient="row")

"""Invented stays, as sql/rates/stays.sql gives them. Patients have a frailty that no column shows."""

from datetime import date, timedelta

import numpy as np
import polars as pl
from scipy.special import expit

from readmit_dag.results.case_mix import FOLDS, LOOKBACKS, chance_of, expected_risks

FIRST_DAY, DAYS = date(2023, 1, 1), 730
EFFECTS = np.linspace(-0.8, 0.8, 12)
COMORBIDITIES = pl.List(pl.Struct({"name": pl.String, "is_own": pl.Boolean, "days_before": pl.Int64}))


def _course(random, patient, frailty, extra):
    """It starts a year before the extract, which sees none of that year."""
    age, category, is_ill = random.integers(18, 95), random.integers(len(EFFECTS)), random.random() < 0.3
    own = -2.2 + (age - 60) / 50 + EFFECTS[category] + 0.6 * is_ill + frailty * random.normal()
    day, earlier = int(random.exponential(700)) - 365, []
    while day < DAYS:
        since = [day - each for each in earlier if day - each < 365]
        label = random.random() < expit(own + 0.4 * min(len(since), 3) + extra(patient, day))
        if day >= 0:
            yield {
                "patient_id": patient,
                "label": int(label),
                "month": (FIRST_DAY + timedelta(day)).replace(day=1),
                "category": str(category),
                "age": int(age),
                "history_days": min(day, LOOKBACKS[-1]),
                "days_since_stays": [days for days in since if days <= day],
                "comorbidities": [{"name": "ill", "is_own": True, "days_before": None}] * bool(is_ill),
            }
        earlier.append(day)
        day += int(random.integers(3, 30) if label else 31 + random.exponential(700))


def invented_stays(patients=4000, seed=0, frailty=0.7, extra=lambda patient, day: 0):
    """`extra` adds to the log odds of a patient's stay on a day."""
    random = np.random.default_rng(seed)
    rows = [row for patient in range(patients) for row in _course(random, patient, frailty, extra)]
    types = {"days_since_stays": pl.List(pl.Int64), "comorbidities": COMORBIDITIES}
    return pl.DataFrame(rows, schema_overrides=types).with_columns(
        *(pl.lit(None, pl.String).alias(name) for name in ("site", "unit", "service", "payer", "condition")),
        admission=pl.lit("emergency"),
        days_since_visits=pl.lit([], pl.List(pl.Int64)),
        fold=pl.col("patient_id") % FOLDS,
    )


def fitted(stays):
    stays = stays.with_columns(risk=expected_risks(stays))
    return stays, chance_of(stays)


def is_outside(rates):
    return (rates["low"] > 1) | (rates["high"] < 1)

"""Diagnoses, and the bill of a stay. `bills.csv` holds the ways in which each reason is coded."""

from collections.abc import Sequence

import numpy as np
import polars as pl
from polars import col

from readmit_dag.simulation.catalogue import catalogue, place
from readmit_dag.simulation.clock import DAY, HOUR, midnight, on_a_weekday
from readmit_dag.simulation.conditions import CONDITIONS, MAJOR
from readmit_dag.simulation.dice import Dice
from readmit_dag.simulation.reasons import about_reason
from readmit_dag.simulation.tables import rows

LONGEST_LAG_DAYS = 21
WORKING_DIAGNOSIS_SHARE = 0.8
PROBLEM_LIST_SHARE = 0.5  # of major conditions

# What coders add from the chart.
FINDINGS = {
    "N17.9": col("stay_creatinine") > 1.5 + 1.3 * col("kidney_disease"),
    "E87.1": col("stay_sodium") < 133,
    "E87.6": col("stay_potassium") < 3.4,
    "D64.9": col("stay_hematocrit") < 31,
    "E44.0": col("stay_albumin") < 2.8,
    "Z59.9": col("social_needs") >= 3,
    "Z51.5": col("stay_disposition") == "hospice",
    "Z53.29": col("stay_disposition") == "against_advice",
}


def with_bill(stays: pl.DataFrame, dice: Dice) -> pl.DataFrame:
    """The stay's `principal` and `secondary` diagnoses, and its `procedure`."""
    bills = catalogue("bill").with_row_index("bill")
    weighted = bills[np.repeat(np.arange(bills.height), bills["weight"])]
    by_reason = catalogue("reason").join(
        weighted.group_by("reason").agg("bill"), on="reason", maintain_order="left"
    )
    bill = dice.one_of(pl.lit(by_reason["bill"]).gather(place("reason", col("reason"))))
    acute_heart_failure = col("heart_failure_code").str.head(-1) + "3"
    return stays.with_columns(
        pl.lit(bills[name]).gather(bill) for name in ("principal", "secondary", "procedure")
    ).with_columns(
        # ICD-10-CM puts hypertensive heart disease before the heart failure itself.
        principal=pl.when("hypertension", reason="heart_failure")
        .then("hypertension_code")
        .when(reason="heart_failure")
        .then(acute_heart_failure)
        .when(reason="psychosis")
        .then("mental_illness_code")
        .otherwise(pl.coalesce("principal", "visit_code")),
        acute_code=pl.when(reason="heart_failure").then(acute_heart_failure),
    )


def visit_diagnoses(visits: pl.DataFrame, principal: pl.Expr) -> pl.DataFrame:
    """They have no time of their own, so they are known when the visit ends."""
    return _ranked(visits, pl.lit(None, pl.Int64), [principal, *_chronic(MAJOR)])


def billed_diagnoses(parts: pl.DataFrame, dice: Dice) -> pl.DataFrame:
    """Coders work on weekdays, and reach a stay some days after it ends."""
    lag = dice.skewed(4, 0.6).round().clip(1, LONGEST_LAG_DAYS - 2).cast(pl.Int64)
    coded_at = on_a_weekday(midnight(col("discharged_at")) + lag * DAY) + dice.between(8 * HOUR, 17 * HOUR)
    findings = [pl.when(is_found).then(pl.lit(code)) for code, is_found in FINDINGS.items()]
    codes = [col("principal"), col("acute_code"), col("secondary"), *_chronic(CONDITIONS), *findings]
    return _ranked(parts, coded_at, codes)


def working_diagnoses(stays: pl.DataFrame, dice: Dice) -> pl.DataFrame:
    """What the admitting doctor writes, unranked: the likely reason, and some of the problem list."""
    codes = [
        pl.when(dice.chance(WORKING_DIAGNOSIS_SHARE)).then(working_code()),
        *(pl.when(dice.chance(PROBLEM_LIST_SHARE)).then(code) for code in _chronic(MAJOR)),
    ]
    return _ranked(stays, col("admitted_at") + dice.between(20, 4 * HOUR), codes).drop("rank")


def working_code() -> pl.Expr:
    return pl.coalesce(about_reason("working_code"), "visit_code")


def _chronic(conditions: list[str]) -> list[pl.Expr]:
    return [pl.when(name).then(f"{name}_code") for name in conditions]


def _ranked(source: pl.DataFrame, recorded_at: pl.Expr, codes: Sequence[pl.Expr]) -> pl.DataFrame:
    """The first code of each category in a row, ranked in the order given."""
    wide = source.select(
        "patient_id",
        "encounter_id",
        *(code.alias(str(number)) for number, code in enumerate(codes)),
        recorded_at=recorded_at,
    ).with_row_index("row")
    long = (
        pl.concat(wide.select("row", code=str(number)).drop_nulls() for number in range(len(codes)))
        .sort("row", maintain_order=True)
        .filter(pl.struct("row", col("code").str.head(3)).is_first_distinct())
        .with_columns(rank=pl.int_range(1, pl.len() + 1).over("row"))
    )
    named = wide.select("patient_id", "encounter_id", "recorded_at")[long["row"]].hstack(long)
    return rows(named, "code", "rank", "recorded_at", system="icd10")

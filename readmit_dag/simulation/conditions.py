"""Chronic conditions. `conditions.csv` holds their prevalence, their links to each other, and their codes."""

import math

import polars as pl
from polars import col

from readmit_dag.simulation.catalogue import catalogue
from readmit_dag.simulation.dice import Dice

CONDITIONS = catalogue("condition")["condition"].to_list()
# These are recorded at every encounter. The others are billed on stays only, and add no risk.
MAJOR = catalogue("condition").filter("is_major")["condition"].to_list()
LINK_ODDS = 2.5  # for each condition in `linked_to` that the patient has
GROUPS = ("child", "adult", "senior", "faller")


def with_conditions(patients: pl.DataFrame, dice: Dice) -> pl.DataFrame:
    """Adds `<condition>` and `<condition>_code` for each, and `conditions`, the number of major ones."""
    decades_past_45 = (col("group") == "adult") * (col("years_old") - 45) / 10
    drawn = patients.lazy()
    for row in catalogue("condition").iter_rows(named=True):
        share = col("group").replace_strict({group: float(row[group]) for group in GROUPS})
        links = sum(col(other).cast(pl.Int64) for other in row["linked_to"] or ())
        odds_ratio = (decades_past_45 * math.log(row["per_decade"]) + links * math.log(LINK_ODDS)).exp()
        odds = share / (1 - share) * odds_ratio
        name, codes = row["condition"], row["codes"]
        drawn = drawn.with_columns(
            dice.chance(odds / (1 + odds)).alias(name),
            dice.pick({code: codes.count(code) for code in codes}).alias(f"{name}_code"),
        )
    return drawn.with_columns(conditions=pl.sum_horizontal(MAJOR), **_fitting_codes()).collect()


def _fitting_codes() -> dict[str, pl.Expr]:
    """The codes that follow from the patient's age, sex or other conditions."""
    is_child = col("group") == "child"
    return {
        "heart_failure_code": pl.when(col("usual_ejection_fraction") < 45)
        .then(pl.lit("I50.22"))
        .otherwise(pl.lit("I50.32")),
        "hypertension_code": pl.when("heart_failure", "kidney_disease")
        .then(pl.lit("I13.0"))
        .when("heart_failure")
        .then(pl.lit("I11.0"))
        .when("kidney_disease")
        .then(pl.lit("I12.9"))
        .otherwise(pl.lit("I10")),
        "diabetes_code": pl.when(is_child)
        .then(pl.lit("E10.9"))
        .when("kidney_disease")
        .then(pl.lit("E11.22"))
        .otherwise("diabetes_code"),
        "cancer_code": pl.when(is_child)
        .then(pl.lit("C91.00"))
        .when(sex="M", cancer_code="C50.919")
        .then(pl.lit("C61"))
        .otherwise("cancer_code"),
    }

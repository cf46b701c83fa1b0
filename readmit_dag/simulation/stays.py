"""The stay: how long it lasts, how it ends, and the values last measured in it."""

import polars as pl
from polars import col

from readmit_dag.simulation.clock import DAY, HOUR, midnight
from readmit_dag.simulation.dice import Dice
from readmit_dag.simulation.physiology import draw_further_labs, draw_labs, draw_vitals
from readmit_dag.simulation.reasons import about_reason
from readmit_dag.simulation.wards import with_ward

LONGEST_DAYS = 45


def admit(visits: pl.DataFrame, dice: Dice) -> pl.DataFrame:
    is_observation = col("reason") == "observation"
    days = dice.skewed(
        about_reason("days")
        * (0.7 + 0.004 * col("age"))
        * (0.15 * col("illness")).exp()
        * pl.when(stay_disposition="against_advice").then(0.5).otherwise(1),
        0.55,
    )
    return (
        visits.with_columns(
            has_stay=col("visit_disposition") == "admitted",
            stay_kind=pl.when(is_observation).then(pl.lit("observation")).otherwise(pl.lit("inpatient")),
            admitted_at=pl.when("has_visit").then("left_at").otherwise("arrived_at"),
            stay_disposition=_draw_disposition(dice),
        )
        .with_columns(
            stay_days=pl.when(is_observation)
            .then(1)
            .otherwise(pl.coalesce("booked_days", days.round().clip(1, LONGEST_DAYS).cast(pl.Int64))),
            last_illness=dice.normal(0.6 * col("illness") - 0.1, 0.5)
            + 3 * (col("stay_disposition") == "died"),
        )
        .with_columns(
            discharged_at=midnight(col("admitted_at"))
            + col("stay_days") * DAY
            + dice.between(10 * HOUR, 19 * HOUR),
            **{f"stay_{name}": value for name, value in _draw_last_values(dice).items()},
        )
        .pipe(with_ward, dice)
    )


def _draw_disposition(dice: Dice) -> pl.Expr:
    age, is_planned = col("age"), col("event") == "planned"
    death_risk = about_reason("death_share") * (0.03 * (age - 78) + 0.5 * (col("illness") - 0.7)).exp()
    is_restless = col("alcohol_use") | col("mental_illness")
    return (
        # A booked stay ends well, so that it changes no label of the stay that booked it.
        pl.when(col("booked_reason").is_not_null())
        .then(dice.pick({"home": 85, "home_health": 15}))
        .when(dice.chance(death_risk))
        .then(pl.lit("died"))
        .when(~is_planned, age >= 18, dice.chance(0.007 + 0.02 * (age < 65) + 0.08 * is_restless))
        .then(pl.lit("against_advice"))
        .when(reason="hip_fracture")
        .then(dice.pick({"facility": 70, "home_health": 20, "home": 8, "hospice": 2}))
        .when((age < 18) | (col("reason") == "delivery"))
        .then(dice.pick({"home": 98, "home_health": 2}))
        .when(age < 65)
        .then(dice.pick({"home": 85, "home_health": 11, "facility": 4}))
        .when(is_planned)
        .then(dice.pick({"home": 45, "home_health": 40, "facility": 15}))
        .otherwise(dice.pick({"home": 50, "home_health": 27, "facility": 20, "hospice": 3}))
    )


def _draw_last_values(dice: Dice) -> dict[str, pl.Expr]:
    illness = col("last_illness")
    immobility = (
        0.08 * (col("age") - 60).clip(0) + 2 * col("dementia") + 1.5 * (col("reason") == "hip_fracture")
    )
    labs = draw_labs(dice, illness)
    blood_loss = 5 * about_reason("service").is_in(["orthopedics", "cardiac_surgery"])
    return {
        **draw_vitals(dice, illness - 0.3, fever_share=pl.lit(0.01)),
        **labs,
        "hematocrit": (labs["hematocrit"] - blood_loss).round(1),
        **draw_further_labs(dice, col("illness")),
        "braden_total": dice.normal(21 - immobility, 2).clip(6, 23).round(),
        "ejection_fraction": pl.when(col("heart_failure") & dice.chance(0.5)).then(
            dice.normal(col("usual_ejection_fraction"), 3).clip(10, 75).round()
        ),
    }

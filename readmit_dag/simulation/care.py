"""Hospital care. Every row gets a visit and a stay; `has_visit` and `has_stay` say which took place."""

import polars as pl
from polars import col

from readmit_dag.simulation import risk
from readmit_dag.simulation.clock import DAY, HOUR, midnight
from readmit_dag.simulation.complaints import about_complaint, draw_complaint
from readmit_dag.simulation.department import beds_free_on_arrival
from readmit_dag.simulation.dice import Dice
from readmit_dag.simulation.physiology import draw_labs, draw_vitals

VITAL_RECORDED = 0.97
DIRECT_ADMISSION_SHARE = 0.2  # of serious arrivals


def triage(arrivals: pl.DataFrame, dice: Dice, census: pl.DataFrame) -> pl.DataFrame:
    is_serious = col("event") == "serious"
    urgency = dice.normal(col("illness"), 0.7)
    acuity = 5 - pl.sum_horizontal(urgency > limit for limit in (-1.9, -0.8, 1.5, 2.9)).cast(pl.Int64)
    return (
        arrivals.with_columns(complaint=draw_complaint(dice))
        .with_columns(illness=dice.normal(about_complaint("illness") + 0.6 * is_serious, 0.9))
        .with_columns(
            has_visit=(col("event") == "visit") | (is_serious & ~dice.chance(DIRECT_ADMISSION_SHARE)),
            # A serious arrival is sure to be admitted, so it must stay out of the level-3 cohort.
            acuity=pl.when(is_serious).then(acuity.clip(1, 2)).otherwise(acuity),
            arrival_mode=pl.when(
                dice.chance(risk.probability(-2.8 + 0.02 * col("age") + 0.6 * col("illness") + is_serious))
            )
            .then(pl.lit("ambulance"))
            .otherwise(dice.pick({"walk_in": 40, "car": 55, "public_transport": 5})),
            beds_free=beds_free_on_arrival(census),
            triaged_at=col("arrived_at") + dice.between(3, 20),
            **{
                f"triage_{name}": pl.when(dice.chance(VITAL_RECORDED)).then(value)
                for name, value in draw_vitals(dice, col("illness")).items()
            },
        )
    )


def treat(visits: pl.DataFrame, dice: Dice) -> pl.DataFrame:
    """The rest of the emergency visit, given `admission_risk`."""
    acuity, disposition = col("acuity"), col("visit_disposition")
    is_seen = disposition != "left_unseen"
    wait_for_bed = dice.skewed(25 * (acuity - 0.8) / (1 + col("beds_free") / 4), 0.5).cast(pl.Int64)
    treatment = dice.skewed(40 + 50 * col("had_labs") + 40 * col("had_imaging"), 0.5).cast(pl.Int64)
    boarding = (disposition == "admitted") * dice.wait(2 * HOUR)
    return (
        visits.with_columns(
            visit_disposition=pl.when(col("event") != "visit")
            .then(pl.lit("admitted"))
            .when((acuity == 1) & dice.chance(0.08))
            .then(pl.lit("died"))
            .when((acuity >= 3) & dice.chance(0.012 + 0.03 * (col("beds_free") <= 3)))
            .then(pl.lit("left_unseen"))
            .when(dice.chance(0.015))
            .then(dice.pick({"against_advice": 2, "transferred": 1}))
            .when(dice.chance(col("admission_risk")))
            .then(pl.lit("admitted"))
            .when(col("dementia") & dice.chance(0.3))
            .then(pl.lit("facility"))
            .otherwise(pl.lit("home"))
        )
        .with_columns(
            provider_type=pl.when(is_seen).then(
                dice.pick(
                    {"attending": 55, "resident": 25, "nurse_practitioner": 12, "physician_assistant": 8}
                )
            ),
            roomed_at=pl.when(is_seen).then(col("triaged_at") + wait_for_bed),
            had_labs=is_seen & dice.chance(1.3 - 0.23 * acuity - 0.25 * (col("age") < 18)),
            had_imaging=is_seen & dice.chance(about_complaint("imaging_share")),
            had_opioid=is_seen & (col("age") >= 12) & dice.chance(0.045 * col("triage_pain").fill_null(0)),
            had_antibiotic=is_seen & dice.chance(0.03 + 0.3 * about_complaint("fever")),
        )
        .with_columns(seen_at=col("roomed_at") + 1 + dice.wait(6 * acuity))
        .with_columns(
            # The first hour after being seen leaves time for every order and result.
            left_at=pl.when(is_seen)
            .then(col("seen_at") + HOUR + treatment + boarding)
            .otherwise(col("triaged_at") + dice.between(HOUR, 4 * HOUR)),
            **{
                f"visit_{name}": pl.when("had_labs").then(value)
                for name, value in draw_labs(dice, col("illness")).items()
            },
        )
    )


def admit(visits: pl.DataFrame, dice: Dice) -> pl.DataFrame:
    """The stay, with the values last measured in it."""
    is_hip_fracture, is_senior = col("complaint") == "hip_fracture", col("age") >= 65
    is_observation = (col("event") == "visit") & dice.chance(0.2)
    days = dice.skewed(
        (2.6 + 0.012 * col("age") + 1.5 * is_hip_fracture) * (0.15 * col("illness")).exp(), 0.55
    )
    frailty = 0.08 * (col("age") - 60).clip(0) + 2 * col("dementia") + 1.5 * is_hip_fracture
    return visits.with_columns(
        has_stay=col("visit_disposition") == "admitted",
        stay_kind=pl.when(is_observation).then(pl.lit("observation")).otherwise(pl.lit("inpatient")),
        admitted_at=pl.when("has_visit").then("left_at").otherwise("arrived_at"),
        stay_days=pl.when(is_observation).then(1).otherwise(days.round().clip(1).cast(pl.Int64)),
        stay_disposition=pl.when(dice.chance((0.002 + 0.02 * is_senior) * (0.5 * col("illness")).exp()))
        .then(pl.lit("died"))
        .when(is_hip_fracture)
        .then(dice.pick({"facility": 60, "home_health": 24, "home": 14, "hospice": 2}))
        .when(is_senior)
        .then(dice.pick({"home": 50, "home_health": 26, "facility": 20, "hospice": 3, "against_advice": 1}))
        .otherwise(dice.pick({"home": 90, "home_health": 6, "facility": 2, "against_advice": 2})),
        stay_braden_total=dice.normal(21 - frailty, 2).clip(6, 23).round(),
        stay_ejection_fraction=pl.when(col("heart_failure") & dice.chance(0.5)).then(
            dice.normal(col("usual_ejection_fraction"), 3).clip(10, 75).round()
        ),
        **{f"stay_{name}": value for name, value in draw_labs(dice, 0.7 * col("illness")).items()},
    ).with_columns(
        discharged_at=midnight(col("admitted_at"))
        + col("stay_days") * DAY
        + dice.between(10 * HOUR, 19 * HOUR)
    )

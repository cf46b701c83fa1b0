"""Emergency care. Every row gets a visit and a stay; `has_visit` and `has_stay` say which took place."""

import polars as pl
from polars import col

from readmit_dag.simulation import risk
from readmit_dag.simulation.clock import HOUR
from readmit_dag.simulation.complaints import about_complaint, draw_complaint, draw_visit_code
from readmit_dag.simulation.department import beds_free_on_arrival
from readmit_dag.simulation.dice import Dice
from readmit_dag.simulation.physiology import draw_labs, draw_vitals
from readmit_dag.simulation.reasons import with_reason

VITAL_RECORDED = 0.97
DIRECT_ADMISSION_SHARE = 0.2  # of serious arrivals


def triage(arrivals: pl.DataFrame, dice: Dice, census: pl.DataFrame) -> pl.DataFrame:
    is_serious = col("event") == "serious"
    urgency = dice.normal(col("illness"), 0.7)
    acuity = 5 - pl.sum_horizontal(urgency > limit for limit in (-1.9, -0.8, 1.5, 2.9)).cast(pl.Int64)
    return (
        arrivals.with_columns(complaint=draw_complaint(dice))
        .pipe(with_reason, dice)
        .with_columns(
            illness=dice.normal(about_complaint("illness") + 0.6 * is_serious, 0.9),
            visit_code=draw_visit_code(dice),
        )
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
                for name, value in draw_vitals(dice, col("illness"), about_complaint("fever")).items()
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

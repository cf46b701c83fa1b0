"""Each patient's course: an arrival, its care, then the next event, until death or the extract's end.

An event is an emergency `visit`, a `serious` illness that is sure to be admitted, a `planned` stay, or
`death`. The next one is drawn straight from the true risk, so that risk is the label's probability.
Whatever else depends on the patient (how often they come, and for what) acts only where no label can see it.
"""

import math
from itertools import count

import numpy as np
import polars as pl
from polars import col

from readmit_dag.simulation import care, risk
from readmit_dag.simulation.clock import DAY, END, HOUR, YEAR, age_at, midnight
from readmit_dag.simulation.department import arrival_time
from readmit_dag.simulation.dice import Dice, Number

RELAPSE_SHAPE = 0.75  # days to a relapse are log-logistic; below 1, the hazard is highest at discharge
RELAPSE_VISIT_SHARE = 0.2  # the other relapses are serious, or deaths
LATER_REVISIT_RISK = 0.05  # from day 4 to day 30 after an emergency visit


def draw_arrivals(
    patients: pl.DataFrame, census: pl.DataFrame, rng: np.random.Generator, *, signal: bool
) -> pl.DataFrame:
    """One row per arrival, with its care, its true risks and what came next."""
    log_odds = {"admission": risk.admission(), "revisit": risk.revisit(), "relapse": risk.relapse()}
    death_share = 0.01 + 0.07 * (col("age") >= 65) + 0.5 * (col("stay_disposition") == "hospice")
    if not signal:
        log_odds = {name: pl.lit(value) for name, value in risk.NOISE.items()}
        death_share = pl.lit(0.08)

    due = patients.with_columns(age=age_at(col("arrived_at")), had_hip_fracture=False)
    due = due.with_columns(event=_unrelated_event(Dice(rng, due.height)))
    history = pl.DataFrame(schema={"patient_id": pl.String, "visit_at": pl.Int64, "stay_at": pl.Int64})
    rounds = []
    for turn in count(1):
        dice = Dice(rng, due.height)
        arrivals = (
            _with_earlier_use(due, history)
            .with_columns(turn=turn, age=age_at(col("arrived_at")))
            .pipe(care.triage, dice, census)
            .with_columns(admission_risk=risk.probability(log_odds["admission"]))
            .pipe(care.treat, dice)
            .pipe(care.admit, dice)
            .with_columns(
                revisit_risk=risk.probability(log_odds["revisit"]),
                relapse_log_odds=log_odds["relapse"],
                death_share=death_share,
            )
            .pipe(_with_next_event, dice)
        )
        rounds.append(arrivals)
        returning = arrivals.filter(col("next_event") != "death", col("next_at") < END)
        if returning.is_empty():
            break
        use = returning.select(
            "patient_id",
            visit_at=pl.when("has_visit").then("arrived_at"),
            stay_at=pl.when("has_stay").then("admitted_at"),
        )
        history = pl.concat([history, use])
        due = returning.with_columns(
            arrived_at="next_at",
            event="next_event",
            had_hip_fracture=col("had_hip_fracture") | (col("complaint") == "hip_fracture"),
        ).select(due.columns)
    return pl.concat(rounds, rechunk=True).sort("patient_id", "turn")


def relapse_within(days: int) -> pl.Expr:
    """The probability of any event at most `days` calendar days after a stay, up to a year."""
    return risk.probability(col("relapse_log_odds") + RELAPSE_SHAPE * math.log(days / 30))


def _with_earlier_use(due: pl.DataFrame, history: pl.DataFrame) -> pl.DataFrame:
    a_year_ago = col("arrived_at") - YEAR
    use = (
        due.select("patient_id", "arrived_at")
        .join(history, on="patient_id", how="left")
        .group_by("patient_id")
        .agg(
            earlier_visits=(col("visit_at") >= a_year_ago).sum(),
            earlier_stays=(col("stay_at") >= a_year_ago).sum(),
        )
    )
    return due.join(use, on="patient_id", maintain_order="left")


def _with_next_event(arrivals: pl.DataFrame, dice: Dice) -> pl.DataFrame:
    quantile = dice.uniform()
    relapse_day = 30 * (((quantile / (1 - quantile)).log() - col("relapse_log_odds")) / RELAPSE_SHAPE).exp()
    quiet_days = dice.wait(600 / (1 + 0.15 * col("conditions") + 0.3 * col("earlier_visits").clip(0, 4)))
    has_died = pl.when("has_stay").then("stay_disposition").otherwise("visit_disposition") == "died"

    def on_day(day: Number) -> pl.Expr:
        return arrival_time(dice, midnight(col("ended_at")) + day * DAY)

    return (
        arrivals.with_columns(
            ended_at=pl.when("has_stay").then("discharged_at").otherwise("left_at"),
            cause=pl.when(has_died)
            .then(pl.lit("died"))
            .when(col("has_stay") & (relapse_day <= 365))
            .then(pl.lit("relapse"))
            .when(~col("has_stay") & dice.chance(col("revisit_risk")))
            .then(pl.lit("revisit"))
            .when(~col("has_stay") & dice.chance(LATER_REVISIT_RISK))
            .then(pl.lit("later_revisit"))
            .otherwise(pl.lit("unrelated")),
        )
        .with_columns(
            next_at=pl.when(cause="died")
            .then("ended_at")
            .when(cause="relapse")
            .then(on_day(relapse_day.ceil().clip(1, 365).cast(pl.Int64)))
            .when(cause="revisit")
            .then(col("ended_at") + dice.between(3 * HOUR, 71 * HOUR))
            .when(cause="later_revisit")
            .then(on_day(dice.between(5, 31)))
            .otherwise(on_day(pl.when("has_stay").then(366).otherwise(31) + quiet_days))
        )
        .with_columns(next_event=_next_event(dice))
    )


def _next_event(dice: Dice) -> pl.Expr:
    kind = dice.uniform()
    is_relapse = col("cause") == "relapse"
    is_early = midnight(col("next_at")) - midnight(col("ended_at")) <= 30 * DAY
    return (
        pl.when((col("cause") == "died") | (is_relapse & (kind < col("death_share"))))
        .then(pl.lit("death"))
        .when(is_relapse & (kind < 1 - pl.when(is_early).then(RELAPSE_VISIT_SHARE).otherwise(0.65)))
        .then(pl.lit("serious"))
        .when(cause="unrelated")
        .then(_unrelated_event(dice))
        .otherwise(pl.lit("visit"))
    )


def _unrelated_event(dice: Dice) -> pl.Expr:
    return (
        pl.when(dice.chance(0.005 + 0.035 * (col("age") >= 45)))
        .then(pl.lit("planned"))
        .when(dice.chance(0.02 + 0.5 * (col("age") >= 65)))
        .then(pl.lit("serious"))
        .otherwise(pl.lit("visit"))
    )

"""Each patient's course: an arrival, its care, then the next event, until death or the extract's end.

An event is an emergency `visit`, a `serious` illness that is sure to be admitted, a `planned` stay, or
`death`. The next one is drawn straight from the true risk, so that risk is the label's probability.
Whatever else depends on the patient (how often they come, and for what) acts only where no label can see it.
A planned return is booked only if it ends before the relapse that is due, and leaves that relapse as it was.
"""

from itertools import count

import numpy as np
import polars as pl
from polars import col

from readmit_dag.simulation import care, risk
from readmit_dag.simulation.catalogue import catalogue, place
from readmit_dag.simulation.clock import DAY, END, HOUR, YEAR, age_at, midnight, on_a_weekday
from readmit_dag.simulation.department import arrival_time
from readmit_dag.simulation.dice import Dice, Number
from readmit_dag.simulation.reasons import SURGICAL_SERVICES, about_reason
from readmit_dag.simulation.relapse import FRAILTY, LAST_DAY, NO_FRAILTY, Frailty, draw_relapse_day
from readmit_dag.simulation.stays import admit

RELAPSE_VISIT_SHARE = 0.2  # the other relapses are serious, or deaths
LATE_RELAPSE_VISIT_SHARE = 0.75  # after day 30
LATER_REVISIT_RISK = 0.05  # from day 4 to day 30 after an emergency visit
LAST_BOOKING_DAY = 180  # after the first stay of a series

# What one arrival hands to the next, as it stands before the first.
_NO_PAST = {
    "arrived_by": pl.lit("unrelated"),
    "last_reason": pl.lit(None, pl.String),
    "had_surgery": pl.lit(False),
    "booked_reason": pl.lit(None, pl.String),
    "booked_days": pl.lit(None, pl.Int64),
    "relapse_log_odds": pl.lit(None, pl.Float64),
    "relapse_day": pl.lit(None, pl.Int64),
    "counted_from": pl.lit(None, pl.Int64),
}


def frailty_of(signal: bool) -> Frailty:
    return FRAILTY if signal else NO_FRAILTY


def draw_arrivals(
    patients: pl.DataFrame, census: pl.DataFrame, rng: np.random.Generator, *, signal: bool, equal_care: bool
) -> pl.DataFrame:
    """One row per arrival, with its care, its true risks and what came next."""
    log_odds = {"admission": risk.admission(), "revisit": risk.revisit(), "relapse": risk.relapse(equal_care)}
    death_share = 0.01 + 0.07 * (col("age") >= 65) + 0.5 * (col("stay_disposition") == "hospice")
    booked_share = about_reason("booked_share")
    if not signal:
        log_odds = {name: pl.lit(value) for name, value in risk.NOISE.items()}
        # A planned return has a lower risk than other stays, so it would be a signal.
        death_share, booked_share = pl.lit(0.08), pl.lit(0.0)

    dice, frailty = Dice(rng, patients.height), frailty_of(signal)
    due = (
        patients.with_columns(age=age_at(col("arrived_at")), **frailty.draw(dice), **_NO_PAST)
        .with_columns(event=_unrelated_event(dice))
        .with_columns(arrived_at=_in_working_hours(dice, col("arrived_at"), col("event")))
    )
    history = pl.DataFrame(schema={"patient_id": pl.String, "visit_at": pl.Int64, "stay_at": pl.Int64})
    rounds = []
    for turn in count(1):
        dice = Dice(rng, due.height)
        arrivals = (
            _with_earlier_use(due, history)
            .with_columns(turn=turn, age=age_at(col("arrived_at")))
            .with_columns(
                site=pl.when(col("age") >= 18)
                .then(col("site").replace("childrens", "north"))
                .otherwise("site")
            )
            .pipe(care.triage, dice, census)
            .with_columns(admission_risk=risk.probability(log_odds["admission"]))
            .pipe(care.treat, dice)
            .pipe(admit, dice)
            .with_columns(
                ended_at=pl.when("has_stay").then("discharged_at").otherwise("left_at"),
                revisit_risk=risk.probability(log_odds["revisit"]),
                relapse_log_odds=_unless_booked("relapse_log_odds", log_odds["relapse"]),
                death_share=death_share,
            )
            .pipe(_with_relapse_and_booking, dice, booked_share)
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
        due = returning.with_columns(**_handed_on(frailty)).select(due.columns)
    return pl.concat(rounds, rechunk=True).sort("patient_id", "turn")


def _handed_on(frailty: Frailty) -> dict[str, pl.Expr]:
    is_booked = col("cause") == "booking"
    return {
        "arrived_at": col("next_at"),
        "event": col("next_event"),
        "arrived_by": col("cause"),
        "will_fall": col("will_fall") & (col("reason") != "hip_fracture"),
        "last_reason": pl.when("has_stay").then("reason").otherwise("last_reason"),
        "had_surgery": col("has_stay") & about_reason("service").is_in(SURGICAL_SERVICES),
        "booked_reason": pl.when(is_booked).then(about_reason("then_booked")),
        "booked_days": pl.when(is_booked).then("booking_days"),
        **{
            name: pl.when(col("has_stay") & ~is_booked).then(belief).otherwise(name)
            for name, belief in frailty.beliefs_after_relapse_day().items()
        },
    }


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


def _unless_booked(name: str, new: pl.Expr) -> pl.Expr:
    return pl.when(col("booked_reason").is_null()).then(new).otherwise(name)


def _with_relapse_and_booking(arrivals: pl.DataFrame, dice: Dice, booked_share: pl.Expr) -> pl.DataFrame:
    usual_days = pl.lit(catalogue("reason")["days"]).gather(place("reason", about_reason("then_booked")))
    home_again_on = (col("booking_at") - col("counted_from")) // DAY + col("booking_days")
    return arrivals.with_columns(
        relapse_day=_unless_booked("relapse_day", draw_relapse_day(dice, col("relapse_log_odds"))),
        counted_from=_unless_booked("counted_from", midnight(col("ended_at"))),
        booking_at=on_a_weekday(midnight(col("ended_at")) + dice.between(12, 27) * DAY),
        booking_days=dice.skewed(usual_days, 0.3).round().clip(1).cast(pl.Int64),
    ).with_columns(
        has_booking=col("has_stay")
        & col("stay_disposition").is_in(["home", "home_health"])
        & dice.chance(booked_share)
        & (home_again_on < col("relapse_day").clip(upper_bound=LAST_BOOKING_DAY))
    )


def _with_next_event(arrivals: pl.DataFrame, dice: Dice) -> pl.DataFrame:
    quiet_days = dice.wait(600 / (1 + 0.15 * col("conditions") + 0.3 * col("earlier_visits").clip(0, 4)))
    has_died = pl.when("has_stay").then("stay_disposition").otherwise("visit_disposition") == "died"

    def on_day(day: Number, counted_from: pl.Expr) -> pl.Expr:
        return arrival_time(dice, counted_from + day * DAY)

    today = midnight(col("ended_at"))
    return (
        arrivals.with_columns(
            cause=pl.when(has_died)
            .then(pl.lit("died"))
            .when("has_booking")
            .then(pl.lit("booking"))
            .when(col("has_stay") & (col("relapse_day") <= LAST_DAY))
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
            .when(cause="booking")
            .then("booking_at")
            .when(cause="relapse")
            .then(on_day(col("relapse_day"), col("counted_from")))
            .when(cause="revisit")
            .then(col("ended_at") + dice.between(3 * HOUR, 71 * HOUR))
            .when(cause="later_revisit")
            .then(on_day(dice.between(5, 31), today))
            .otherwise(on_day(pl.when("has_stay").then(LAST_DAY + 1).otherwise(31) + quiet_days, today))
        )
        .with_columns(next_event=_next_event(dice))
        .with_columns(next_at=_in_working_hours(dice, col("next_at"), col("next_event")))
    )


def _in_working_hours(dice: Dice, minute: pl.Expr, event: pl.Expr) -> pl.Expr:
    """A planned stay begins on a weekday morning."""
    morning = on_a_weekday(midnight(minute)) + dice.between(6 * HOUR, 10 * HOUR)
    return pl.when(event == "planned").then(morning).otherwise(minute)


def _next_event(dice: Dice) -> pl.Expr:
    kind = dice.uniform()
    is_relapse = col("cause") == "relapse"
    is_early = midnight(col("next_at")) - midnight(col("ended_at")) <= 30 * DAY
    return (
        pl.when((col("cause") == "died") | (is_relapse & (kind < col("death_share"))))
        .then(pl.lit("death"))
        .when(
            is_relapse
            & (kind < 1 - pl.when(is_early).then(RELAPSE_VISIT_SHARE).otherwise(LATE_RELAPSE_VISIT_SHARE))
        )
        .then(pl.lit("serious"))
        .when(cause="booking")
        .then(pl.lit("planned"))
        .when(cause="unrelated")
        .then(_unrelated_event(dice))
        .otherwise(pl.lit("visit"))
    )


def _unrelated_event(dice: Dice) -> pl.Expr:
    is_adult, is_senior = col("age") >= 18, col("age") >= 65
    is_fit_for_surgery = ~(col("heart_failure") | col("dementia") | col("will_fall")) & (col("age") < 88)
    return (
        pl.when(
            dice.chance(0.003 + 0.015 * is_adult + is_fit_for_surgery * (0.025 * is_adult + 0.2 * is_senior))
        )
        .then(pl.lit("planned"))
        .when(dice.chance(0.015 + 0.03 * is_adult + 0.36 * is_senior + 0.45 * col("will_fall")))
        .then(pl.lit("serious"))
        .otherwise(pl.lit("visit"))
    )

"""Life outside hospital: clinic visits, messages and nursing homes.

Routine care is drawn without looking at the next event, and cut off by it, so it tells nothing
of an event that is still to come. Warning signs are drawn backwards from a relapse.
"""

import numpy as np
import polars as pl
from polars import col

from readmit_dag.simulation.clock import DAY, END, HOUR, YEAR, midnight
from readmit_dag.simulation.coding import visit_diagnoses
from readmit_dag.simulation.conditions import MAJOR
from readmit_dag.simulation.dice import Dice, repeat_rows
from readmit_dag.simulation.pharmacy import orders
from readmit_dag.simulation.physiology import draw_labs
from readmit_dag.simulation.records import encounter_id, measured
from readmit_dag.simulation.tables import Rows, rows

WARNING_DAYS = 20  # the mean time by which a warning sign comes before its relapse
WARNING_SIGNS = 4.0  # the mean number of them, had the patient been at home all along
CLINIC_MINUTES = 30
SYMPTOMS = {"R06.02": 3, "R60.0": 2, "R53.1": 2, "N39.0": 1, "E87.1": 1}


def aftercare_records(arrivals: pl.DataFrame, rng: np.random.Generator, *, warning_signs: bool) -> Rows:
    contacts = _draw_contacts(arrivals, rng, warning_signs=warning_signs)
    visits = contacts.filter(col("type") != "message").with_columns(
        encounter_id=pl.format("{}-{}", encounter_id("C"), pl.int_range(1, pl.len() + 1).over("patient_id"))
    )
    messages = contacts.filter(type="message").with_columns(encounter_id=pl.lit(None, pl.String))
    dice = Dice(rng, visits.height)
    is_sick_visit = col("type") == "sick_visit"
    visits = visits.with_columns(
        had_labs=dice.chance(pl.when(type="check_up").then(0.1).otherwise(0.5)),
        code=pl.when(is_sick_visit)
        .then(dice.pick(SYMPTOMS))
        .when(dice.chance(0.5))
        .then(pl.lit("Z09"))
        .when(col("age") < 18)
        .then(pl.lit("Z00.129"))
        .otherwise(pl.lit("Z00.00")),
        drug=pl.when(dice.chance(0.2 + 0.5 * is_sick_visit)).then(
            dice.pick({"torsemide": 3, "cephalexin": 2, "prednisone": 1, "acetaminophen": 2})
        ),
    )
    suits = (col("drug") != "torsemide") | col("heart_failure")
    closed = visits.filter(col("at") + CLINIC_MINUTES < END)
    return {
        "encounters": [
            rows(
                visits,
                *("site", "payer"),
                kind="outpatient",
                started_at=col("at"),
                ended_at=col("at") + CLINIC_MINUTES,
                disposition="home",
                planned=~is_sick_visit,
            ),
            _post_acute_stays(arrivals, rng),
        ],
        "contacts": [
            rows(visits, "type", kind="appointment", occurred_at=col("at")),
            rows(
                messages,
                kind="message",
                type=Dice(rng, messages.height).pick({"portal": 3, "telephone": 2}),
                occurred_at=col("at"),
            ),
        ],
        "diagnoses": [visit_diagnoses(closed, col("code"))],
        "measurements": measured(
            visits, draw_labs(dice, col("illness")), pl.when("had_labs").then(col("at") + 15), 4 * HOUR
        ),
        "medications": [orders(visits, rng, col("at") + 20, pl.when(suits).then("drug"))],
    }


def _draw_contacts(arrivals: pl.DataFrame, rng: np.random.Generator, *, warning_signs: bool) -> pl.DataFrame:
    """One row per clinic visit or message, with its `type`, its time `at` and the `illness` then."""
    gaps = arrivals.select(
        *("patient_id", "turn", "site", "payer", "age", "born_at", "conditions", *MAJOR),
        *(f"{name}_code" for name in MAJOR),
        *("arrived_at", "has_stay", "ended_at", "next_at"),
        is_warned=(col("cause") == "relapse") & warning_signs,
    )
    left, until = col("ended_at"), col("next_at").clip(upper_bound=END)

    def in_office_hours(source: pl.DataFrame, minute: pl.Expr, types: dict[str, float]) -> pl.DataFrame:
        dice = Dice(rng, source.height)
        return source.with_columns(
            at=midnight(minute) + dice.between(8 * HOUR, 17 * HOUR), type=dice.pick(types)
        )

    # Chronic conditions are on record before the first triage, whose risk depends on them.
    known = gaps.filter(col("conditions") > 0, turn=1)
    earliest = pl.max_horizontal(col("arrived_at") - YEAR // 2, col("born_at") + DAY, 0)
    before = Dice(rng, known.height).between(earliest, midnight(col("arrived_at")))
    first_visits = in_office_hours(known, before, {"check_up": 1}).with_columns(illness=0.0)

    chronic = repeat_rows(gaps, rng, (col("conditions") > 0) * (until - left).clip(0) / YEAR)
    routine = repeat_rows(gaps, rng, 2.5 * col("has_stay"))
    warned = repeat_rows(gaps, rng, WARNING_SIGNS * col("is_warned"))
    warning_at = col("next_at") - Dice(rng, warned.height).wait(WARNING_DAYS * DAY)
    later = pl.concat(
        [
            in_office_hours(chronic, Dice(rng, chronic.height).between(left, until), {"check_up": 1}),
            in_office_hours(
                routine,
                left + DAY + Dice(rng, routine.height).wait(14 * DAY),
                {"follow_up": 50, "message": 42, "sick_visit": 8},
            ),
            in_office_hours(warned, warning_at, {"message": 65, "sick_visit": 35}),
        ]
    ).filter(col("at") > left, col("at") + CLINIC_MINUTES < col("next_at"))
    decline = 2.5 * col("is_warned") * ((col("at") - col("next_at")) / (WARNING_DAYS * DAY)).exp()
    return pl.concat([first_visits, later.with_columns(illness=decline)])


def _post_acute_stays(arrivals: pl.DataFrame, rng: np.random.Generator) -> pl.DataFrame:
    stays = arrivals.filter("has_stay", col("stay_disposition").is_in(["facility", "hospice"]))
    due_out = col("ended_at") + Dice(rng, stays.height).between(7, 35) * DAY
    return rows(
        stays.with_columns(encounter_id=encounter_id("N")),
        *("site", "payer"),
        kind="post_acute",
        started_at=col("ended_at") + HOUR,
        ended_at=pl.min_horizontal(due_out, "next_at"),
        planned=True,
        disposition=pl.when(due_out < col("next_at"))
        .then(pl.lit("home"))
        .when(next_event="death")
        .then(pl.lit("died"))
        .otherwise(pl.lit("transferred")),
    )

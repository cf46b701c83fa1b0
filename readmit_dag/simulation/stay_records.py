"""What the hospital writes down about a stay."""

import numpy as np
import polars as pl
from polars import col

from readmit_dag.simulation.bedside import stay_measurements
from readmit_dag.simulation.catalogue import catalogue
from readmit_dag.simulation.clock import DAY, END, HOUR, midnight
from readmit_dag.simulation.coding import billed_diagnoses, with_bill, working_diagnoses
from readmit_dag.simulation.dice import Dice, repeat_rows
from readmit_dag.simulation.pharmacy import given, orders
from readmit_dag.simulation.reasons import SURGICAL_SERVICES, about_reason
from readmit_dag.simulation.records import STAY_ID, procedure, stay_id_at
from readmit_dag.simulation.risk import probability
from readmit_dag.simulation.tables import Rows, rows
from readmit_dag.simulation.wards import unit_name

DOCUMENT_TYPES = {"progress_note": 50, "nursing_note": 30, "consult": 10, "therapy_note": 7, "social_work": 3}
BLOOD_THINNERS = ("aspirin", "enoxaparin", "warfarin")
VENDOR_SCORE_SHARE = 0.97


def stay_records(arrivals: pl.DataFrame, rng: np.random.Generator) -> Rows:
    stays = arrivals.filter("has_stay")
    dice = Dice(rng, stays.height)
    stays = with_bill(stays, dice).with_columns(
        encounter_id=STAY_ID,
        moved_at=pl.when("is_moved").then(
            midnight(col("admitted_at")) + 2 * DAY + dice.between(11 * HOUR, 20 * HOUR)
        ),
    )
    parts = _parts(stays, dice)
    last_part = stays.with_columns(encounter_id=stay_id_at(col("discharged_at")))

    def during(per_day: pl.Expr | float) -> pl.DataFrame:
        needed = stays.select(
            "patient_id", "turn", "admitted_at", "moved_at", "discharged_at", n=per_day * col("stay_days")
        )
        events = repeat_rows(needed, rng, col("n"))
        at = Dice(rng, events.height).between(col("admitted_at"), col("discharged_at"))
        return events.with_columns(at=at, encounter_id=stay_id_at(at))

    documents = during(0.8)
    return {
        "encounters": [
            rows(
                parts,
                *("started_at", "ended_at", "disposition", "site", "unit", "service", "payer"),
                kind=col("stay_kind"),
                planned=col("event") == "planned",
            )
        ],
        "diagnoses": [working_diagnoses(stays, dice), billed_diagnoses(parts, Dice(rng, parts.height))],
        "measurements": stay_measurements(stays, rng),
        "procedures": [
            procedure(during(0.1 + 0.2 * col("heart_failure")), pl.lit("93005"), "ecg", col("at")),
            procedure(during(0.03 + 0.5 * col("copd")), pl.lit("94640"), "respiratory_care", col("at")),
            rows(
                stays,
                system="icd10",
                code=col("procedure"),
                category=pl.when(_is_surgical()).then(pl.lit("surgery")).otherwise(pl.lit("treatment")),
                performed_at=_procedure_time(dice),
            ).drop_nulls("code"),
        ],
        "medications": [orders(stays, rng, col("admitted_at") + 30, *_drugs())],
        "contacts": [
            rows(
                documents,
                kind="document",
                type=Dice(rng, documents.height).pick(DOCUMENT_TYPES),
                occurred_at=col("at"),
            ),
            rows(last_part, kind="document", type="discharge_summary", occurred_at=col("discharged_at") - 30),
        ],
        "facts": _facts(stays.filter(col("age") >= 18), rng),
    }


def _parts(stays: pl.DataFrame, dice: Dice) -> pl.DataFrame:
    """A row for each encounter. A transfer is recorded as two, at different sites."""
    # Nobody goes home from intensive care, so only deaths and stays that are still open show it.
    is_critical = pl.when(col("discharged_at") < END).then(col("stay_disposition") == "died")
    is_in_icu = pl.coalesce(is_critical, col("illness") > 1.5) & dice.chance(0.6)
    last = stays.with_columns(
        encounter_id=stay_id_at(col("discharged_at")),
        started_at=pl.coalesce("moved_at", "admitted_at"),
        ended_at="discharged_at",
        disposition="stay_disposition",
        site="last_site",
        unit=pl.when(is_in_icu).then(unit_name(col("last_site"), pl.lit("ICU"))).otherwise("unit"),
    )
    first = stays.filter("is_moved").with_columns(
        started_at="admitted_at",
        ended_at=col("moved_at") - HOUR,
        disposition=pl.lit("transferred"),
        unit="first_unit",
    )
    return pl.concat([first, last], how="diagonal")


def _procedure_time(dice: Dice) -> pl.Expr:
    """Urgent surgery waits for the next day's list, if the stay is long enough."""
    next_day = midnight(col("admitted_at")) + DAY + dice.between(8 * HOUR, 17 * HOUR)
    return (
        pl.when(_is_surgical(), col("event") != "planned", col("stay_days") >= 3)
        .then(next_day)
        .otherwise(col("admitted_at") + dice.between(HOUR, 5 * HOUR))
    )


def _is_surgical() -> pl.Expr:
    return about_reason("service").is_in(SURGICAL_SERVICES)


def _drugs() -> list[pl.Expr]:
    at_home = catalogue("condition").drop_nulls("drug").select("condition", "drug").rows()
    is_anticoagulated = col("atrial_fibrillation") | about_reason("drug").eq_missing("heparin")
    drugs = [
        about_reason("drug"),
        given("torsemide", col("heart_failure") & (col("reason") != "heart_failure")),
        given("enoxaparin", (col("age") >= 45) & ~is_anticoagulated),
        *(given(drug, col(condition) & (col("age") >= 18)) for condition, drug in at_home),
    ]
    may_bleed = col("reason").is_in(["bleeding", "head_injury", "stroke"])
    return [pl.when(~(may_bleed & drug.is_in(BLOOD_THINNERS))).then(drug) for drug in drugs]


def _facts(stays: pl.DataFrame, rng: np.random.Generator) -> list[pl.DataFrame]:
    """A social-needs screen on admission, and a vendor's score from 0 to 100 shortly before discharge."""
    dice = Dice(rng, stays.height)
    screened_at = col("admitted_at") + dice.between(HOUR, 8 * HOUR)
    guess = -2.9 + 0.01 * col("age") + 0.15 * (col("conditions") + col("earlier_stays").clip(0, 3))
    score = 100 * probability(dice.normal(guess + 0.04 * col("stay_days").clip(0, 10), 0.45))
    is_scored = (col("stay_kind") == "inpatient") & dice.chance(VENDOR_SCORE_SHARE)
    return [
        rows(stays, name="social_needs", value=col("social_needs").cast(pl.String), known_at=screened_at),
        rows(
            stays,
            name="lives_alone",
            value=pl.when("lives_alone").then(pl.lit("yes")).otherwise(pl.lit("no")),
            known_at=screened_at,
        ),
        rows(
            stays,
            name="vendor_score",
            value=pl.when(is_scored).then(score.round().cast(pl.Int64).cast(pl.String)),
            known_at=col("discharged_at") - dice.between(HOUR, 4 * HOUR),
        ).drop_nulls("value"),
    ]

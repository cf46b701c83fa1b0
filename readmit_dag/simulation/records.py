"""What the hospital writes down about patients and emergency visits."""

import numpy as np
import polars as pl
from polars import col

from readmit_dag.simulation.clock import END, as_date
from readmit_dag.simulation.coding import visit_diagnoses, working_code
from readmit_dag.simulation.complaints import about_complaint
from readmit_dag.simulation.dice import Dice
from readmit_dag.simulation.pharmacy import given, orders
from readmit_dag.simulation.physiology import LABS, UNITS, VITALS
from readmit_dag.simulation.tables import Rows, rows


def encounter_id(letter: str) -> pl.Expr:
    return pl.format(f"{letter}{{}}-{{}}", col("patient_id").str.slice(1), "turn")


VISIT_ID, STAY_ID = encounter_id("E"), encounter_id("S")


def patient_records(arrivals: pl.DataFrame) -> Rows:
    last = arrivals.filter(col("patient_id").is_last_distinct())
    death_at = pl.when(next_event="death").then("next_at")
    return {"patients": [last.with_columns(birth_date=as_date(col("born_at")), death_at=death_at)]}


def visit_records(arrivals: pl.DataFrame, rng: np.random.Generator) -> Rows:
    visits = arrivals.filter("has_visit").with_columns(encounter_id=VISIT_ID)
    dice = Dice(rng, visits.height)
    was_seen, ordered_at = col("seen_at").is_not_null(), col("seen_at") + 10
    imaging = {"abdominal_pain": "74177", "headache": "70450", "head_injury": "70450", "confusion": "70450"}
    imaging |= {"hip_fracture": "73502", "limb_injury": "73610", "laceration": "73130", "back_pain": "72100"}
    last_vitals = {
        "temperature": dice.normal((col("triage_temperature") + 36.8) / 2, 0.25).round(1),
        "heart_rate": dice.normal(0.94 * col("triage_heart_rate"), 6).round(),
        "sbp": dice.normal(0.97 * col("triage_sbp"), 8).round(),
    }
    return {
        "encounters": [
            rows(
                visits,
                *(
                    "site",
                    "payer",
                    "arrival_mode",
                    "acuity",
                    "provider_type",
                    "triaged_at",
                    "roomed_at",
                    "seen_at",
                ),
                kind="emergency",
                started_at=col("arrived_at"),
                ended_at=col("left_at"),
                disposition=col("visit_disposition"),
                planned=False,
                chief_complaint=dice.one_of(about_complaint("spellings")),
            )
        ],
        "diagnoses": [
            visit_diagnoses(
                visits.filter(was_seen, col("left_at") < END),
                pl.when("has_stay").then(working_code()).otherwise("visit_code"),
            )
        ],
        "measurements": [
            *measured(visits, {name: col(f"triage_{name}") for name in VITALS}, col("triaged_at") - 1),
            *measured(visits, last_vitals, pl.when(col("had_labs")).then(col("left_at") - 10)),
            *measured(
                visits, {name: col(f"visit_{name}") for name in LABS}, ordered_at, dice.between(20, 50)
            ),
        ],
        "procedures": [
            procedure(
                visits.filter("had_imaging"),
                col("complaint").replace_strict(imaging, default="71046"),
                "imaging",
                ordered_at + 20,
            ),
            procedure(visits.filter("had_labs", complaint="chest_pain"), pl.lit("93005"), "ecg", ordered_at),
        ],
        "medications": [
            orders(
                visits,
                rng,
                ordered_at,
                given("morphine", col("had_opioid")),
                given("ceftriaxone", col("had_antibiotic")),
                given("acetaminophen", was_seen & (col("triage_temperature") >= 38.3)),
                given("ondansetron", was_seen & (col("complaint") == "vomiting")),
            )
        ],
    }


def measured(
    source: pl.DataFrame, values: dict[str, pl.Expr], at: pl.Expr, turnaround: pl.Expr | int | None = None
) -> list[pl.DataFrame]:
    """Measurements, where there is a value and a time. Labs have a `turnaround` until their result."""
    resulted_at = pl.lit(None) if turnaround is None else at + turnaround
    return [
        rows(
            source, measure=name, value=value, unit=UNITS[name], measured_at=at, resulted_at=resulted_at
        ).drop_nulls(["value", "measured_at"])
        for name, value in values.items()
    ]


def procedure(source: pl.DataFrame, code: pl.Expr, category: str, at: pl.Expr) -> pl.DataFrame:
    return rows(source, system="cpt", code=code, category=category, performed_at=at)


def stay_id_at(minute: pl.Expr) -> pl.Expr:
    """After a transfer, a stay goes on under another id."""
    return pl.when(minute >= col("moved_at")).then(encounter_id("T")).otherwise(STAY_ID)

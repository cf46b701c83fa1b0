"""What the hospital writes down about patients, emergency visits and stays."""

import numpy as np
import polars as pl
from polars import col

from readmit_dag.simulation.clock import DAY, END, HOUR, as_date, midnight
from readmit_dag.simulation.complaints import about_complaint
from readmit_dag.simulation.dice import Dice, repeat_rows
from readmit_dag.simulation.physiology import LABS, UNITS, VITALS
from readmit_dag.simulation.population import CONDITIONS
from readmit_dag.simulation.tables import Rows, rows

TRANSFER_SHARE = 0.04  # of stays of four days or more
DOCUMENT_TYPES = {"progress_note": 50, "nursing_note": 30, "consult": 10, "therapy_note": 7, "social_work": 3}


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
    ordered_at = col("seen_at") + 10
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
        "diagnoses": _billed_diagnoses(
            visits.filter(col("seen_at").is_not_null(), col("left_at") < END), rng
        ),
        "measurements": [
            *measured(visits, {name: col(f"triage_{name}") for name in VITALS}, col("triaged_at") - 1),
            *measured(visits, last_vitals, pl.when(col("had_labs")).then(col("left_at") - 10)),
            *measured(
                visits, {name: col(f"visit_{name}") for name in LABS}, ordered_at, dice.between(20, 50)
            ),
        ],
        "procedures": [
            _procedure(
                visits.filter("had_imaging"),
                col("complaint").replace_strict(imaging, default="71046"),
                "imaging",
                ordered_at + 20,
            ),
            _procedure(visits.filter("had_labs", complaint="chest_pain"), pl.lit("93005"), "ecg", ordered_at),
        ],
        "medications": [
            rows(visits.filter(given), name=name, route=route, ordered_at=ordered_at)
            for name, route, given in [
                ("morphine", "iv", col("had_opioid")),
                ("ceftriaxone", "iv", col("had_antibiotic")),
                ("acetaminophen", "oral", col("seen_at").is_not_null() & (col("triage_temperature") >= 38.3)),
                ("ondansetron", "oral", col("seen_at").is_not_null() & (col("complaint") == "vomiting")),
            ]
        ],
    }


def stay_records(arrivals: pl.DataFrame, rng: np.random.Generator) -> Rows:
    """A transfer is recorded as two stays; the second, at another site, has the last day's results."""
    stays = arrivals.filter("has_stay")
    dice = Dice(rng, stays.height)
    stays = stays.with_columns(
        encounter_id=STAY_ID,
        kind="stay_kind",
        planned=col("event") == "planned",
        moved_at=pl.when((col("stay_days") >= 4) & dice.chance(TRANSFER_SHARE)).then(
            col("admitted_at") + 2 * DAY
        ),
    )
    was_moved = col("moved_at").is_not_null()
    last_part = stays.with_columns(encounter_id=_id_at(col("discharged_at")))
    last_values = {name: col(f"stay_{name}") for name in LABS}
    first_values = {name: dice.normal(value, 0.01 * value).round(2) for name, value in last_values.items()}
    first_hour, last_morning = col("admitted_at") + 30, midnight(col("discharged_at")) + 6 * HOUR

    def during(per_day: pl.Expr | float) -> pl.DataFrame:
        needed = stays.select(
            "patient_id", "turn", "admitted_at", "moved_at", "discharged_at", n=per_day * col("stay_days")
        )
        events = repeat_rows(needed, rng, col("n"))
        at = Dice(rng, events.height).between(col("admitted_at"), col("discharged_at"))
        return events.with_columns(at=at, encounter_id=_id_at(at))

    documents = during(0.8)
    return {
        "encounters": [
            rows(
                stays,
                *("kind", "planned", "site", "payer"),
                started_at=col("admitted_at"),
                ended_at=pl.coalesce(col("moved_at") - HOUR, "discharged_at"),
                disposition=pl.when(was_moved).then(pl.lit("transferred")).otherwise("stay_disposition"),
            ),
            rows(
                last_part.filter(was_moved),
                *("kind", "planned", "payer"),
                site=pl.when(site="north").then(pl.lit("central")).otherwise(pl.lit("north")),
                started_at=col("moved_at"),
                ended_at=col("discharged_at"),
                disposition=col("stay_disposition"),
            ),
        ],
        "diagnoses": _billed_diagnoses(stays.filter(col("discharged_at") < END), rng),
        "measurements": [
            *measured(stays, first_values, pl.when(col("stay_days") >= 3).then(first_hour), HOUR),
            *measured(
                stays, {"ejection_fraction": col("stay_ejection_fraction")}, first_hour + 2 * HOUR, HOUR
            ),
            *measured(last_part, last_values, last_morning, HOUR),
            *measured(last_part, {"braden_total": col("stay_braden_total")}, last_morning),
        ],
        "procedures": [
            _procedure(during(0.1 + 0.2 * col("heart_failure")), pl.lit("93005"), "ecg", col("at")),
            _procedure(during(0.03 + 0.5 * col("copd")), pl.lit("94640"), "respiratory_care", col("at")),
            _procedure(
                stays.filter(complaint="hip_fracture"), pl.lit("27236"), "surgery", first_hour + 8 * HOUR
            ),
        ],
        "medications": [
            rows(stays.filter("heart_failure"), name="furosemide", route="iv", ordered_at=first_hour),
            rows(
                stays.filter(col("age") >= 40), name="enoxaparin", route="subcutaneous", ordered_at=first_hour
            ),
            *(
                rows(stays.filter(name), name=condition.drug, route="oral", ordered_at=first_hour)
                for name, condition in CONDITIONS.items()
            ),
        ],
        "contacts": [
            rows(
                documents,
                kind="document",
                type=Dice(rng, documents.height).pick(DOCUMENT_TYPES),
                occurred_at=col("at"),
            ),
            rows(last_part, kind="document", type="discharge_summary", occurred_at=col("discharged_at") - 30),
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


def chronic_diagnoses(source: pl.DataFrame) -> list[pl.DataFrame]:
    """Every chronic condition, ranked after the principal diagnosis."""
    names = list(CONDITIONS)
    slim = source.select("patient_id", "encounter_id", *names)
    return [
        rows(
            slim.filter(name),
            system="icd10",
            code=CONDITIONS[name].code,
            rank=1 + pl.sum_horizontal(names[:place]),
        )
        for place, name in enumerate(names, start=1)
    ]


def _billed_diagnoses(source: pl.DataFrame, rng: np.random.Generator) -> list[pl.DataFrame]:
    principal = Dice(rng, source.height).one_of(about_complaint("codes"))
    return [rows(source, system="icd10", code=principal, rank=1), *chronic_diagnoses(source)]


def _procedure(source: pl.DataFrame, code: pl.Expr, category: str, at: pl.Expr) -> pl.DataFrame:
    return rows(source, system="cpt", code=code, category=category, performed_at=at)


def _id_at(minute: pl.Expr) -> pl.Expr:
    return pl.when(minute >= col("moved_at")).then(encounter_id("T")).otherwise(STAY_ID)

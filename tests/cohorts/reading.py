"""Small extracts from one aligned table, and what the pipeline makes of them."""

import csv
import io
from collections import Counter
from datetime import UTC

import polars as pl

from tests.cohorts.histories import as_text
from tests.cohorts.labeller import Row
from tests.support import as_csv, build

BUILT_IN = (
    "readmission_30d",
    "ed_revisit_72h",
    "pediatric_revisit_72h",
    "abdominal_revisit_72h",
    "heart_failure_30d",
    "heart_failure_windows",
    "hip_fracture_windows",
    "triage_admission",
)
CMS = ("cms_hospital_wide", "cms_ami", "cms_heart_failure", "cms_pneumonia", "cms_copd")


def cohort_of(graph, study):
    return pl.read_parquet(build(graph.studies[study].cohort).output.file)


def assert_agreement(cohort, expected):
    """Returns how often each label is expected."""
    found = {
        (row["encounter_id"], row.get("window_days")): Row(
            row["predicted_at"].astimezone(UTC),
            row["label"],
            row["outcome_encounter_id"],
            row["outcome_at"] and row["outcome_at"].astimezone(UTC),
        )
        for row in cohort.to_dicts()
    }
    assert len(found) == cohort.height
    wrong = [key for key in found.keys() | expected.keys() if found.get(key) != expected.get(key)]
    assert [(key, found.get(key), expected.get(key)) for key in wrong[:5]] == []
    counts = Counter(row.label for row in expected.values())
    assert min(counts[0], counts[1]) >= 20
    return counts


def labels(graph, study, *patients):
    cohort = cohort_of(graph, study)
    rows = cohort.filter(pl.col("patient_id").is_in(patients)) if patients else cohort
    assert rows["encounter_id"].is_unique().all()
    return dict(rows.select("encounter_id", "label").rows())


def features_of(graph, study):
    rows = pl.read_parquet(build(graph.studies[study].features).output.file)
    return {row["encounter_id"]: row for row in rows.to_dicts()}


def extract_of(*tables):
    """Files from aligned tables of encounters. The id `ann2` is an encounter of the patient `ann`.

    The columns `born` and `died` describe the patient, and `codes` lists ICD-10 diagnoses by rank.
    `procedures` lists codes without a system.
    """
    rows = [row for table in tables for row in csv.DictReader(io.StringIO(as_csv(table)))]
    patients, encounters, diagnoses, procedures = {}, [], [], []
    for row in rows:
        ids = {"encounter_id": row["id"], "patient_id": row.pop("id").rstrip("0123456789")}
        patient = {"patient_id": ids["patient_id"], "sex": "F", "race": "White", "marital_status": "Widowed"}
        patient |= {"birth_date": row.pop("born", "") or "1950-06-01", "death_at": row.pop("died", "")}
        patients.setdefault(ids["patient_id"], patient)
        for rank, code in enumerate(row.pop("codes", "").split(), 1):
            diagnoses.append(ids | {"system": "icd10", "code": code, "rank": rank})
        procedures += [ids | {"code": code} for code in row.pop("procedures", "").split()]
        encounters.append(ids | row)
    empty = {name: "" for encounter in encounters for name in encounter}
    files = {
        "patients": list(patients.values()),
        "encounters": [empty | encounter for encounter in encounters],
        "diagnoses": diagnoses,
        "procedures": procedures,
    }
    return {name: as_text(rows) for name, rows in files.items() if rows}

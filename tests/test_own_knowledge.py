"""The lines that docs/knowledge.md shows, run as they are written."""

import re
from datetime import datetime, timedelta

import numpy as np
import polars as pl
import pytest

from tests.support import ROOT, build, graph_of, readmit, warehouse, write_files

FACTS, SCORES, STUDY, MEASURE = re.findall(
    r"```\w+\n(.*?)```", (ROOT / "docs/knowledge.md").read_text(), re.S
)
SETTINGS = 'as_of = 2024-12-31\neffort = "quick"\nstudies = ["readmission_30d"]\n[source]\npath = "extract"\n'
PATIENTS = 900


def hospital():
    """Only housing and ferritin tell who returns. Also gives the rows of a score that sees housing alone."""
    random, stays, results, facts, scores = np.random.default_rng(0), [], [], "", ""
    for number in range(PATIENTS):
        patient, is_unstable, ferritin = f"p{number}", random.random() < 0.3, random.uniform(10, 400)
        start = datetime.fromisoformat("2024-03-05 08:00") + timedelta(days=int(random.integers(250)))
        returns = random.random() < 0.4 * is_unstable + ferritin / 700
        for order in range(1 + returns):
            # A return ends in death, and so is no index stay.
            at, how = start + timedelta(days=20 * order), "died" if order else "home"
            code = random.choice(["I50.9", "J44.1", "K35.80"])
            stays.append((f"e{number}_{order}", patient, "inpatient", at, at + timedelta(days=3), how, code))
        results += [(patient, "2276-4", ferritin / 0.445, "pmol/L", start)]
        results += [
            (patient, "sodium", random.normal(137, 3), None, start),
            (patient, "hemoglobin", 13, None, start),
        ]
        facts += f"{patient},housing,{'unstable' if is_unstable else 'stable'},{start}\n"
        scores += f"{patient},vendor_score,{is_unstable + random.random()},{start}\n" * (number % 4 > 0)
        # After the discharge, the vendor knows the outcome.
        scores += f"{patient},vendor_score,{9 * returns},{start + timedelta(days=25)}\n"
    names = ["encounter_id", "patient_id", "kind", "started_at", "ended_at", "disposition", "code"]
    rows = pl.DataFrame(stays, names, orient="row")
    tables = {
        "patients": rows.select(pl.col("patient_id").unique().sort(), birth_date=pl.lit("1950-01-01")),
        "encounters": rows.drop("code").with_columns(planned=False),
        "diagnoses": rows.select("patient_id", "encounter_id", "code", rank=1),
        "procedures": rows.select("patient_id", "encounter_id", code=pl.lit("0DTJ4ZZ")).gather_every(3),
        "measurements": pl.DataFrame(
            results, ["patient_id", "measure", "value", "unit", "measured_at"], orient="row"
        ),
    }
    files = {f"extract/{name}.csv": table.write_csv() for name, table in tables.items()}
    return files | {"extract/facts.csv": FACTS + facts}, scores


@pytest.mark.scenario
def test_a_fact_a_measure_and_a_vendors_score(tmp_path):
    files, scores = hospital()
    write_files(tmp_path, files | {"readmit.toml": SETTINGS + MEASURE})
    first = build(graph_of(tmp_path).studies["readmission_30d"].in_service).output

    write_files(tmp_path, {"extract/facts_2.csv": SCORES + scores, "studies/readmission_30d.toml": STUDY})
    readmit("run", tmp_path)

    def of_study(query):
        return warehouse(tmp_path, query.replace("WHERE", "WHERE study = 'readmission_30d' AND"))

    assert of_study("SELECT model_id FROM results.studies WHERE true") == [(first.id,)]
    assert set(of_study("SELECT title FROM results.drivers WHERE true ORDER BY risk_moved DESC LIMIT 2")) == {
        ("Housing",),
        ("Ferritin, last (ng/mL)",),
    }
    columns = [name for name, *_ in warehouse(tmp_path, "DESCRIBE features.readmission_30d")]
    assert [name for name in columns if name.startswith("fact_")] == ["fact_housing"]

    held_out = of_study("SELECT patient_id FROM results.predictions WHERE is_chosen AND split = 'test'")
    ((lacking, theirs, lead),) = of_study(
        "SELECT rows_lacking, theirs, difference_low FROM results.comparison WHERE metric = 'auroc'"
    )
    assert lacking == sum(int(patient[1:]) % 4 == 0 for (patient,) in held_out)
    assert 0.55 < theirs < 0.8
    assert lead > 0

    judged = of_study("SELECT DISTINCT model FROM results.metrics WHERE subgroup = 'Condition: COPD'")
    assert set(judged) == {(first.record["chosen"],), ("rule",), ("hospital_score",)}
    page = (tmp_path / "output/current/reports/readmission_30d.html").read_text()
    for words in ("Our vendor", "Simple rule: LACE", "The HOSPITAL score manages", "Within each condition"):
        assert words in page

    other = write_files(tmp_path / "other", {"readmit.toml": SETTINGS + MEASURE.replace("ng/mL", "mg/L")})
    assert 'the model needs unit = "ng/mL"' in readmit("validate", tmp_path, other, status=2)

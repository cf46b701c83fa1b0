"""The copies of recent patients' rows give what the whole tables give."""

import polars as pl
import pytest

from readmit_dag.cohorts.coding import find_uncoded
from readmit_dag.features.table import write_recent_features
from tests.cohorts.reading import extract_of
from tests.support import as_csv, build, graph_of, write_project

# The extract ends with 31 December 2024. Only the patient of long ago has ICD codes or results.
STAYS = """
    id       kind        started_at        ended_at          disposition
    old1     inpatient   2024-03-01 08:00  2024-03-05 10:00  home
    new1     inpatient   2024-12-20 08:00  2024-12-24 10:00  home
    other1   inpatient   2024-12-21 08:00  2024-12-25 10:00  home
    in1      inpatient   2024-10-15 08:00  -                 -
    clinic1  outpatient  2024-12-20 08:00  2024-12-20 09:00  -
"""
DIAGNOSES = """
    patient_id  encounter_id  system  code   recorded_at
    old         old1          icd10   I50.9  -
    old         other1        icd10   I50.9  2024-12-27 10:00
"""


@pytest.fixture(scope="module")
def steps(tmp_path_factory):
    folder = write_project(
        tmp_path_factory.mktemp("recent"), **extract_of(STAYS), diagnoses=as_csv(DIAGNOSES)
    )
    return graph_of(folder).studies["readmission_30d"]


def patients_in(database):
    return {row["patient_id"] for row in database.rows("FROM episodes")}


@pytest.mark.parametrize(("asked", "seen"), [("'new', 'in'", 3), ("'new', 'old'", 5)])
def test_the_copies_stand_in_only_if_they_have_every_patient_asked_about(steps, asked, seen):
    episodes = build(steps.cohort.episodes).output
    with episodes.connect() as database:
        database.table("asked", f"SELECT unnest([{asked}]) AS patient_id")
        with episodes.narrowed_to(database, "asked"):
            assert len(patients_in(database)) == seen
        assert len(patients_in(database)) == 5


def test_what_is_true_of_the_whole_extract_is_not_judged_by_recent_patients(steps, tmp_path):
    cohort = build(steps.cohort).output
    write_recent_features(cohort, 30, tmp_path / "features.parquet")
    recent, whole = (
        pl.read_parquet(file) for file in (tmp_path / "features.parquet", build(steps.features).output.file)
    )
    assert recent["charlson_index"].to_list() == [0, 0]
    assert recent.equals(whole.filter(pl.col("encounter_id") != "old1"))


def test_another_patients_diagnosis_does_not_code_a_stay(steps):
    episodes = build(steps.cohort.episodes).output
    with episodes.connect() as database:
        database.table("asked", "SELECT 'new' AS patient_id")
        find_uncoded(database, steps.cohort.study)
        whole = database.rows("FROM uncoded ORDER BY ALL")
        with episodes.narrowed_to(database, "asked"):
            find_uncoded(database, steps.cohort.study)
        assert database.rows("FROM uncoded ORDER BY ALL") == whole
    assert [row["encounter_id"] for row in whole] == ["new1", "other1"]


def test_a_measure_that_only_earlier_patients_have_is_still_one_that_the_source_has(tmp_path):
    results = """
        patient_id  encounter_id  measure     value  measured_at
        old         old1          sodium      140    2024-03-02 08:00
        new         new1          hemoglobin  10     2024-12-21 08:00
    """
    tables = extract_of(STAYS) | {
        "diagnoses": as_csv(DIAGNOSES),
        "measurements": as_csv(results),
        "procedures": "patient_id,encounter_id,code\nold,old1,93000\n",
    }
    study = 'extends = "readmission_30d"\nfeatures.families = ["hospital_score"]\nfeature_sets.rule = []\n'
    steps = graph_of(write_project(tmp_path, studies={"own": study}, **tables)).studies["own"]
    whole = pl.read_parquet(build(steps.features).output.file).filter(encounter_id="new1")
    write_recent_features(steps.cohort.output, 30, tmp_path / "features.parquet")
    recent = pl.read_parquet(tmp_path / "features.parquet").filter(encounter_id="new1")
    assert recent["hospital_score"].to_list() == whole["hospital_score"].to_list() == [2]

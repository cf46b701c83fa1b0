"""A stay that awaits its codes has the very features that the model of uncoded stays learns from."""

import polars as pl
import pytest

from readmit_dag.cohorts.coding import find_uncoded
from tests.features.test_mornings_time_travel import every_morning
from tests.features.time_travel import features_for
from tests.support import as_csv, build, graph_of, write_project

pytestmark = pytest.mark.slow

# Ann's December stay is coded. Bea is her twin, whose codes have not come. Cy and Di are new.
ENCOUNTERS = """
    encounter_id  patient_id  kind       started_at        ended_at          disposition
    ann1          ann         inpatient  2024-06-01 08:00  2024-06-04 10:00  home
    ann2          ann         inpatient  2024-12-15 08:00  2024-12-20 10:00  home
    bea1          bea         inpatient  2024-06-01 08:00  2024-06-04 10:00  home
    bea2          bea         inpatient  2024-12-15 08:00  2024-12-20 10:00  home
    cy1           cy          inpatient  2024-12-15 08:00  2024-12-20 10:00  home
    di1           di          inpatient  2024-12-15 08:00  2024-12-20 10:00  home
"""
FINAL = [("ann1", "I50.9"), ("bea1", "I50.9"), ("ann2", "N18.4"), ("cy1", "I50.9"), ("di1", "J18.9")]
WORKING = [("ann2", "R06.0"), ("bea2", "R06.0"), ("di1", "I50.9")]
# How a source times the final codes of June's stays and December's, and whether it has working diagnoses.
SOURCES = {
    "untimed": ("", "", True),
    "when coded": ("2024-06-08 11:00", "2024-12-24 11:00", True),
    "on the day of discharge": ("2024-06-04", "2024-12-20", True),
    "backdated": ("2024-06-01 09:00", "2024-12-15 09:00", False),
}
STUDY = 'extends = "heart_failure_windows"\ncohort.first_only = false'


@pytest.fixture(scope="module", params=SOURCES)
def source(request, tmp_path_factory):
    june, december, has_working = SOURCES[request.param]
    rows = [(stay, code, 1, june if stay in ("ann1", "bea1") else december) for stay, code in FINAL]
    rows += [(stay, code, "", "2024-12-15 09:00") for stay, code in WORKING if has_working]
    diagnoses = "".join(f"{stay[:-1]},{stay},icd10,{code},{rank},{at}\n" for stay, code, rank, at in rows)
    procedures = """
        patient_id  encounter_id  system  code     performed_at
        ann         ann2          icd10   5A1955Z  2024-12-16
        ann         -             icd10   0DTJ4ZZ  2024-12-17
        ann         ann2          local   dialysis  -
        ann         ann2          local   echo     2024-12-16 10:00
        bea         bea2          local   echo     2024-12-16 10:00
    """
    folder = write_project(
        tmp_path_factory.mktemp("late"),
        studies={"own": STUDY},
        patients="patient_id,birth_date\n"
        + "".join(f"{name},1950-01-01\n" for name in ("ann", "bea", "cy", "di")),
        encounters=as_csv(ENCOUNTERS),
        diagnoses=f"patient_id,encounter_id,system,code,rank,recorded_at\n{diagnoses}",
        procedures=as_csv(procedures),
    )
    graph = graph_of(folder)
    return graph, build(graph.studies["own"].uncoded.cohort).output, has_working


def test_only_the_stay_without_final_codes_is_uncoded(source):
    _, cohort, _ = source
    with cohort.connect() as database:
        find_uncoded(database, cohort.study)
        assert database.rows("SELECT encounter_id FROM uncoded") == [{"encounter_id": "bea2"}]


def test_it_learns_from_the_stays_that_would_have_been_listed_before_coding(source):
    _, cohort, has_working = source
    assert set(pl.read_parquet(cohort.file)["encounter_id"]) == {"ann2", "bea2", *["di1"] * has_working}


def test_a_coded_stay_is_learned_from_as_it_was_before_its_codes_came(source):
    graph, cohort, has_working = source
    points = pl.read_parquet(cohort.folder / "prediction_points.parquet")
    features = features_for(graph, "own", points, "uncoded")
    coded, uncoded = (features.filter(encounter_id=stay).drop("encounter_id") for stay in ("ann2", "bea2"))
    assert coded["checkpoint_days"].to_list() == [0, 3, 7]
    assert coded.to_dicts() == uncoded.to_dicts()
    assert coded["diagnosis_codes"][0].to_list() == ["icd10:I50", *["icd10:R06"] * has_working]
    assert coded["procedure_codes"][0].to_list() == ["local:ECHO"]


def test_no_morning_sees_its_stays_billed_codes(source):
    graph, _, has_working = source
    mornings = every_morning(graph, "readmission_30d").filter(first_record_id="ann2", day=5)
    (features,) = features_for(graph, "readmission_30d", mornings, "mornings").to_dicts()
    assert features["diagnosis_codes"] == ["icd10:I50", *["icd10:R06"] * has_working]
    assert features["procedure_codes"] == ["local:ECHO"]

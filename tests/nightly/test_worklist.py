"""Who is on the worklist. Invented patients are added to a simulated hospital that has a model."""

import csv
import shutil

import polars as pl
import pytest

from readmit_dag.storage.releases import release_summary
from tests.support import as_csv, readmit, warehouse, write_files

pytestmark = pytest.mark.slow

# The extract ends with 31 December 2024. Each stay with heart failure is called after its patient.
ENCOUNTERS = """
    encounter_id  patient_id  kind         started_at        ended_at          disposition  planned  diagnosis
    open          open        inpatient    2024-12-15 08:00  2024-12-20 10:00  home         -        I50.9
    last_day      last_day    inpatient    2024-11-28 08:00  2024-12-02 10:00  home         -        I50.9
    closed        closed      inpatient    2024-11-28 08:00  2024-12-01 10:00  home         -        I50.9
    returned      returned    inpatient    2024-12-10 08:00  2024-12-12 10:00  home         -        I50.9
    returned_2    returned    inpatient    2024-12-20 08:00  2024-12-22 10:00  home         -        J18.9
    twice_1       twice       inpatient    2024-12-05 08:00  2024-12-07 10:00  home         -        I50.9
    twice         twice       inpatient    2024-12-20 08:00  2024-12-22 10:00  home         true     I50.9
    dead          dead        inpatient    2024-12-15 08:00  2024-12-20 10:00  home         -        I50.9
    hospice       hospice     inpatient    2024-12-15 08:00  2024-12-20 10:00  hospice      -        I50.9
    back          back        inpatient    2024-12-15 08:00  2024-12-20 10:00  home         -        I50.9
    back_2        back        observation  2024-12-31 08:00  -                 -            -        -
    unclosed_1    unclosed    inpatient    2023-03-01 08:00  -                 -            -        -
    unclosed      unclosed    inpatient    2024-12-15 08:00  2024-12-20 10:00  home         -        I50.9
    stale         stale       inpatient    2024-12-15 08:00  2024-12-20 10:00  home         -        I50.9
    stale_2       stale       emergency    2024-12-22 08:00  -                 -            -        -
    expected      expected    inpatient    2024-12-15 08:00  2024-12-20 10:00  home         -        I50.9
    expected_2    expected    inpatient    2024-12-30 08:00  2999-01-05 10:00  -            -        -
    uncoded_1     uncoded     outpatient   2024-06-01 08:00  2024-06-01 09:00  home         -        I50.9
    uncoded       uncoded     inpatient    2024-12-25 08:00  2024-12-29 10:00  home         -        -
    unknown       unknown     inpatient    2024-12-25 08:00  2024-12-29 10:00  home         -        -
    moved         moved       inpatient    2024-12-15 08:00  2024-12-17 10:00  transferred  -        I50.9
    moved_2       moved       inpatient    2024-12-17 14:00  2024-12-20 10:00  home         -        I50.9
    other_1       other       outpatient   2024-06-01 08:00  2024-06-01 09:00  home         -        I50.9
    other         other       inpatient    2024-12-25 08:00  2024-12-29 10:00  home         -        J18.9
"""
FORMULA = '=HYPERLINK("x")<b>'


@pytest.fixture(scope="module")
def project(finished_project, tmp_path_factory):
    folder = shutil.copytree(finished_project, tmp_path_factory.mktemp("worklist") / "copy", symlinks=True)
    extract, rows = folder / "extract", pl.read_csv(as_csv(ENCOUNTERS).encode(), infer_schema=False)
    site = pl.when(pl.col("encounter_id") == "moved_2").then(pl.lit("far")).otherwise(pl.lit("near"))
    rows.drop("diagnosis").with_columns(site=site).write_csv(extract / "encounters_2.csv")
    coded = rows.drop_nulls("diagnosis").select("patient_id", "encounter_id", code="diagnosis")
    coded.write_csv(extract / "diagnoses_2.csv")
    death = pl.when(pl.col("patient_id") == "dead").then(pl.lit("2024-12-28"))
    added = rows.select(pl.col("patient_id").unique()).with_columns(
        birth_date=pl.lit("1940-01-01"), death_at=death
    )
    patients = pl.concat([pl.read_csv(extract / "patients.csv", infer_schema=False), added], how="diagonal")
    patients.with_columns(
        pl.lit(FORMULA).alias("Home Phone"), site=pl.lit("own"), contact=pl.lit("son")
    ).write_csv(extract / "patients.csv")
    with (folder / "readmit.toml").open("a") as settings:
        settings.write('[worklist]\ncontact_columns = ["Home Phone", "site", "contact"]\n')
    readmit("run", folder)
    return folder


def test_each_patient_with_an_open_window_and_no_event_is_listed_once(project):
    listed = (
        "SELECT encounter_id, days_left, is_provisional FROM results.worklist WHERE patient_id NOT LIKE 'P%'"
    )
    assert sorted(warehouse(project, listed)) == [
        ("last_day", 1.0, False),
        ("moved", 19.0, False),
        ("open", 19.0, False),
        ("stale", 19.0, False),
        ("twice", 21.0, False),
        ("unclosed", 19.0, False),
        ("uncoded", 28.0, True),
    ]


def test_after_a_transfer_the_site_is_the_one_that_the_patient_left_from(project):
    left = """SELECT encounter_id, discharge_encounter_id, site
              FROM results.worklist WHERE patient_id IN ('moved', 'open')"""
    assert sorted(warehouse(project, left)) == [("moved", "moved_2", "far"), ("open", "open", "near")]
    assert "moved, left from moved_2" in (project / "output/current/worklist/index.html").read_text()


def test_the_risk_is_that_of_what_is_left_of_the_window_and_the_flag_that_of_discharge(project):
    left = dict(warehouse(project, "SELECT encounter_id, risk / risk_at_discharge FROM results.worklist"))
    assert 0 < left["last_day"] < 0.1 < left["open"] < left["uncoded"] < 1
    flags = """SELECT DISTINCT worklist.is_flagged = predictions.is_flagged
               FROM results.worklist JOIN results.predictions USING (study, encounter_id)
               WHERE NOT is_provisional"""
    assert warehouse(project, flags) == [(True,)]
    out_of_fold = "SELECT avg(is_flagged::INT) FROM results.predictions WHERE is_chosen AND split = 'cv'"
    assert warehouse(project, out_of_fold) == [(pytest.approx(0.1, abs=0.01),)]


def test_an_uncoded_stay_that_nothing_places_is_counted(project, finished_project):
    def unplaced(folder):
        return release_summary(folder / "output/current")["_units"]["stays"]["worklist"]["unplaced"]

    assert unplaced(project) == unplaced(finished_project) + 1
    assert (
        f"are not listed: {unplaced(project)}."
        in (project / "output/current/worklist/index.html").read_text()
    )


@pytest.mark.scenario
def test_without_as_of_a_discharge_after_the_last_arrival_has_not_happened(project, tmp_path):
    copy = shutil.copytree(project, tmp_path / "copy", symlinks=True)
    settings = (copy / "readmit.toml").read_text()
    later = (copy / "extract/encounters_2.csv").read_text().replace("2024-12-29 10:00", "2025-01-02 10:00")
    write_files(
        copy,
        {"readmit.toml": settings.replace("as_of = 2024-12-31\n", ""), "extract/encounters_2.csv": later},
    )
    readmit("run", copy)
    listed = dict(warehouse(copy, "SELECT encounter_id, discharged_at <= scored_at FROM results.worklist"))
    assert "open" in listed
    assert "uncoded" not in listed
    assert all(listed.values())


def test_a_provisional_stay_is_in_no_cohort(project):
    assert warehouse(project, "FROM cohorts.stays WHERE encounter_id = 'uncoded'") == []


def test_those_who_cannot_be_called_are_counted(project, finished_project):
    def left_out(folder):
        return release_summary(folder / "output/current")["_units"]["stays"]["worklist"]["left_out"]

    before, after = left_out(finished_project), left_out(project)
    added = {why: count - before.get(why, 0) for why, count in after.items()}
    assert added == {
        "died": 1,
        "in hospital now": 1,
        "went to hospice": 1,
        "with a later encounter that was rejected": 1,
    }
    assert f"{after['died']} died" in (project / "output/current/worklist/index.html").read_text()


def test_it_is_ranked_by_the_models_risk_with_reasons_that_quote_values(project):
    rows = warehouse(project, "SELECT rank, risk, reasons FROM results.worklist ORDER BY rank")
    assert [rank for rank, _, _ in rows] == list(range(1, len(rows) + 1))
    assert [risk for _, risk, _ in rows] == sorted((risk for _, risk, _ in rows), reverse=True)
    assert any(character.isdigit() for character in rows[0][2])
    assert "_" not in rows[0][2]
    gaps = """SELECT abs(risk_at_discharge - predictions.risk)
              FROM results.worklist JOIN results.predictions USING (study, encounter_id)
               WHERE NOT is_provisional"""
    assert max(warehouse(project, gaps)) < (1e-6,)


def test_contact_details_stay_text_and_go_to_the_worklist_alone(project):
    current = project / "output/current"
    with (current / "worklist/worklist.csv").open(encoding="utf-8-sig") as file:
        assert {(row["Home Phone"], row["contact site"], row["contact"]) for row in csv.DictReader(file)} == {
            (f"'{FORMULA}", "own", "son")
        }
    page = (current / "worklist/index.html").read_text()
    assert "HYPERLINK" in page
    assert "<b>" not in page
    assert "HYPERLINK" not in str(warehouse(project, "SELECT to_json(patients) FROM staged.patients"))
    elsewhere = [*(current / "reports").iterdir(), *(project / "output/dagster").rglob("*.db")]
    assert not any(b"HYPERLINK" in path.read_bytes() for path in elsewhere)
    assert all(
        "contact" not in pl.read_parquet_schema(path)
        for path in project.glob("output/state/scores/*/*/*.parquet")
    )


def test_every_score_is_kept_with_its_model_and_extract(project):
    nights = warehouse(
        project, 'SELECT count(*), count(DISTINCT model_id) FROM results.scores GROUP BY "extract" ORDER BY 1'
    )
    ((listed,),) = warehouse(project, "SELECT count(*) FROM results.worklist")
    # The second model is that of the uncoded stays.
    assert nights == [(listed - 7, 2), (listed, 2)]

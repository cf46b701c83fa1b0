"""The morning's list of inpatients, turned on by the very lines of docs/nightly.md."""

import csv
import io
import re
import shutil
from datetime import date, timedelta

import polars as pl
import pytest

import readmit_dag
from readmit_dag.errors import SettingsError
from readmit_dag.nightly.inpatients import write_inpatients
from readmit_dag.registry.state import Registry
from readmit_dag.scoring.scorer import Scorer
from readmit_dag.settings.project import load_project
from readmit_dag.storage.releases import INPATIENTS_FILE
from tests.cohorts.reading import extract_of
from tests.serving.servers import client_of
from tests.support import ROOT, build, graph_of, readmit, warehouse, write_files, write_project

NAME = "heart_failure_30d"
STUDY = re.search(rf"# studies/{NAME}\.toml\n(.*?)```", (ROOT / "docs/nightly.md").read_text(), re.DOTALL)[1]
QUICKER = 'recipe = "yardsticks"\n'
MORNING = date(2024, 12, 11)
# The extract ends at 06:00 on 31 December 2024. A visit in 2023 or 2024 with I50.9 makes heart failure known.
STAYS = """
    id         kind        started_at        ended_at          disposition      unit  codes  died
    here1      outpatient  2024-06-01 08:00  2024-06-01 09:00  -                -     I50.9  -
    here2      inpatient   2024-12-28 20:00  -                 -                4W    -      -
    dated1     outpatient  2024-06-01 08:00  2024-06-01 09:00  -                -     I50.9  -
    dated2     inpatient   2024-12-30        -                 -                4W    -      -
    today1     outpatient  2024-06-01 08:00  2024-06-01 09:00  -                -     I50.9  -
    today2     inpatient   2024-12-31        -                 -                4W    -      -
    new1       outpatient  2024-06-01 08:00  2024-06-01 09:00  -                -     I50.9  -
    new2       inpatient   2024-12-31 03:00  -                 -                4W    -      -
    moved1     inpatient   2024-12-24 08:00  2024-12-27 10:00  transferred      4W    I50.9  -
    moved2     inpatient   2024-12-27 12:00  2024-12-31 01:00  transferred      5E    -      -
    moved3     inpatient   2024-12-31 02:00  -                 -                ICU   -      -
    billed1    inpatient   2024-11-20 08:00  2024-11-30 23:00  still_a_patient  4W    I50.9  -
    billed2    inpatient   2024-11-30 23:00  2024-12-15 23:00  still_a_patient  5E    -      -
    later1     inpatient   2024-12-28 20:00  2025-01-03 10:00  home             4W    I50.9  -
    expected1  inpatient   2024-12-28 20:00  2999-01-03 10:00  -                4W    I50.9  -
    old1       outpatient  2021-06-01 08:00  2021-06-01 09:00  -                -     I50.9  -
    old2       inpatient   2024-12-28 20:00  -                 -                4W    -      -
    left1      outpatient  2024-06-01 08:00  2024-06-01 09:00  -                -     I50.9  -
    left2      inpatient   2024-12-28 20:00  2024-12-31 04:00  home             4W    -      -
    dead1      outpatient  2024-06-01 08:00  2024-06-01 09:00  -                -     I50.9  2024-12-31 02:00
    dead2      inpatient   2024-12-28 20:00  -                 -                4W    -      -
    ghost1     outpatient  2024-06-01 08:00  2024-06-01 09:00  -                -     I50.9  -
    ghost2     inpatient   2024-09-01 20:00  -                 -                4W    -      -
    back1      inpatient   2024-12-01 20:00  -                 -                4W    -      -
    back2      emergency   2024-12-20 08:00  2024-12-20 12:00  home             -     I50.9  -
    again1     outpatient  2024-06-01 08:00  2024-06-01 09:00  -                -     I50.9  -
    again2     inpatient   2024-12-01 20:00  -                 -                4W    -      -
    again3     inpatient   2024-12-26 20:00  -                 -                5E    -      -
"""


def settings(as_of):
    return (
        f'timezone = "America/New_York"\nas_of = {as_of}\neffort = "quick"\nstudies = ["{NAME}", "other"]\n'
    )


def move_to(folder, as_of):
    write_files(folder, {"readmit.toml": settings(as_of) + 'source.path = "extract"\n'})


def add_inpatients(extract):
    """So small a hospital has few on one morning. These stay from 4 to 9 December until the 15th."""
    ids = pl.DataFrame({"day": range(4, 10)}).with_columns(
        patient_id=pl.format("P900000{}", "day"), encounter_id=pl.format("added{}", "day")
    )
    start = pl.format("2024-12-0{} 08:00", "day")
    labs = ids.join(pl.DataFrame({"on": [10, 11, 13]}), how="cross").with_columns(
        measure=pl.lit("sodium"),
        value=150 - pl.col("on") - pl.col("day"),
        measured_at=pl.format("2024-12-{} 05:00", "on"),
    )
    tables = {
        "patients": ids.select("patient_id", birth_date=pl.format("194{}-01-01", "day")),
        "encounters": ids.with_columns(
            kind=pl.lit("inpatient"), started_at=start, ended_at=pl.lit("2024-12-15 10:00")
        ),
        "diagnoses": ids.with_columns(code=pl.lit("I50.9"), recorded_at=start),
        "measurements": labs.drop("on").with_columns(unit=pl.lit("mmol/L")),
    }
    for name, rows in tables.items():
        rows.drop("day", strict=False).write_csv(extract / f"{name}_1.csv")


@pytest.fixture(scope="module")
def hospital(tmp_path_factory):
    folder = tmp_path_factory.mktemp("mornings") / "hospital"
    readmit("simulate", folder, "--patients", 2500)
    other = 'extends = "ed_revisit_72h"\ncohort.min_age = 119\nfeatures.families = ["demographics"]'
    write_files(folder, {f"studies/{NAME}.toml": STUDY + QUICKER, "studies/other.toml": other})
    add_inpatients(folder / "extract")
    move_to(folder, "2024-12-11T07:00:00")
    readmit("run", folder, "--study", NAME)
    return folder


@pytest.fixture
def copy(hospital, tmp_path):
    return shutil.copytree(hospital, tmp_path / "copy", symlinks=True)


def read_table(folder, name):
    files = folder.glob(f"extract/{name}*.csv")
    return pl.concat([pl.read_csv(file, infer_schema=False) for file in files], how="diagonal")


def served(folder, path):
    return client_of(folder).get(path)


def test_only_a_study_of_stays_can_have_mornings(tmp_path):
    write_project(tmp_path, studies={"visits": 'extends = "ed_revisit_72h"\nmornings = true'})
    with pytest.raises(SettingsError, match=r"visits\.toml.*only a study of inpatient stays"):
        load_project(tmp_path)


def listed_from(hospital, folder, settings, stays):
    graph = graph_of(write_project(folder, settings, studies={NAME: STUDY}, **extract_of(stays)))
    step = graph.studies[NAME].mornings.cohort
    scorer = Scorer.published(load_project(hospital), hospital / "output/current/studies" / NAME, "mornings")
    summary = write_inpatients(build(step.episodes).output, step.study, scorer, folder)
    return pl.read_parquet(folder / INPATIENTS_FILE).sort("encounter_id"), summary


@pytest.mark.scenario
def test_an_extract_of_dates_has_the_whole_of_its_last_day(hospital, tmp_path):
    stays = """
        id    kind       started_at  ended_at    disposition  codes
        ann1  inpatient  2024-12-27  2024-12-28  home         I50.9
        ann2  inpatient  2024-12-31  -           -            -
    """
    listed, _ = listed_from(hospital, tmp_path, 'timezone = "America/New_York"', stays)
    assert listed.select("encounter_id", "stay_day", "morning").rows() == [("ann2", 1, date(2025, 1, 1))]


@pytest.mark.scenario
def test_who_is_listed_and_who_is_counted(hospital, tmp_path):
    zone = 'timezone = "America/New_York"\nas_of = 2024-12-31T06:00:00'
    listed, summary = listed_from(hospital, tmp_path, zone, STAYS)
    assert listed.select("encounter_id", "current_encounter_id", "stay_day", "unit").rows() == [
        ("again3", "again3", 5, "5E"),
        ("billed1", "billed2", 41, "5E"),
        ("dated2", "dated2", 1, "4W"),
        ("here2", "here2", 3, "4W"),
        ("moved1", "moved3", 7, "ICU"),
        ("new2", "new2", 0, "4W"),
    ]
    assert summary["left_out"] == {
        "admitted today at an unknown hour": 1,
        "died, though the record is open": 1,
        "with a record that was never closed": 3,
        "with a record that was rejected": 1,
    }


@pytest.mark.scenario
def test_every_form_of_the_list_is_the_same(hospital):
    rows = readmit_dag.open_project(hospital).inpatients()
    assert rows.height >= 5
    assert rows["rank"].to_list() == list(range(1, rows.height + 1))
    assert rows["risk"].is_sorted(descending=True)
    assert rows["reasons"].str.contains(r"\d").any()
    patients, folder = rows["patient_id"].to_list(), hospital / "output/current/worklist"
    for text in (
        (folder / "inpatients.csv").read_bytes(),
        served(hospital, "/worklist/inpatients.csv").content,
    ):
        assert [
            row["patient_id"] for row in csv.DictReader(io.StringIO(text.decode("utf-8-sig")))
        ] == patients
    for page in (
        (folder / "inpatients.html").read_text(),
        served(hospital, "/worklist/inpatients.html").text,
    ):
        assert re.findall(r">(P\d+)", page) == patients
    assert [
        row["patient_id"] for row in served(hospital, f"/api/studies/{NAME}/inpatients").json()
    ] == patients
    longest = rows.sort("stay_day").row(-1, named=True)
    page = served(hospital, f"/worklist/patient?id={longest['patient_id']}").text
    day_before = readmit_dag.open_project(hospital).inpatients_on(
        NAME, longest["morning"] - timedelta(days=1)
    )
    risk = day_before.filter(patient_id=longest["patient_id"])["risk"].item()
    assert f"<b>{risk:.0%}</b> <span>Day {longest['stay_day'] - 1}</span>" in page
    form = served(hospital, re.search(r'"\.\.(/form/[^"]+)"', page)[1]).text
    assert f'id="risk">{longest["risk"]:.1%}<' in form
    assert served(hospital, "/api/studies/other/inpatients").status_code == 404
    report = (hospital / f"output/current/reports/{NAME}.html").read_text()
    assert all(words in report for words in ("By day of stay", "Day 3", "At discharge, without its codes"))


@pytest.mark.scenario
def test_companions_share_the_split_and_have_pins_of_their_own(copy):
    def sides(name):
        rows = Registry(copy / "output", name).in_service().training_set.file
        return pl.read_parquet(rows, columns=["patient_id", "split"]).unique()

    together = pl.concat(map(sides, [NAME, f"{NAME}-mornings", f"{NAME}-uncoded"]))
    assert together["patient_id"].is_duplicated().sum() > 300
    assert together.unique()["patient_id"].is_unique().all()
    assert f"but {NAME}-uncoded is not" in " ".join(
        readmit("models", copy, "--study", NAME, "--pin", 1).split()
    )
    readmit("models", copy, "--study", NAME, "--unpin")
    assert "pinned" in readmit("models", copy, "--study", f"{NAME}-mornings", "--pin", 1)
    assert not Registry(copy / "output", NAME).service().is_pinned

    text = (copy / "readmit.toml").read_text().replace(NAME, "renamed")
    write_files(copy, {"readmit.toml": text, "studies/renamed.toml": STUDY + QUICKER})
    readmit("models", copy, "--study", "renamed", "--renamed-from", NAME)
    assert Registry(copy / "output", "renamed-mornings").service().is_pinned


@pytest.mark.scenario
def test_a_provisional_stay_is_scored_by_the_model_of_uncoded_stays(hospital):
    project, graph = readmit_dag.open_project(hospital), graph_of(hospital)
    folder = hospital / "output/current/studies" / NAME
    learned = pl.read_parquet(graph.studies[NAME].uncoded.features.output.file)
    listed = project.worklist().filter("is_provisional")
    rows = listed.select("encounter_id").join(learned, "encounter_id", maintain_order="left")
    scorer = Scorer.published(graph.run.project, folder, "uncoded")
    assert set(listed["model_id"]) == {scorer.model_id} != {project.model(NAME).model_id}
    assert listed["risk_at_discharge"].to_list() == pytest.approx(list(scorer.risks(rows)))


@pytest.mark.scenario
def test_a_morning_is_the_same_when_rebuilt_three_weeks_later(copy):
    live = readmit_dag.open_project(copy).inpatients()
    move_to(copy, "2024-12-31")
    later = readmit_dag.open_project(copy).inpatients_on(NAME, MORNING)
    columns = ["encounter_id", "stay_day", "risk", "reasons"]
    again = live.select("encounter_id").join(later, "encounter_id", maintain_order="left")
    assert again.select(columns).rows() == [pytest.approx(row) for row in live.select(columns).rows()]


@pytest.mark.scenario
def test_an_old_list_loses_those_who_have_since_died_left_or_been_deleted(copy):
    before = readmit_dag.open_project(copy).inpatients()
    died, left, deleted, *others = before["patient_id"]
    patients = read_table(copy, "patients").unique("patient_id")
    patients.filter(pl.col("patient_id").is_in([died, deleted])).with_columns(
        death_at=pl.when(patient_id=died).then(pl.lit("2024-12-11 06:00")),
        deleted=pl.col("patient_id") == deleted,
    ).write_csv(copy / "extract/patients_2.csv")
    encounters = read_table(copy, "encounters").unique("encounter_id")
    encounters.filter(encounter_id=before["current_encounter_id"][1], patient_id=left).with_columns(
        ended_at=pl.lit("2024-12-11 06:30"), disposition=pl.lit("home")
    ).write_csv(copy / "extract/encounters_2.csv")
    readmit("run", copy, "--study", "other")

    marks = """SELECT patient_id, rank, is_stale, cautions LIKE '%not refreshed%'
               FROM results.inpatients ORDER BY rank"""
    assert warehouse(copy, marks) == [(patient, rank, True, True) for rank, patient in enumerate(others, 1)]
    page = served(copy, "/worklist/inpatients.html").text
    assert "not refreshed" in page
    assert "3 no longer in hospital" in page

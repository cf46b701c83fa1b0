"""Whole runs, as a user makes them."""

import os
import re
import shutil
import stat
import subprocess
import sys

import duckdb
import pytest

from tests.support import readmit, warehouse, write_files

pytestmark = pytest.mark.slow

COLUMNS = {
    "quality.findings": "table_name check_name severity rows",
    "quality.rejected": "table_name file reason",
    "cohorts.stays": "encounter_id patient_id predicted_at label outcome_encounter_id outcome_at split",
    "features.stays": "encounter_id age lace",
    "results.provenance": "study extract as_of model_id built_at status",
    "results.attrition": "study step criterion episodes patients",
    "results.metrics": "study model is_chosen split window_days checkpoint_days subgroup metric "
    "value low high",
    "results.predictions": "study model is_chosen encounter_id patient_id window_days split label risk",
}


def outputs(project):
    folders = [project / "output" / name for name in ("store", "state", "releases")]
    files = (path for folder in folders for path in folder.rglob("*") if path.is_file())
    return {path: path.stat().st_mtime_ns for path in files if path.parent.name != "file_digests"}


def release(project):
    return (project / "output/current").resolve()


def statuses(project):
    return dict(warehouse(project, "SELECT study, status FROM results.provenance"))


def keep_lines(path, count):
    path.write_text("".join(path.read_text().splitlines(keepends=True)[:count]))


def test_a_run_publishes_the_promised_tables_and_pages(finished_project, tmp_path):
    alone = shutil.copy(release(finished_project) / "warehouse.duckdb", tmp_path)
    with duckdb.connect(alone, read_only=True) as connection:
        for table, columns in COLUMNS.items():
            assert set(columns.split()) <= set(connection.table(table).columns)
            assert connection.table(table).limit(1).fetchall()
    assert statuses(finished_project) == {"stays": "ok", "rare": "too_few_events"}
    reports = release(finished_project) / "reports"
    assert "Too few events" in (reports / "rare.html").read_text()
    assert all("Simulated data" in (reports / page).read_text() for page in ("index.html", "stays.html"))
    assert "were not read: contacts, facts, census." in (reports / "data-quality.html").read_text()
    assert stat.S_IMODE((finished_project / "output").stat().st_mode) == 0o700


def test_every_row_of_a_cohort_gets_one_risk(finished_project):
    assert warehouse(
        finished_project,
        """SELECT count(*) = (SELECT count(*) FROM cohorts.stays), count(*) = count(DISTINCT encounter_id),
                  count(*) > count(label)
           FROM results.predictions WHERE study = 'stays' AND is_chosen""",
    ) == [(True, True, True)]


def test_a_second_run_recomputes_nothing(finished_project):
    before, published = outputs(finished_project), release(finished_project)
    printed = readmit("run", finished_project)
    assert outputs(finished_project) == before
    assert release(finished_project) == published
    assert "nothing was recomputed" in printed
    assert re.search(r"stays +[\d,]+ +\d+ +(Logistic regression|XGBoost|LACE[\w ]*?) +0\.\d{3}", printed)
    assert "output/current/reports/index.html" in printed


@pytest.mark.parametrize(
    ("table", "lines", "complaint"),
    [("encounters", 1, "no row was staged"), ("measurements", 500, "the table is much smaller")],
)
def test_a_failed_check_publishes_nothing(project, table, lines, complaint):
    published = release(project)
    files = {path: path.read_bytes() for path in published.rglob("*") if path.is_file()}
    keep_lines(project / f"extract/{table}.csv", lines)
    printed = readmit("run", project, status=1)
    assert f"{table}.csv: {complaint}" in printed
    assert "Nothing was published" in printed
    assert release(project) == published
    assert all(path.read_bytes() == content for path, content in files.items())


def test_a_failed_study_keeps_its_last_unit_and_holds_back_no_other(project):
    last = warehouse(project, "SELECT count(*), sum(label) FROM cohorts.stays")
    write_files(
        project,
        {
            "studies/stays.toml": """
                extends = "heart_failure_30d"
                outcome.days = 7
                feature_sets.few = ["agee"]
                candidates.small = { model = "logistic", features = "few" }
                recipe = "yardsticks"
                cohort.diagnoses = { icd10 = ["A00-Z99"] }
            """,
            "studies/rare.toml": 'extends = "heart_failure_30d"\n[cohort]\nmin_age = 95\n',
        },
    )
    printed = readmit("run", project, status=1)
    assert 'no feature "agee". Did you mean "age"?' in printed
    assert statuses(project) == {"stays": "failed", "rare": "too_few_events"}
    assert warehouse(project, "SELECT count(*), sum(label) FROM cohorts.stays") == last
    assert ("Age 95 or over",) in warehouse(project, "SELECT criterion FROM results.attrition")
    assert (release(project) / "reports/stays.html").exists()
    assert "Failed in the last run" in (release(project) / "reports/index.html").read_text()


@pytest.mark.scenario
def test_a_study_that_was_not_selected_keeps_its_unit_marked_with_its_extract(project):
    write_files(project, {"extract/patients_2.csv": "patient_id,birth_date\nnew,1950-01-01\n"})
    readmit("run", project, "--study", "rare")
    assert statuses(project) == {"stays": "kept", "rare": "too_few_events"}
    assert warehouse(project, 'SELECT count(DISTINCT "extract") FROM results.provenance') == [(2,)]
    assert warehouse(project, "SELECT count(*) > 0 FROM results.metrics WHERE study = 'stays'") == [(True,)]


def test_until_and_check_publish_only_a_preview(project):
    published = release(project)
    write_files(project, {"studies/stays.toml": 'extends = "heart_failure_30d"\noutcome.days = 7\n'})
    readmit("run", project, "--until", "cohorts")
    events = "SELECT sum(label) FROM cohorts.stays"
    assert warehouse(project, events, "preview") < warehouse(project, events)
    assert "Rejected" in readmit("check", project)
    assert warehouse(project, "SELECT count(*) FROM staged.patients", "preview") == [(2500,)]
    assert release(project) == published


def test_a_file_that_changes_but_keeps_its_size_and_time_is_read_again(project):
    path = project / "extract/patients.csv"
    readmit("check", project)
    before = path.stat()
    path.write_text(path.read_text().replace(",M,", ",F,"))
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    readmit("check", project)
    assert warehouse(project, "SELECT count(*) FROM staged.patients WHERE sex = 'male'", "preview") == [(0,)]


def test_a_second_run_stops_plainly_and_a_reader_is_never_disturbed(project):
    hold = "import filelock, sys; lock = filelock.FileLock(sys.argv[1]); lock.acquire(); print(); input()"
    command = [sys.executable, "-u", "-c", hold, project / "output/run.lock"]
    with duckdb.connect(release(project) / "warehouse.duckdb", read_only=True) as reader:
        with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as other_run:
            other_run.stdout.readline()
            assert "Another run is using this project" in readmit("run", project, status=1)
            other_run.communicate(b"\n")
        published = release(project)
        readmit("run", project)
        assert release(project) != published
        assert reader.sql("SELECT count(*) FROM staged.patients").fetchall() == [(2500,)]


def test_explain_tells_the_label_the_risk_and_the_criterion(finished_project):
    ((index, outcome),) = warehouse(
        finished_project,
        "SELECT encounter_id, outcome_encounter_id FROM cohorts.stays WHERE label = 1 LIMIT 1",
    )
    printed = readmit("explain", index, finished_project)
    assert re.search(rf"stays\n  in; label 1: encounter {outcome} began at .*; risk [\d.]+%", printed)
    assert 'rare\n  out: it does not meet "Age 119 or over"' in printed
    assert "no encounter with that id" in readmit("explain", "' OR true --", finished_project, status=1)


def test_wrong_usage_exits_with_2(finished_project, tmp_path):
    assert 'Did you mean "stays"?' in readmit("run", finished_project, "--study", "stay", status=2)
    assert "no readmit.toml" in readmit("run", tmp_path, status=2)
    assert "nothing is overwritten" in readmit("simulate", finished_project, "--patients", 5, status=2)


def test_help_loads_no_heavy_library():
    script = "import sys, readmit_dag.cli.main; print(*{name.partition('.')[0] for name in sys.modules})"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert not {"dagster", "duckdb", "numpy", "polars", "pydantic"}.intersection(loaded)

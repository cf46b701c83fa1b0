"""Changes that are meant, the clock, and a project's own suites, through the command line."""

import gzip
import json
import os
import shutil
import subprocess
import sys
from datetime import UTC, date, datetime, timedelta

import pytest

from tests.support import build, graph_of, readmit, warehouse, write_files, write_project

pytestmark = pytest.mark.slow
SETTINGS = 'studies = ["heart_failure_30d"]\n'
AS_OF = "as_of = 2024-06-30\n"
PATIENTS = "patient_id,birth_date,death_at\n" + "".join(
    f"p{number},1950-01-01,{'2024-06-29' if number < 5 else ''}\n" for number in range(200)
)
HEADER = "encounter_id,patient_id,kind,started_at,ended_at,disposition,site\n"


def visits(last=date(2024, 6, 28), days=100, site="north"):
    """Twelve a day."""
    return HEADER + "".join(
        f"{site}{day}-{hour},p{(age * 12 + hour) % 200},emergency,"
        f"{day} {hour:02}:10,{day} {hour:02}:50,home,{site}\n"
        for age in range(days)
        for day in [last - timedelta(age)]
        for hour in range(12)
    )


@pytest.fixture(scope="module")
def released(tmp_path_factory):
    folder = write_project(
        tmp_path_factory.mktemp("small"), SETTINGS + AS_OF, patients=PATIENTS, encounters=visits()
    )
    readmit("run", folder)
    return folder


@pytest.fixture
def project(released, tmp_path):
    return shutil.copytree(released, tmp_path / "project", symlinks=True)


def nights_kept(project):
    return sorted((project / "output/state/feeds").iterdir())


def change_settings(project, old, new):
    write_files(project, {"readmit.toml": (project / "readmit.toml").read_text().replace(old, new)})


@pytest.mark.scenario
def test_accept_takes_a_change_once_and_for_all_but_not_in_a_preview(project):
    write_project(
        project, SETTINGS + AS_OF, patients=PATIENTS.replace("death_at", "died"), encounters=visits(days=40)
    )
    assert "`readmit run --accept`" in readmit("check", project, status=1)
    readmit("run", project, "--accept", "--until", "cohorts")
    assert len(nights_kept(project)) == 1
    assert "Accepted: In patients, death_at is empty" in readmit("run", project, "--accept")
    write_files(project, {"extract/encounters.csv": visits(date(2024, 6, 29), 41)})
    readmit("run", project)
    assert warehouse(project, "SELECT count(*) FROM staged.encounters") == [(41 * 12,)]


@pytest.mark.scenario
def test_moving_as_of_back_and_forth_or_reading_other_tables_stops_nothing(project):
    measurements = "patient_id,measure,value,measured_at\np9,sodium,140,2024-05-01 10:00\n"
    write_files(project, {"extract/measurements.csv": measurements})
    change_settings(project, "2024-06-30", "2024-05-15")
    assert "feeds" not in readmit("run", project)
    change_settings(project, "2024-05-15", "2024-06-30")
    change_settings(project, "heart_failure_30d", "triage_admission")
    assert "feeds" not in readmit("run", project)


@pytest.mark.scenario
def test_max_shrink_still_lets_a_table_shrink(project):
    write_project(
        project, SETTINGS + AS_OF + "checks.max_shrink = 1", patients=PATIENTS, encounters=visits(days=40)
    )
    readmit("run", project)


def test_a_release_without_a_profile_is_followed_and_still_shows_an_emptied_column(project):
    # It has no model and no score, so nothing is lost with its state.
    shutil.rmtree(project / "output/state")
    write_files(project, {"extract/patients.csv": PATIENTS.replace("death_at", "died")})
    assert "death_at is empty, and was filled" in readmit("run", project, status=1)
    write_files(project, {"extract/patients.csv": PATIENTS})
    readmit("run", project)
    assert len(nights_kept(project)) == 1


def test_a_damaged_night_is_named_with_its_remedy(project):
    (night,) = nights_kept(project)
    night.write_bytes(night.read_bytes()[:100])
    assert f"{night} is damaged" in readmit("run", project, status=1)
    night.unlink()
    readmit("run", project)


def test_what_is_kept_names_no_patient_and_no_category_of_fewer_than_11(project):
    """One patient has a hundred visits at a site, as after a shift of columns."""
    shifted = "".join(f"x{n},p77,emergency,2024-06-{1 + n % 28:02} 14:00,,,p77\n" for n in range(100))
    write_files(project, {"extract/encounters.csv": visits() + shifted})
    printed = readmit("run", project)
    kept = gzip.decompress(nights_kept(project)[-1].read_bytes()).decode()
    assert "north" in kept
    assert "p77" not in kept + printed


def test_a_source_folder_that_cannot_be_read_stops_the_run(project):
    write_files(project, {"extract/diagnoses/1.csv": "patient_id,code,recorded_at\np9,I50.9,2024-05-01\n"})
    (project / "extract/diagnoses").chmod(0)
    command = [sys.executable, "-c", "from readmit_dag.cli.main import app; app()", "run", project]
    if os.geteuid() == 0:
        if not shutil.which("setpriv"):
            pytest.skip("needs setpriv, since root can read any folder")
        command = ["setpriv", "--bounding-set=-dac_override,-dac_read_search", *command]
    run = subprocess.run(command, capture_output=True, text=True)
    (project / "extract/diagnoses").chmod(0o700)
    assert run.returncode == 1
    assert "extract/diagnoses can't be read (Permission denied)" in run.stderr


def test_a_link_to_a_share_that_is_not_mounted_stops_the_run(project):
    (project / "extract/diagnoses.csv").symlink_to(project / "share/diagnoses.csv")
    assert "extract/diagnoses.csv can't be read" in readmit("run", project, status=1)


def test_a_stale_extract_is_told_when_it_starts_and_gets_worse_until_it_is_accepted(project):
    change_settings(project, AS_OF, "")

    def night(day, **options):
        feeds = build(
            graph_of(project, now=datetime(2024, 6, 28, 23, tzinfo=UTC) + timedelta(day), **options).feeds
        )
        return bool(feeds.alerts()), bool(feeds.notices())

    told = [night(day) for day in range(6)]
    assert told == [(False, False)] * 2 + [(True, True), (True, False)] * 2
    assert [night(6, accept=True), night(30)] == [(False, False)] * 2


@pytest.mark.scenario
def test_arrivals_ahead_of_the_clock_warn_but_not_with_as_of(project):
    ahead = visits(datetime.now(UTC).date() + timedelta(3))
    write_project(project, SETTINGS, patients=PATIENTS.replace("2024-06-29", ""), encounters=ahead)
    change_settings(project, SETTINGS, SETTINGS + "checks.max_rejected_share = 0.1\n")
    shutil.rmtree(project / "output")
    assert "Warning from feeds: The extract has arrivals that lie in the future" in readmit("run", project)
    change_settings(project, SETTINGS, f"{SETTINGS}as_of = {datetime.now(UTC).date() - timedelta(1)}\n")
    assert "Warning from feeds" not in readmit("run", project)


def suite(expectation="expect_column_values_to_be_in_set", severity="critical", **kwargs):
    described = {"severity": severity, "description": "Only {south} is ours."}
    return json.dumps({"name": "ours", "expectations": [{"type": expectation, "kwargs": kwargs} | described]})


def test_a_projects_own_suite_stops_or_warns_and_quotes_no_value(project):
    file = "expectations/staged/encounters.json"
    write_files(project, {file: suite(column="site", value_set=["south"])})
    printed = readmit("run", project, status=1)
    assert f"Rows that fail it: 1,200. Only {{south}} is ours. This is expected in {file}." in printed
    assert "north" not in printed
    write_files(project, {file: suite(column="site", value_set=["south"], severity="warning")})
    assert "Warning from staged/encounters: expect_column_values_to_be_in_set" in readmit("run", project)


@pytest.mark.parametrize(
    ("file", "text", "status", "said"),
    [
        ("encounter.json", "{}", 2, 'Did you mean "encounters"?'),
        ("cohort.heart_failure.json", "{}", 2, 'no study "heart_failure"'),
        ("encounters.json", "{", 2, "expectations/encounters.json is not JSON"),
        (
            "encounters.json",
            suite(column="sight", value_set=[]),
            1,
            'no column "sight". Did you mean "site"?',
        ),
        ("encounters.json", suite("expect_much", column="site"), 1, "expectations/encounters.json: "),
        (
            "cohort.heart_failure_30d.json",
            suite("expect_table_row_count_to_be_between", min_value=1),
            1,
            "cohort/heart",
        ),
    ],
)
def test_no_suite_is_passed_over(project, file, text, status, said):
    write_files(project, {f"expectations/{file}": text})
    assert said in readmit("run", project, status=status)

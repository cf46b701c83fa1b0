"""Each bad night, through the command line: what it says, what it leaves, and the list once it is mended."""

import re
import shutil
import sys
from datetime import date, timedelta

import polars as pl
import pytest
from polars import col

from benchmarks.inputs.nights import Nights
from tests.support import readmit, warehouse

pytestmark = pytest.mark.scenario
LAST_GOOD, TONIGHT = date(2024, 12, 10), date(2024, 12, 17)
STUDY = 'extends = "heart_failure_30d"\nrecipe = "yardsticks"\nfeature_sets.rule = []\n'
NOTIFY = [sys.executable, "-c", "import sys; open('notices.txt', 'a').write(sys.stdin.read())"]
NEW = f"encounters_{TONIGHT}.csv"
OLD = f"encounters_{LAST_GOOD}.csv"


def copied(project, folder):
    return shutil.copytree(project, folder / "project", symlinks=True)


def add_recent_deaths(nights):
    """In so small a hospital, chance may give too few to be missed."""
    seen = nights.tables["encounters"].group_by("patient_id").agg(col("arrives").max())
    long_gone = seen.filter(col("arrives") < date(2023, 1, 1))["patient_id"].to_list()

    def with_deaths(patients):
        chosen = patients.filter(col("patient_id").is_in(long_gone), col("death_at").is_null())["patient_id"][
            :4
        ]
        dates = {patient: f"2024-11-{10 + 3 * number}T12:00:00" for number, patient in enumerate(chosen)}
        return patients.with_columns(
            death_at=col("patient_id").replace_strict(dates, default=col("death_at"))
        )

    edit(nights.folder, "patients.csv", with_deaths)


@pytest.fixture(scope="module")
def delivered(tmp_path_factory):
    """A project that has run once, and has since been sent a sound file of a week's rows for each table."""
    settings = f'studies = ["stays"]\nnotify = {NOTIFY!r}\n'
    nights = Nights(tmp_path_factory.mktemp("nights"), 3000, settings, {"stays": STUDY})
    add_recent_deaths(nights)
    nights.deliver(LAST_GOOD)
    readmit("run", nights.folder)
    (nights.folder / "notices.txt").write_text("")
    nights.deliver(TONIGHT)
    return nights.folder


@pytest.fixture
def project(delivered, tmp_path):
    return copied(delivered, tmp_path)


def listed(project):
    return warehouse(
        project, "SELECT rank, encounter_id, risk, is_flagged FROM results.worklist ORDER BY rank"
    )


@pytest.fixture(scope="module")
def sound_list(delivered, tmp_path_factory):
    project = copied(delivered, tmp_path_factory.mktemp("sound"))
    assert "Warning from feeds" not in readmit("run", project)
    assert listed(project)
    return listed(project)


def edit(project, file, change):
    path = project / "extract" / file
    change(pl.read_csv(path, infer_schema=False)).write_csv(path)


def mend(project, delivered):
    shutil.rmtree(project / "extract")
    shutil.copytree(delivered / "extract", project / "extract")


def kept(project):
    state = {path: path.read_bytes() for path in (project / "output/state").rglob("*") if path.is_file()}
    return state, (project / "output/current").resolve()


def notices(project):
    """Since this was last asked."""
    text = (project / "notices.txt").read_text()
    (project / "notices.txt").write_text("")
    return text


def blank(column, where=True):
    return lambda rows: rows.with_columns(pl.when(~(pl.lit(True) & where)).then(column).alias(column))


def rename_deaths(project):
    edit(project, "patients.csv", lambda rows: rows.rename({"death_at": "date_of_death"}))


def blank_recent_deaths(project):
    edit(project, "patients.csv", blank("death_at", col("death_at") >= "2024-10-25"))


def rename_deaths_in_a_nights_file(project):
    (project / f"extract/patients_{TONIGHT}.csv").write_text(
        "patient_id,birth_date,sex,race,ethnicity,marital_status,date_of_death\nnew,1950-01-01,F,,,,\n"
    )


def blank_new_ends(project):
    edit(project, NEW, blank("ended_at"))


def blank_new_dispositions(project):
    edit(project, NEW, blank("disposition"))


def recode_new_stays(project):
    edit(project, NEW, lambda rows: rows.with_columns(col("kind").replace("inpatient", "K7")))


def lose_a_past_week(project):
    edit(project, OLD, lambda rows: rows.filter(~col("started_at").str.contains("^2023-05-0[1-7]")))


def deliver_an_older_extract(project):
    for path in project.glob(f"extract/*_{TONIGHT}.csv"):
        path.unlink()
    edit(project, OLD, lambda rows: rows.filter(col("updated_at") <= str(LAST_GOOD - timedelta(3))))


STOPS = {
    rename_deaths: "In patients, death_at is empty, and was filled in the last release",
    blank_recent_deaths: r"had deaths \(death_at in patients\) from 2024-1",
    rename_deaths_in_a_nights_file: f"patients_{TONIGHT}.csv has no column for death_at",
    blank_new_ends: "since 2024-12-1., ended_at is blank",
    blank_new_dispositions: "since 2024-12-1., disposition is blank",
    recode_new_stays: r"(?s)Many of the .* since 2024-12-.. were rejected.*unreadable kind",
    lose_a_past_week: "had encounters from 2023-05-01 to 2023-05-07 that are now missing",
    deliver_an_older_extract: "older than the last release's. Its encounters end on 2024-12-07",
}


@pytest.mark.parametrize(
    "faults",
    [
        pytest.param(list(STOPS), id="one_after_another"),
        *(pytest.param([fault], id=fault.__name__, marks=pytest.mark.acceptance) for fault in STOPS),
    ],
)
def test_a_bad_night_stops_leaves_nothing_and_once_mended_gives_the_sound_list(
    project, delivered, sound_list, faults
):
    before = kept(project)
    for fault in faults:
        fault(project)
        printed = readmit("run", project, status=1)
        for told in (printed, notices(project)):
            assert re.search(STOPS[fault], told), told
            assert "`readmit run --accept`" in told
        assert "Nothing was published." in printed
        assert kept(project) == before
        mend(project, delivered)
    assert "Warning from feeds" not in readmit("run", project)
    assert listed(project) == sound_list


def silence_a_site(project):
    """Its diagnoses still come, and are rejected for want of their encounters."""
    edit(project, NEW, lambda rows: rows.filter(col("site") != "central"))


def silence_measurements(project):
    (project / f"extract/measurements_{TONIGHT}.csv").unlink()


def recode_new_dispositions(project):
    edit(project, NEW, lambda rows: rows.with_columns(col("disposition").str.replace(".+", "Z9")))


WARNINGS = {
    silence_a_site: 'The extract has no encounters at "central" since 2024-12-1',
    silence_measurements: "The extract has no measurements since 2024-12-1",
    recode_new_dispositions: "new rows look unlike its old ones: disposition is",
}


@pytest.mark.parametrize(
    "faults",
    [[silence_a_site], [silence_measurements, recode_new_dispositions]],
    ids=["site", "table_and_values"],
)
def test_a_doubtful_night_warns_is_told_once_and_once_mended_gives_the_sound_list(
    project, delivered, sound_list, faults
):
    for fault in faults:
        fault(project)
    printed, told = readmit("run", project), notices(project)
    before, on_list = kept(project), (project / "output/current/worklist/worklist.csv").read_text()
    again = readmit("run", project)
    for fault in faults:
        assert all(WARNINGS[fault] in text for text in (printed, told, on_list.replace('""', '"'), again)), (
            told
        )
    assert "Nothing has changed" in again
    assert (notices(project), kept(project)) == ("", before)
    mend(project, delivered)
    assert "Warning from feeds" not in readmit("run", project)
    assert listed(project) == sound_list


def test_a_lost_state_folder_stops_the_run_until_it_is_back_or_the_loss_is_accepted(project, sound_list):
    state, published = project / "output/state", (project / "output/current").resolve()
    backup = state.rename(project / "backup")
    printed = readmit("run", project, status=1)
    assert "state is missing or holds no model" in printed
    assert "`readmit run --accept`" in printed
    assert (state.exists(), (project / "output/current").resolve()) == (False, published)
    backup.rename(state)
    readmit("run", project)
    assert listed(project) == sound_list
    shutil.rmtree(state)
    readmit("run", project, "--accept")
    assert "Nothing has changed" in readmit("run", project)

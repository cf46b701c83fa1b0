"""What stops a run, and what the message then says."""

import gzip
import json

import pytest

from readmit_dag.errors import ReadmitError
from readmit_dag.pipeline.expectations import ExpectationCheck
from readmit_dag.storage.releases import current_link
from readmit_dag.storage.summaries import write_summary
from tests.staging.extracts import ENCOUNTERS, HEADER, PATIENTS, STAY, account, project, stage, stays
from tests.support import readmit

MANY_PATIENTS = PATIENTS + "".join(f"q{number},1950-01-01,F,\n" for number in range(5000))


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({}, r"has no file patients\.csv.*\[source\.patients\]"),
        ({"patients.csv": ""}, r"patients\.csv has no header"),
        ({"patients.csv": "patient_id,sex\np1,F\n"}, r'patients\.csv: there is no column "birth_date"'),
        ({"patients.csv.gz": gzip.compress(MANY_PATIENTS.encode())[:-900]}, r"patients\.csv\.gz.*cut off"),
        ({"patients.csv.gz": gzip.compress(PATIENTS.encode())[:-4]}, r"patients\.csv\.gz.*cut off"),
        ({"patients.parquet": b"PAR1 and no more"}, r"patients\.parquet.*cut off"),
        ({"patients.csv": PATIENTS + 'p3,"1950-01-01,F,\np4,1950-01-01,F,\n'}, "line 4: a quote opens"),
        ({"patients.csv": PATIENTS + "x" * 2_100_000 + ",,,\n"}, "longer than the limit of 2 MB"),
        ({"patients.csv": PATIENTS, "patients_old.csv": PATIENTS}, r"patients_old\.csv may or may not"),
        ({"patients.csv": PATIENTS, "old patients/1.csv": PATIENTS}, r"old patients/1\.csv may or may not"),
        ({"patients.csv": PATIENTS, "backup/patients.csv": PATIENTS}, "from different folders"),
        ({"patients_1.csv": PATIENTS, "patients_2.zip": b"PK"}, r"patients_2\.zip can't be read"),
    ],
)
def test_a_file_that_cannot_be_trusted_stops_the_run(tmp_path, files, message):
    with pytest.raises(ReadmitError, match=message):
        stage(project(tmp_path, files, patients=None), "patients")


def test_nightly_folders_and_named_files_are_no_doubt(tmp_path):
    files = {f"2024-01-0{night}/patients.csv": PATIENTS for night in (1, 2)}
    files |= {"encounters_ed.csv": ENCOUNTERS, "encounters_old.csv": "junk", "patients.csv.md5": "0"}
    folder = project(
        tmp_path, files, '[source.encounters]\nfile = "*_ed.csv"', patients=None, encounters=None
    )
    assert account(stage(folder, "patients")) == (2, 2, 0, 0)
    assert account(stage(folder, "encounters")) == (1, 0, 0, 0)


def unknown_patients(count):
    return stays(count).replace("p1", "p9")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("encounters", "message"),
    [
        (HEADER, "encounters.csv: no row was staged"),
        (HEADER + "e1,p1,inpatient,2024-03-01,,\n", "ended_at is empty in all 1 rows"),
        (ENCOUNTERS + unknown_patients(11), "too many rows were rejected. 11 of 12 rows"),
        (ENCOUNTERS + unknown_patients(10), None),
        (HEADER + stays(539).replace("\ns", "\nt").replace("s0,", "t0,") + unknown_patients(11), None),
    ],
    ids=["no rows", "no ends", "over 2% and 10 rows", "10 rows", "2%"],
)
def test_the_checks_of_a_table(tmp_path, encounters, message):
    failures = stage(project(tmp_path, encounters=encounters), "encounters").failures()
    assert message in "".join(failures) if message else not failures
    assert len(failures) <= 1


def test_a_table_much_smaller_than_in_the_last_release_fails(tmp_path):
    last = current_link(project(tmp_path) / "output")
    last.mkdir(parents=True)
    write_summary(last, {"staged_rows": {"patients": 3}})
    assert "It has 2 rows, and at least 3 were expected" in stage(tmp_path, "patients").failures()[0]


def test_an_expectation_that_crashes_is_a_failure(tmp_path):
    staged = stage(project(tmp_path), "patients")
    staged.check = ExpectationCheck(staged, "staged/row_counts")
    staged.check.suites = json.loads(
        json.dumps(staged.check.suites).replace('"column": "rows"', '"column": "no"')
    )
    assert "crashed, so nothing is proved" in staged.failures()[0]


@pytest.mark.slow
def test_all_problems_are_told_in_one_go_and_nothing_is_published(tmp_path):
    files = {"diagnoses.csv": "patient_id\np1\n", "medications_1.csv": "name\nx\n", "medications_2.csv": ""}
    project(tmp_path, files, encounters=HEADER + STAY + unknown_patients(11))
    printed = readmit("run", tmp_path, status=1)
    for problem in ('column "code"', 'column "patient_id"', "medications_2.csv", "unknown patient (11)"):
        assert problem in printed
    assert not current_link(tmp_path / "output").exists()


def test_source_files_are_never_changed(tmp_path):
    before = project(tmp_path) / "extract" / "patients.csv"
    stamp = before.stat().st_ctime_ns
    stage(tmp_path, "patients")
    assert (before.stat().st_ctime_ns, len(list(before.parent.iterdir()))) == (stamp, 2)

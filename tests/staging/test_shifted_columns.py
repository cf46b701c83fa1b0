"""After a shift of columns, a patient's own values stand where categories should be."""

import pytest

from tests.staging.extracts import HEADER, project
from tests.support import readmit, write_files

pytestmark = pytest.mark.slow

PATIENTS = "patient_id,birth_date\n" + "".join(f"{number},1950-01-01\n" for number in range(700100, 700140))


def shifted_stays():
    """Twelve stays each of three patients, and a kind that twelve patients share."""
    shifts = [
        # Only the later columns have shifted.
        lambda stay: "700101,Marked name",
        # `patient_id` holds the stay's id, which is no patient's, or by chance is one.
        lambda stay: f"stay{stay},Marked address",
        lambda stay: f"{700120 + stay},700103",
        lambda stay: f"{700100 + stay},Day case",
    ]
    cells = [shift(stay) for shift in shifts for stay in range(12)]
    return HEADER + "".join(
        f"e{number},{each},2024-03-01,2024-03-02,home\n" for number, each in enumerate(cells)
    )


def test_only_a_value_of_eleven_known_patients_is_quoted(tmp_path):
    settings = 'studies = ["heart_failure_30d"]\nnotify = "tee notice.txt"'
    folder = project(tmp_path / "run", settings=settings, patients=PATIENTS, encounters=shifted_stays())
    told = [readmit("run", folder, status=1), (folder / "notice.txt").read_text()]
    told.append(readmit("init", tmp_path / "new", "--source", folder / "extract"))
    for text in told:
        assert '"Day case"' in text
        assert "Marked" not in text
        assert "700103" not in text


def test_a_prepared_table_quotes_no_label_of_one_patient(tmp_path):
    rows = [f"p{number},{number},{'yes' if number % 2 else 'no'}\n" for number in range(40)]
    rows += [f"p0,{number},Marked\n" for number in range(12)]
    study = '[table]\npath = "t.csv"\npatient = "who"\nlabel = "back = \'yes\'"\n'
    write_files(
        tmp_path, {"readmit.toml": "", "studies/own.toml": study, "t.csv": "who,x,back\n" + "".join(rows)}
    )
    printed = readmit("check", tmp_path, status=1)
    assert "a value that is neither yes nor no in 12 rows" in printed
    assert "Marked" not in printed

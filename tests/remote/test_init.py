"""`readmit init` on a database."""

import tomllib

import pytest

from tests.remote.databases import ALL
from tests.support import readmit

pytestmark = pytest.mark.slow

TABLES = """
    CREATE TABLE person (pat_id INTEGER, dob DATE, ssn VARCHAR(20));
    INSERT INTO person VALUES (1, '1950-01-01', '078-05-1120'), (2, '1950-01-01', ''), (3, '1950-01-01', '');
    CREATE TABLE stays (csn INTEGER, pat_id INTEGER, admit_date DATE, discharge_date DATE);
    INSERT INTO stays VALUES (10, 3, '2024-03-01', '2024-03-04'), (11, 3, '2024-04-01', '2024-04-04');
    CREATE TABLE payroll (employee_id INTEGER, start_date DATE)
"""


@pytest.mark.parametrize("kind", ALL)
def test_a_key_is_proved_against_the_whole_of_a_big_table(empty, tmp_path, monkeypatch):
    """The stays' patient is not among the first rows."""
    for module in ("sheets", "glimpse"):
        monkeypatch.setattr(f"readmit_dag.sources.proposing.{module}.SAMPLE_ROWS", 2)
    empty.run(TABLES)
    folder = tmp_path / "project"
    printed = readmit("init", folder, "--url-env", "EHR_URL", "--table", "PERSON", "--table", "st*")
    source = tomllib.loads((folder / "readmit.toml").read_text())["source"]
    assert (source["url_env"], source["patients"]["file"]) == ("EHR_URL", "person")
    assert source["encounters"]["columns"]["patient_id"] == "pat_id"
    assert "patient_id:" not in printed
    assert "payroll" not in printed
    assert not list(folder.rglob("*.parquet"))
    assert "no table or view matches" in readmit(
        "init", tmp_path, "--url-env", "EHR_URL", "--table", "x", status=2
    )

import duckdb

from readmit_dag.cohorts.titles import create_diagnosis_titles, diagnosis_title
from readmit_dag.database import Database

CASES = [
    ("icd10", "I5023", "Heart failure"),
    ("icd10", "i50.9", "Heart failure"),
    ("icd10", "U071", "COVID-19"),
    ("icd10", "V4511", "Car occupant injured in collision with railway train or railway vehicle"),
    ("icd9", "V4511", "Other postprocedural states"),
    ("icd9", "428", "Heart failure"),
    ("icd9", "E8889", "Other and unspecified fall"),
    ("icd10", "428", None),
    ("snomed", "42343007", None),
    (None, "I50", None),
    ("icd10", None, None),
]


def test_a_code_has_the_same_title_in_python_and_in_sql(tmp_path):
    database = Database(duckdb.connect(), tmp_path)
    create_diagnosis_titles(database)
    database.execute("CREATE TABLE diagnoses (system VARCHAR, code VARCHAR, title VARCHAR)")
    database.connection.executemany("INSERT INTO diagnoses VALUES (?, ?, ?)", CASES)
    found = database.rows("SELECT diagnosis_title(system, code) AS found FROM diagnoses ORDER BY rowid")
    expected = [title for *_, title in CASES]
    assert [row["found"] for row in found] == expected
    assert [diagnosis_title(system, code) for system, code, _ in CASES] == expected

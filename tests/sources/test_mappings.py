"""A site's own names, in settings or in a folder of SQL."""

import pytest

from readmit_dag.errors import ReadmitError
from tests.staging.extracts import project, rows, stage
from tests.support import write_files

BORN = "SELECT mrn AS patient_id, {} AS birth_date FROM people"
SQL = 'format = "sql"\nsql = "mapping"'
PEOPLE = {
    "people_1.csv": "MRN,Born\n007,1950\n",
    "people_2.csv": "Born,MRN\n1960,8\n",
    "people_notes.csv": "x\n",
}


def test_files_columns_and_values_are_mapped_in_settings(tmp_path):
    source = """
        [source.encounters]
        file = "adt_*.csv"
        columns = { encounter_id = "CSN", started_at = "Admit Time" }
        values.kind = { inpatient = ["IP"], emergency = ["ED", "ER"] }
    """
    adt = "CSN,Patient ID,KIND,admit time,ended_at\n1,p1,ip,2024-03-01,\n2,p1,ER,2024-03-02,\n"
    staged = stage(project(tmp_path, {"adt_1.csv": adt}, source, encounters=None), "encounters")
    assert rows(staged, "encounter_id, kind") == [("1", "inpatient"), ("2", "emergency")]


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ('columns.birthdate = "DOB"', 'Did you mean "birth_date"'),
        ('columns.sex = "Gender"', 'there is no column "Gender"'),
        (
            'columns.sex = { sql = "upper(gender)" }',
            r'patients\.csv: .* "gender", which .*columns\.sex reads',
        ),
        ('columns.sex = { sql = "upper(" }', r"columns\.sex: expected one SELECT"),
        ('columns.sex = { sql = "sex > 1" }', "uses a column of text as a number"),
        ('columns.sex = { query = "sex" }', r"columns\.sex: expected the name of a column, or"),
        ('values.sex.femal = ["2"]', 'Did you mean "female"'),
        ('file = "people.csv"', r"has no file people\.csv"),
    ],
)
def test_a_wrong_mapping_names_the_way_out(tmp_path, setting, message):
    with pytest.raises(ReadmitError, match=message):
        stage(project(tmp_path, source=f"[source.patients]\n{setting}"), "patients")


def test_a_column_may_be_an_expression_whose_values_are_mapped(tmp_path):
    source = """
        [source.patients]
        columns.patient_id = { sql = "hospital || '-' || mrn -- unique only within a hospital" }
        columns.birth_date = { sql = 'make_date("Birth Year"::INTEGER, 7, 1)' }
        columns.sex = { sql = "left(codes, 1)" }
        values.sex.female = ["2"]
    """
    patients = "Hospital,MRN,birth_year,codes\nN,007,1950,2X\n"
    staged = stage(project(tmp_path, source=source, patients=patients), "patients")
    assert rows(staged, "patient_id, birth_date, sex") == [("N-007", "1950-07-01", "female")]


def mapped(folder, selects):
    return write_files(project(folder, PEOPLE, SQL) / "mapping", selects).parent


def test_a_select_can_join_a_date_and_a_time(tmp_path):
    staged = stage(
        mapped(tmp_path, {"patients.sql": BORN.format("date_and_time(born || '-02-03', '0610')")}), "patients"
    )
    assert rows(staged, "birth_date") == [("1950-02-03",), ("1960-02-03",)]


def test_a_select_sees_a_table_split_over_files_as_text(tmp_path):
    select = "SELECT mrn AS patient_id, born || '-01-01' AS birth_date FROM people;"
    staged = stage(mapped(tmp_path, {"patients.sql": select}), "patients")
    assert rows(staged, "patient_id, birth_date") == [("007", "1950-01-01"), ("8", "1960-01-01")]


@pytest.mark.parametrize(
    ("selects", "message"),
    [
        ({"patient.sql": "FROM people"}, 'Did you mean "patients"'),
        ({"encounters.sql": "FROM people"}, r"has no patients\.sql"),
        ({"patients.sql": "FROM persons"}, r"no file persons\.csv, which patients\.sql reads"),
        (
            {"patients.sql": "SELECT mrn, nothing FROM people"},
            r'people_1\.csv: .* "nothing", which patients\.sql',
        ),
        ({"patients.sql": "DROP TABLE people"}, "expected one SELECT"),
        ({"patients.sql": "SELECT mrn FORM people"}, 'just before "people"'),
        ({"patients.sql": "SELECT mrn, p.nothing FROM people AS p"}, 'no column "nothing"'),
        ({"patients.sql": "SELECT nvl2(mrn) FROM people"}, 'no function "nvl2"'),
        ({"patients.sql": "SELECT q.mrn FROM people"}, 'no table "q"'),
        ({"patients.sql": "SELECT mrn FROM people AS a, people AS b"}, 'several tables have "mrn"'),
        ({"patients.sql": "SELECT mrn, max(born) FROM people"}, '"mrn" is not grouped'),
        ({"patients.sql": "SELECT mrn, born FROM people UNION SELECT 1"}, "UNION ALL BY NAME"),
        # DuckDB quotes the value here.
        ({"patients.sql": BORN.format("timezone(born, now())")}, r"^patients\.sql: .* Try it in DuckDB"),
        (
            {"patients.sql": "SELECT mrn AS patient_id, born::DATE AS birth_date FROM people"},
            "leave the column as text",
        ),
    ],
)
def test_a_wrong_select_names_its_file_and_quotes_no_value(tmp_path, selects, message):
    with pytest.raises(ReadmitError, match=message) as raised:
        stage(mapped(tmp_path, selects), "patients")
    assert "1950" not in str(raised.value)


def test_any_column_can_have_its_values_mapped_and_a_sign_is_part_of_a_code(tmp_path):
    source = """
        [source.encounters]
        disposition_codes = "ub04"
        [source.encounters.values]
        planned = { true = "Elective", false = ["Urgent"] }
        acuity = { 2 = ["Orange"], unknown = [0] }
        site = { North = ["NH", "N. Hosp"] }
    """
    encounters = """\
        encounter_id,patient_id,kind,started_at,ended_at,planned,acuity,site,disposition
        1.0,p1,emergency,2024-03-01,,ELECTIVE,orange,n hosp,1.0
        2,p1,emergency,2024-03-02,,Y,0,South,-1
    """
    staged = stage(project(tmp_path, source=source, encounters=encounters), "encounters")
    assert rows(staged, "encounter_id, planned, acuity, site, disposition") == [
        ("1", "true", "2", "North", "home"),
        ("2", "true", None, "South", "other"),
    ]


def test_selects_share_views_and_macros_and_a_change_to_one_is_seen(tmp_path):
    selects = {
        "macros.sql": "CREATE MACRO new_year(year) AS year || '-01-01';",
        "views/adults.sql": "FROM everyone WHERE born < '1955' -- a last comment",
        "views/everyone.sql": "SELECT mrn, born FROM people",
        "patients.sql": "SELECT mrn AS patient_id, new_year(born) AS birth_date FROM adults",
    }
    assert rows(stage(mapped(tmp_path, selects), "patients"), "patient_id") == [("007",)]
    write_files(tmp_path / "mapping", {"views/adults.sql": "FROM everyone"})
    assert rows(stage(tmp_path, "patients"), "patient_id") == [("007",), ("8",)]

"""What a pull copies, and what it leaves."""

import pytest

from readmit_dag.errors import ReadmitError, SettingsError
from readmit_dag.settings.project import load_project
from readmit_dag.sources.pulled import pulled_folder
from tests.remote.databases import ALL, HOSPITAL, Ehr, copy_of, pull, pulled, write_project
from tests.support import graph_of, readmit, warehouse, write_files

PARTIAL = '[source.partial.diagnoses]\ndate_column = "Recorded At"\nmonths = 0\nfull_pull_after_days = 7\n'
on_each = pytest.mark.parametrize(
    "kind", ["sqlite", pytest.param("duckdb", marks=pytest.mark.slow), *ALL[2:]]
)
on_sqlite = pytest.mark.parametrize("kind", ["sqlite"])
slow = pytest.mark.slow


@on_each
def test_only_the_tables_and_columns_in_use_are_copied(ehr, tmp_path):
    ehr.run("CREATE TABLE patients_2023 AS SELECT * FROM patients; CREATE TABLE billing (card INTEGER)")
    pull(write_project(tmp_path))
    assert pulled(tmp_path, "patients") == [("1", "1950-01-01"), ("2", "1960-02-02")]
    copied = [name for name in sorted(copy_of(tmp_path)) if name.endswith("parquet")]
    assert copied == ["diagnoses.parquet", "encounters.parquet", "patients.parquet"]


@slow
@on_each
def test_a_query_is_run_as_written_and_hides_the_table_of_its_name(ehr, tmp_path):
    select = """
        -- Who's born in the fifties?
        WITH born AS (SELECT * FROM patients WHERE ssn LIKE '%1120' AND ssn <> ':x')
        SELECT patient_id, birth_date, ssn, 'a "b", c' AS race, '' AS sex FROM born;  -- the end
    """
    pull(write_project(tmp_path, patients=select.encode("utf-16")))
    assert pulled(tmp_path, "patients") == [("1", "1950-01-01", 'a "b", c', "")]


@slow
@on_each
def test_a_mapping_for_files_finds_a_view_in_a_schema(ehr, tmp_path):
    schema = {"sqlite": "main", "mariadb": ehr.name}.get(ehr.kind, "clarity")
    name = "`Pat 100%`" if ehr.kind == "mariadb" else '"Pat 100%"'
    if schema == "clarity":
        ehr.run("CREATE SCHEMA clarity; CREATE TABLE clarity.encounters AS SELECT * FROM encounters")
    ehr.run(f"CREATE VIEW {schema}.{name} AS SELECT patient_id AS mrn, birth_date FROM patients")
    mapping = '[source.patients]\nfile = "pat 100%.csv"\ncolumns.patient_id = "MRN"'
    pull(write_project(tmp_path, f'schema = "{schema}"\n{mapping}'))
    assert pulled(tmp_path, "Pat 100%25", "mrn") == [("1",), ("2",)]


@slow
@on_sqlite
@pytest.mark.parametrize(
    ("select", "columns"),
    [
        ("SELECT patient_id, birth_date FROM patients -- never the ssn", 2),
        ("SELECT a.patient_id, a.birth_date FROM patients a JOIN patients b USING (ssn)", 3),
        ("SELECT DISTINCT * FROM patients", 3),
    ],
)
def test_a_column_is_copied_if_sql_may_read_it(ehr, tmp_path, select, columns):
    write_files(tmp_path, {"sql/patients.sql": select, "sql/encounters.sql": "FROM encounters"})
    pull(write_project(tmp_path, 'format = "sql"\nsql = "sql"'))
    assert len(pulled(tmp_path, "patients")[0]) == columns


@slow
@on_each
def test_rows_in_another_order_change_nothing_and_a_changed_cell_does(ehr, tmp_path):
    def keys():
        return {name: step.extract.key for name, step in graph_of(tmp_path).checked.staged.items()}

    pull(write_project(tmp_path))
    first = keys()
    ehr.run(
        "DELETE FROM patients WHERE patient_id = 1; INSERT INTO patients VALUES (1, '1950-01-01', 'other')"
    )
    assert not pull(tmp_path)
    assert keys() == first
    ehr.run("UPDATE diagnoses SET patient_id = 3 - patient_id WHERE recorded_at IS NOT NULL")
    assert pull(tmp_path)
    assert [name for name, key in keys().items() if key != first[name]] == ["diagnoses"]


@slow
@on_each
def test_old_months_are_pulled_again_only_in_a_full_pull(ehr, tmp_path):
    def codes():
        return [code for (code,) in pulled(tmp_path, "diagnoses", "code")]

    ehr.run("INSERT INTO diagnoses VALUES (1, 'old', '2024-11-30'), (1, 'gone', '2025-01-01')")
    pull(write_project(tmp_path, PARTIAL), "2025-01-01")
    ehr.run("DELETE FROM diagnoses WHERE code = 'gone'; UPDATE diagnoses SET code = lower(code)")
    ehr.run("UPDATE diagnoses SET code = 'mended' WHERE code = 'old'")
    pull(tmp_path, "2025-01-07")
    assert codes() == ["I50.9", "e11.9", "j18.9", "old"]
    pull(tmp_path, "2025-01-08")
    assert codes() == ["e11.9", "i50.9", "j18.9", "mended"]
    ehr.run("DELETE FROM diagnoses")
    pull(tmp_path, "2025-01-15")
    assert codes() == []


@slow
@on_sqlite
@pytest.mark.parametrize("change", ["damage", "column", "query"])
def test_months_that_cannot_be_trusted_are_pulled_again(ehr, tmp_path, change):
    pull(write_project(tmp_path, PARTIAL))
    ehr.run("UPDATE diagnoses SET code = 'new'")
    if change == "damage":
        (pulled_folder(tmp_path / "output") / "diagnoses.2024-03.parquet").unlink()
    elif change == "column":
        ehr.run("ALTER TABLE diagnoses ADD rank INTEGER")
    else:
        write_project(tmp_path, PARTIAL, diagnoses="SELECT * FROM diagnoses")
    pull(tmp_path)
    assert pulled(tmp_path, "diagnoses", "code") == [("new",)] * 3


@slow
@pytest.mark.parametrize("kind", ["postgresql"])
def test_a_database_that_an_option_names_keeps_no_months_of_another(ehr, tmp_path, monkeypatch):
    other = Ehr(ehr.kind, ehr.server.new_database(), ehr.server)
    other.run(HOSPITAL.replace("I50.9", "other"))
    for each in (ehr, other):
        monkeypatch.setenv("EHR_URL", ehr.server.url(f"?dbname={each.name}"))
        pull(write_project(tmp_path, PARTIAL))
    assert ("other",) in pulled(tmp_path, "diagnoses", "code")


@slow
@on_sqlite
@pytest.mark.parametrize(
    ("table", "column", "message"),
    [
        ("encounters", "started_at", "always pulled whole"),
        ("diagnosis", "recorded_at", 'Did you mean "diagnoses"'),
        ("diagnoses", "recorded", 'Did you mean "recorded_at"'),
        ("diagnoses", "code", "3 values that are not dates"),
    ],
)
def test_a_partial_pull_that_would_be_wrong_is_refused(ehr, tmp_path, table, column, message):
    with pytest.raises(ReadmitError, match=message):
        pull(write_project(tmp_path, f'partial.{table}.date_column = "{column}"'))


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ('url_env = "postgresql://me:hunter2@127.0.0.1/ehr"', "and not the URL"),
        ('url_env = "EHR_URL"\npath = "extract"', "set either path"),
        ("", "set either path"),
        ('path = "extract"\nschema = "dbo"', "go with url_env"),
    ],
)
def test_mistaken_settings_are_refused(tmp_path, source, message):
    with pytest.raises(SettingsError, match=message) as refused:
        load_project(write_files(tmp_path, {"readmit.toml": f"[source]\n{source}"}))
    assert "hunter2" not in str(refused.value)


@pytest.mark.scenario
@slow
@on_sqlite
def test_the_command_reads_a_file_beside_the_settings_and_pulls_each_time(ehr, tmp_path, monkeypatch):
    monkeypatch.setenv("EHR_URL", "sqlite:///ehr.db")
    ehr.run("CREATE TABLE billing (card INTEGER); CREATE TABLE simulated (seed INTEGER)")
    assert "Not read: billing." in readmit("check", write_project(tmp_path, PARTIAL))
    assert warehouse(tmp_path, "SELECT code FROM staged.diagnoses ORDER BY 1", "preview") == [
        ("I509",),
        ("J189",),
    ]
    assert graph_of(tmp_path).checked.extract.is_simulated
    assert (tmp_path / "output").stat().st_mode & 0o077 == 0
    assert "Nothing has changed" in readmit("check", tmp_path)
    ehr.run("DROP TABLE encounters")
    assert "Nothing was published" in (said := readmit("check", tmp_path, status=1))
    assert "= Staged" not in said
    assert "Recognised" not in said

"""SQLite and DuckDB files as the source. What needs a server is in test_servers.py."""

import sqlite3

from tests.support import NEW_YORK, build, graph_of, query, write_files


def test_tables_and_queries_are_read_as_files_are(tmp_path, monkeypatch):
    with sqlite3.connect(tmp_path / "ehr.db") as database:
        database.executescript("""
            CREATE TABLE patients (patient_id, birth_date, ssn);
            INSERT INTO patients VALUES (1, '1950-01-01', 'secret');
            CREATE TABLE visits (csn, pat, came);
            INSERT INTO visits VALUES (10, 1, '2024-03-01 08:00:00');
        """)
    select = """
        SELECT csn AS encounter_id, pat AS patient_id, 'inpatient' AS kind, came AS started_at,
            datetime(came, '+2 days') AS ended_at
        FROM visits;
    """
    write_files(
        tmp_path,
        {"readmit.toml": f'{NEW_YORK}[source]\nurl_env = "EHR_URL"', "queries/encounters.sql": select},
    )
    monkeypatch.setenv("EHR_URL", "sqlite:///ehr.db")
    staged = build(graph_of(tmp_path).checked).staged["encounters"]
    assert query(f"SELECT encounter_id, patient_id FROM ({staged.rows_query()})") == [("10", "1")]

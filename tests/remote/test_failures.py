"""A pull that goes wrong says why, tells no secret and leaves the last copy. Writers don't disturb it."""

import signal
import threading

import pytest

from readmit_dag.errors import ReadmitError
from readmit_dag.remote import snapshot
from tests.remote.databases import ALL, SERVERS, copy_of, pull, pulled, write_project
from tests.remote.servers import PASSWORD
from tests.support import free_port

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("error::pytest.PytestUnraisableExceptionWarning")]
MANY = {"postgresql": "generate_series(1, 50000000) AS seq", "mariadb": "seq_1_to_50000000"}


def refusal(folder, **options):
    with pytest.raises(ReadmitError) as refused:
        pull(folder, **options)
    assert not any(secret in str(refused.value) for secret in (PASSWORD, "078-05"))
    assert refused.value.__cause__ is None
    return str(refused.value)


@pytest.mark.parametrize("kind", SERVERS)
def test_a_mistaken_url_is_named_and_not_shown(ehr, tmp_path, monkeypatch):
    write_project(tmp_path)
    for old, new, message in [
        (PASSWORD, f"{PASSWORD}x", "the sign-in was refused"),
        (ehr.name, "other", "there is no such database"),
        (f":{ehr.server.port}/", f":{free_port()}/", "the server can't be reached"),
        (PASSWORD, f"a@{PASSWORD}", "write @ as %40"),
        ("://", " ", "is not a URL"),
        ("://", "+unknown://", "is not installed"),
        (ehr.url, "", "EHR_URL is not set"),
    ]:
        monkeypatch.setenv("EHR_URL", ehr.url.replace(old, new))
        assert message in refusal(tmp_path)


@pytest.mark.parametrize("kind", ALL)
def test_a_mistaken_query_is_named_and_changes_nothing(ehr, tmp_path, caplog):
    pull(write_project(tmp_path))
    before = copy_of(tmp_path)
    quoting_a_cell = {
        "sqlite": "json_extract('{}', ssn)",
        "mariadb": "extractvalue('<a/>', concat('^', ssn))",
    }.get(ehr.kind, "CAST(ssn AS INTEGER)")
    for select, message in [
        ("SELECT * FROM pat_enc", 'there is no such table as "pat_enc"'),
        ("SELECT dob FROM patients", 'there is no such column as "dob"'),
        ("DELETE FROM patients", ""),
        ("SELECT ssn FROM patients", "has none of the columns"),
        (f"SELECT {quoting_a_cell} AS patient_id FROM patients", ""),
    ]:
        said = refusal(write_project(tmp_path, patients=select))
        assert said.startswith("queries/patients.sql")
        assert message in said
    assert copy_of(tmp_path) == before
    assert ehr.run("SELECT count(*) FROM patients") == [(2,)]
    assert "078-05" not in caplog.text


@pytest.mark.parametrize("kind", SERVERS)
@pytest.mark.parametrize("source", ["", "snapshot = false"])
def test_a_query_cannot_write(ehr, tmp_path, source):
    ehr.run("CREATE SEQUENCE ids")
    next_id = "nextval('ids')" if ehr.kind == "postgresql" else "nextval(ids)"
    assert "read-only" in refusal(write_project(tmp_path, source, patients=f"SELECT {next_id} AS patient_id"))


@pytest.mark.parametrize("kind", ["sqlite"])
def test_a_missing_table_or_file_is_named(ehr, tmp_path, monkeypatch):
    ehr.run("ALTER TABLE encounters RENAME TO encounter")
    assert 'no table or view "encounters" (did you mean "encounter"?)' in refusal(write_project(tmp_path))
    monkeypatch.setenv("EHR_URL", "sqlite:///other.db")
    assert "There is no file" in refusal(tmp_path)
    assert not (tmp_path / "other.db").exists()


@pytest.mark.parametrize("kind", SERVERS)
def test_a_slow_query_times_out(ehr, tmp_path):
    sleep = "pg_sleep(30)" if ehr.kind == "postgresql" else "sleep(30)"
    write_project(tmp_path, "timeout_seconds = 2", patients=f"SELECT {sleep} AS patient_id")
    assert "did not answer in time" in refusal(tmp_path)


def at_the_first_rows(monkeypatch, act):
    """Act once a table of many rows has begun to arrive."""
    batches, once = snapshot.batches, [act]

    def watched(link, select):
        for batch in batches(link, select):
            if batch.rows.num_rows > 1000 and once:
                once.pop()()
            yield batch

    monkeypatch.setattr(snapshot, "batches", watched)


def with_many_diagnoses(ehr, folder, source=""):
    select = f"SELECT seq AS patient_id, repeat('x', 200) AS code FROM {MANY[ehr.kind]}"
    if ehr.kind == "postgresql":  # In FROM, it would make all the rows before it sent any.
        select = f"SELECT {MANY[ehr.kind].replace('seq', 'patient_id')}, repeat('x', 200) AS code"
    write_project(folder, source, diagnoses=select)


@pytest.mark.parametrize("kind", SERVERS)
def test_a_server_that_stops_in_mid_pull_loses_nothing(ehr, tmp_path, monkeypatch):
    pull(write_project(tmp_path))
    before = copy_of(tmp_path)
    ehr.run("DELETE FROM patients WHERE patient_id = 2")
    with_many_diagnoses(ehr, tmp_path)
    at_the_first_rows(monkeypatch, ehr.server.stop)
    assert "queries/diagnoses.sql: the connection was lost" in refusal(tmp_path)
    assert copy_of(tmp_path) == before
    assert len(list((tmp_path / "output").rglob("*.parquet"))) == 3


@pytest.mark.scenario
@pytest.mark.parametrize("kind", SERVERS)
def test_a_server_that_hangs_in_mid_pull_times_out(ehr, tmp_path, monkeypatch):
    hung = []

    def hang():
        hung.extend(ehr.server.processes())
        for process in hung:
            process.send_signal(signal.SIGSTOP)

    with_many_diagnoses(ehr, tmp_path, "timeout_seconds = 3")
    at_the_first_rows(monkeypatch, hang)
    # So that a pull which never gives up fails the test, and doesn't hang it.
    rescue = threading.Timer(60, lambda: [process.resume() for process in hung])
    rescue.start()
    try:
        assert "did not answer in time" in refusal(tmp_path)
        assert rescue.is_alive()
    finally:
        rescue.cancel()
        for process in hung:
            process.resume()


@pytest.mark.parametrize("kind", ["sqlite", *SERVERS])
def test_rows_written_during_a_pull_are_in_no_table(ehr, tmp_path):
    if ehr.kind == "sqlite":
        ehr.run("PRAGMA journal_mode = WAL")

    def admit(doing):
        if doing == "pull/encounters":
            ehr.run("""
                INSERT INTO patients VALUES (3, '1970-01-01', NULL);
                INSERT INTO encounters VALUES (30, 3, 'inpatient', '2024-05-01', NULL);
                DELETE FROM diagnoses
            """)

    def counts():
        return [len(pulled(tmp_path, table)) for table in ("patients", "encounters", "diagnoses")]

    pull(write_project(tmp_path), on_progress=admit)
    assert counts() == [2, 1, 3]
    pull(tmp_path)
    assert counts() == [3, 2, 0]


@pytest.mark.parametrize("kind", ["postgresql"])
def test_a_table_cannot_be_truncated_while_it_waits_its_turn(ehr, tmp_path):
    """A snapshot would see it as empty."""

    def reload(doing):
        with pytest.raises(Exception, match="lock timeout"):
            ehr.run("SET lock_timeout = 50; TRUNCATE diagnoses")

    pull(write_project(tmp_path), on_progress=reload)
    assert len(pulled(tmp_path, "diagnoses")) == 3

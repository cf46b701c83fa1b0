"""The lists and rates in the hospital's database."""

import json
import threading
from contextlib import contextmanager
from datetime import datetime
from itertools import count
from pathlib import Path
from unittest.mock import ANY

import duckdb
import pytest
import sqlalchemy as sa

from readmit_dag.errors import ReadmitError
from readmit_dag.pipeline.exporting import export_release
from readmit_dag.settings.project import load_project
from tests.remote.databases import ALL, SERVERS, write_project
from tests.remote.servers import PASSWORD
from tests.support import readmit, warehouse

pytestmark = pytest.mark.slow
OURS = ["readmit_inpatients", "readmit_rates", "readmit_worklist"]
COUNTS = "SELECT " + ", ".join(f"(SELECT count(*) FROM {table})" for table in OURS)
EXPORT = '\n[export]\nurl_env = "EHR_URL"\n'


@pytest.fixture
def export(tmp_path):
    """Exports a release in which each of the three tables has these rows."""
    numbers = count()

    def export(rows, columns="range AS rank", folder="project"):
        project = load_project(write_project(tmp_path / folder, EXPORT))
        release = tmp_path / f"release_{next(numbers)}"
        release.mkdir()
        with duckdb.connect(release / "warehouse.duckdb") as connection:
            connection.execute("CREATE SCHEMA results")
            for table in ("worklist", "inpatients", "rates"):
                connection.execute(f"CREATE TABLE results.{table} AS SELECT {columns} FROM range({rows})")
        export_release(project, project.settings.export, release)

    return export


@contextmanager
def before_each_statement(act):
    def listener(connection, cursor, statement, *others):
        act(statement)

    sa.event.listen(sa.Engine, "before_cursor_execute", listener)
    try:
        yield
    finally:
        sa.event.remove(sa.Engine, "before_cursor_execute", listener)


@pytest.mark.parametrize("kind", ALL)
def test_each_type_arrives(empty, export):
    export(
        1,
        """'Zoë 🙂 %s ''' AS "by", 7 AS rank, 0.1234567890123::DOUBLE AS risk, 'inf'::DOUBLE AS high,
        true AS flag, DATE '2024-07-01' AS day,
        TIMESTAMPTZ '2024-07-01 16:00:00Z' AS moment, MAP {'name': 'Zoë'} AS contact""",
    )
    in_iso = "SET DateStyle = ISO;" * (empty.kind == "postgresql")
    ((*plain, day, moment, contact, release, _),) = empty.run(f"{in_iso} SELECT * FROM readmit_worklist")
    assert plain == ["Zoë 🙂 %s '", 7, 0.1234567890123, None, True]
    assert (str(day), json.loads(contact), release) == ("2024-07-01", {"name": "Zoë"}, "release_0")
    assert empty.server or Path(empty.name).stat().st_mode & 0o077 == 0
    has_zones = empty.kind in ("postgresql", "duckdb")
    assert datetime.fromisoformat(str(moment)) == datetime.fromisoformat(
        "2024-07-01 12:00" + "-04:00" * has_zones
    )


@pytest.mark.parametrize("kind", ALL)
def test_the_columns_follow_the_release_and_a_view_keeps_working(empty, export):
    export(2, "range AS rank, 1 AS dropped, 1 AS retyped")
    empty.run("CREATE VIEW calls AS SELECT w.rank FROM readmit_worklist AS w")
    export(1, "range AS rank, 'text' AS retyped, 'new' AS added")
    with empty.connect() as connection:
        (row,) = connection.exec_driver_sql("SELECT * FROM readmit_worklist").mappings()
    expected = {"rank": 0, "retyped": "text", "added": "new", "readmit_release": "release_1"}
    assert row == expected | {"readmit_project": ANY}
    assert empty.run("SELECT * FROM calls") == [(0,)]
    export(0, "range AS rank, 'text' AS retyped, 'new' AS added")
    assert (empty.run(COUNTS), empty.tables()) == ([(0, 0, 0)], OURS)


@pytest.mark.parametrize("kind", ALL)
@pytest.mark.parametrize("theirs", ["TABLE", "VIEW"])
def test_a_table_of_the_hospitals_own_is_not_touched(empty, export, theirs):
    empty.run(f"CREATE {theirs} readmit_rates AS SELECT 5 AS own")
    with pytest.raises(ReadmitError, match="readmit_rates that readmit-dag did not create"):
        export(1)
    assert empty.run("SELECT * FROM readmit_rates") == [(5,)]
    assert set(empty.tables()) <= {"readmit_rates"}


@pytest.mark.parametrize("kind", ["mariadb"])
def test_a_copy_that_the_hospital_keeps_is_not_touched(empty, export):
    export(2)
    empty.run("CREATE TABLE readmit_worklist_old AS SELECT * FROM readmit_worklist")
    export(1, "range AS rank, 1 AS added")
    assert empty.run("SELECT count(*) FROM readmit_worklist_old") == [(2,)]


@pytest.mark.parametrize("kind", ALL)
def test_another_projects_rows_are_not_replaced(empty, export, tmp_path):
    export(2)
    (tmp_path / "project").rename(tmp_path / "moved")
    for folder in ("moved", "project"):
        with pytest.raises(ReadmitError, match="has the rows of another project"):
            export(1, folder=folder)
    assert empty.run(COUNTS) == [(2, 2, 2)]
    empty.run(";".join(f"DELETE FROM {table}" for table in OURS))
    export(1, folder="moved")
    assert empty.run(COUNTS) == [(1, 1, 1)]


CHANGES = pytest.mark.parametrize("columns", ["range AS rank", "range AS rank, 1 AS added"])


@CHANGES
@pytest.mark.parametrize("kind", SERVERS)
def test_a_reader_sees_all_of_one_release(empty, export, columns):
    export(2)
    seen, readers = [], []

    def read(statement):
        # A change of shape makes PostgreSQL's readers wait for the commit.
        if threading.current_thread() is threading.main_thread() and statement.strip()[:3] not in (
            "SET",
            "SEL",
        ):
            readers.append(threading.Thread(target=lambda: seen.extend(empty.run(COUNTS))))
            readers[-1].start()
            readers[-1].join(0.3)

    with before_each_statement(read):
        export(3, columns)
    for reader in readers:
        reader.join()
    assert len(seen) == len(readers) >= 6
    assert set(seen) <= {(2, 2, 2), (3, 3, 3)}
    assert empty.run(COUNTS) == [(3, 3, 3)]


@pytest.mark.scenario
@CHANGES
@pytest.mark.parametrize("kind", SERVERS)
def test_a_server_that_stops_in_mid_export_keeps_the_last_release(empty, export, columns):
    def stop(statement):
        if statement.startswith("INSERT INTO readmit_rates"):
            empty.server.stop()

    export(2)
    with before_each_statement(stop), pytest.raises(ReadmitError, match="the connection was lost"):
        export(3, columns)
    empty.server.start()
    assert empty.run(COUNTS) == [(2, 2, 2)]
    export(3, columns)
    assert (empty.run(COUNTS), empty.tables()) == ([(3, 3, 3)], OURS)


@pytest.mark.parametrize("kind", ["postgresql"])
def test_a_failed_export_leaves_the_release_and_the_next_run_makes_up_for_it(empty, tiny, monkeypatch):
    settings = tiny / "readmit.toml"
    settings.write_text(settings.read_text() + EXPORT)
    monkeypatch.setenv("EHR_URL", empty.url.replace(PASSWORD, f"{PASSWORD}x"))
    said = readmit("run", tiny, status=1)
    assert "[export]: the sign-in was refused" in said
    assert "The release itself was published." in said
    monkeypatch.setenv("EHR_URL", empty.url)
    assert "Exported:" in readmit("run", tiny)
    listed = "SELECT study, rank, patient_id, risk FROM {} ORDER BY 1, 2"
    assert (
        empty.run(listed.format("readmit_worklist"))
        == warehouse(tiny, listed.format("results.worklist"))
        != []
    )
    assert empty.run(COUNTS) == warehouse(tiny, COUNTS.replace("readmit_", "results."))
    assert not [path for path in tiny.rglob("*") if path.is_file() and PASSWORD.encode() in path.read_bytes()]

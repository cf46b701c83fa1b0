"""`output/state/calls.sqlite`: the calls and the flags. The server and a run both write to it."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from datetime import UTC, datetime
from pathlib import Path

from readmit_dag.database import Database, sql
from readmit_dag.errors import DISK_FULL, DamagedStateError, ReadmitError
from readmit_dag.registry.state import state_folder
from readmit_dag.storage.summaries import Summary

_SECONDS_TO_WAIT = 30


def ledger_file(output: Path) -> Path:
    return state_folder(output) / "calls.sqlite"


def stamp(moment: datetime) -> str:
    return moment.astimezone(UTC).isoformat(timespec="microseconds")


@contextmanager
def ledger(output: Path, writes: bool = False) -> Iterator[sqlite3.Connection]:
    """One transaction. Reading creates no file: until the first write, the tables are there and empty.

    It uses SQLite's rollback journal and not its log, so that the one file holds every confirmed call.
    """
    file = ledger_file(output)
    if writes:
        file.parent.mkdir(exist_ok=True)
    place = file if writes or file.exists() else ":memory:"
    try:
        with closing(sqlite3.connect(place, _SECONDS_TO_WAIT, isolation_level=None)) as connection:
            connection.row_factory = sqlite3.Row
            # A commit is the journal's removal, which only this level makes sure of before it returns.
            connection.execute("PRAGMA synchronous = EXTRA")
            if not connection.execute("SELECT count(*) FROM sqlite_master").fetchone()[0]:
                connection.executescript(f"BEGIN IMMEDIATE; {sql('outreach/schema')} COMMIT;")
            with connection:
                connection.execute("BEGIN IMMEDIATE" if writes else "BEGIN")
                yield connection
    except sqlite3.DatabaseError as error:
        if error.sqlite_errorname.startswith(("SQLITE_CORRUPT", "SQLITE_NOTADB")):
            raise DamagedStateError(file) from None
        if error.sqlite_errorname == "SQLITE_FULL":
            raise ReadmitError(DISK_FULL) from None
        raise ReadmitError(f"{file} can't be used just now: {error.sqlite_errorname}.") from None


def counts(output: Path) -> dict[str, int]:
    """Rows are only added, so these tell one state of the file from another."""
    with ledger(output) as connection:
        return {
            table: connection.execute(f"SELECT count(*) FROM {table}").fetchone()[0]
            for table in ("calls", "flags")
        }


def lost_since(output: Path, last_release: Summary) -> list[str]:
    """A sentence, if it has fewer rows than it had then. The server may have begun a new file meanwhile."""
    if all(counts(output)[table] >= count for table, count in last_release.get("_recorded", {}).items()):
        return []
    return [
        f"{ledger_file(output)} has fewer calls or flags than at the last release. Restore it from a backup. "
        "Until that release is cleaned away, its results.calls and results.flags still have them."
    ]


def is_damaged(output: Path) -> bool:
    try:
        with ledger(output) as connection:
            return connection.execute("PRAGMA integrity_check").fetchone()[0] != "ok"
    except DamagedStateError:
        return True


def show_in(database: Database, output: Path, name: str) -> None:
    """Create the DuckDB table `stored_calls` or `stored_flags`."""
    # A run with nothing to do never needs it.
    import pyarrow

    with ledger(output) as connection:
        connection.row_factory = None
        found = connection.execute(f"SELECT * FROM {'entries' if name == 'calls' else name}")
        names, rows = [column[0] for column in found.description], found.fetchall()
    columns = {column: [row[place] for row in rows] for place, column in enumerate(names)}
    database.connection.register("_stored", pyarrow.table(columns))
    database.table(f"stored_{name}", sql(f"outreach/stored_{name}"))

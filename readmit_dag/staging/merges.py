"""Which patient a row belongs to now: records are merged, and encounters move to other patients."""

from pathlib import Path

from readmit_dag.database import Database, parquet, sql
from readmit_dag.storage.files import hard_link
from readmit_dag.tables import Table

# A staged table's folder has these only if they have rows, so that most extracts pay for no join.
MERGES_FILE, MOVES_FILE = "merges.parquet", "moves.parquet"


def listed(path: Path) -> str | None:
    return parquet(path) if path.exists() else None


def with_surviving_ids(parts: str, table: Table, folder: Path) -> str:
    """A query for the rows of `parts`, after the merges and moves that are listed in the folder."""
    merges, moves = listed(folder / MERGES_FILE), listed(folder / MOVES_FILE)
    return sql("staging/merges/surviving_ids", parts=parts, table=table, merges=merges, moves=moves)


def inherit(referenced: Path, folder: Path) -> None:
    for name in (MERGES_FILE, MOVES_FILE):
        if (referenced / name).exists() and not (folder / name).exists():
            hard_link(referenced / name, folder / name)


def merge_records(database: Database, table: Table, columns: list[str], folder: Path) -> None:
    """Find the `merges` among the `parsed` patients, and add the records that they end to `repeated`."""
    database.table("links", sql("staging/merges/links", table=table, columns=columns))
    database.table("merges", sql("staging/merges/survivors"))
    database.table("repeated", sql("staging/merges/superseded"))
    write_any(database, "SELECT patient_id, survivor_id, death_at FROM merges", folder / MERGES_FILE)


def write_moves(database: Database, owners: str | None, folder: Path) -> None:
    """`owners` is a query for versions of encounters that are not among the `parsed` rows."""
    write_any(database, sql("staging/merges/moves", owners=owners), folder / MOVES_FILE)


def write_any(database: Database, query: str, path: Path) -> None:
    """Write the query's rows, and no file if there are none."""
    if not database.write(query, path)["rows"]:
        path.unlink()

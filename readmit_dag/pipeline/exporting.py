"""Puts a release's lists and rates into the database of `[export]`, with the columns that it has for them."""

import uuid
from pathlib import Path
from typing import Any

import sqlalchemy as sa

from readmit_dag.database import Database, identifier, literal, open_warehouse
from readmit_dag.registry.state import state_folder
from readmit_dag.remote.connecting import connected
from readmit_dag.remote.replacing import MARK, Contents, replace_tables
from readmit_dag.settings.databases import EXPORTED_TABLES, Export
from readmit_dag.settings.project import Project
from readmit_dag.storage.files import write_text_atomically
from readmit_dag.storage.hashing import digest
from readmit_dag.storage.releases import WAREHOUSE_FILE

# By DuckDB's type: the exported one, and how a cell becomes it. Any other type goes as JSON.
_TYPES: dict[str, tuple[sa.types.TypeEngine[Any], str]] = {
    "VARCHAR": (sa.UnicodeText(), "{0}"),
    "BOOLEAN": (sa.Boolean(), "{0}"),
    "DATE": (sa.Date(), "{0}"),
    "TIMESTAMP WITH TIME ZONE": (sa.DateTime(timezone=True), "{0}"),
    **dict.fromkeys(["TINYINT", "SMALLINT", "INTEGER", "BIGINT"], (sa.BigInteger(), "{0}")),
    # Most databases have no infinity.
    **dict.fromkeys(["FLOAT", "DOUBLE"], (sa.Double(), "CASE WHEN isfinite({0}) THEN {0} END")),
}
_AS_JSON = (sa.UnicodeText(), "to_json({0})::VARCHAR")


def _project_id(project: Project) -> str:
    """A copy of a project has another path, and a project in another container has another token."""
    token = state_folder(project.output) / "export_token"
    if not token.exists():
        write_text_atomically(token, uuid.uuid4().hex)
    return digest(project.output.resolve(), token.read_text())


def _contents(database: Database, name: str, table: str, release: str, owner: str) -> Contents:
    rows = (
        f"(SELECT *, {literal(release)} AS readmit_release, {literal(owner)} AS {MARK} FROM results.{table})"
    )
    kinds = {column: _TYPES.get(kind, _AS_JSON) for column, kind in database.columns(f"FROM {rows}").items()}
    cells = [f"{cell.format(identifier(each))} AS {identifier(each)}" for each, (_, cell) in kinds.items()]
    found = database.frame(f"SELECT {', '.join(cells)} FROM {rows}").to_dicts()
    return Contents(name, {column: kind for column, (kind, _) in kinds.items()}, found)


def export_release(project: Project, export: Export, release: Path) -> None:
    owner = _project_id(project)
    with open_warehouse(project, release / WAREHOUSE_FILE) as database:
        tables = [
            _contents(database, name, table, release.name, owner) for name, table in EXPORTED_TABLES.items()
        ]
    with connected(project, export) as link:
        replace_tables(link, tables, owner)

"""The database that reads one patient's values. It stays open, since opening one costs more than scoring."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from threading import Lock
from typing import Any

import duckdb

from readmit_dag.database import Database, duckdb_config, sql
from readmit_dag.settings.project import ProjectSettings

_in_use = Lock()


@cache
def _opened() -> Database:
    """It reads no time and no file, and never spills, so it serves every project."""
    config: dict[str, Any] = duckdb_config(ProjectSettings()) | {"threads": 1, "temp_directory": ""}
    database = Database(duckdb.connect(config=config), Path())
    database.execute("SET enable_progress_bar = false")
    database.execute(sql("macros", is_utc=True))
    return database


@contextmanager
def kept_database(**variables: object) -> Iterator[Database]:
    with _in_use:
        database = _opened()
        database.set(**variables)
        yield database

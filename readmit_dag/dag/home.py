"""The project's own Dagster instance, in `output/dagster`: its settings, and its databases' health."""

import os
import shutil
import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path

from readmit_dag.resources import resource
from readmit_dag.settings.project import Project
from readmit_dag.storage.files import write_text_atomically
from readmit_dag.storage.lock import make_private

EVENTS_FOLDER = "history/runs"
# By folder, the databases without which the rest of the folder is of no use. Each run has one more.
_MAIN_DATABASES = {"history": ("runs.db", "runs/index.db"), "schedules": ("schedules.db",)}


def home_folder(output: Path) -> Path:
    return output / "dagster"


def remove_database(file: Path) -> None:
    for suffix in ("", "-wal", "-shm"):
        file.with_name(file.name + suffix).unlink(missing_ok=True)


def _is_damaged(file: Path) -> bool:
    try:
        with closing(sqlite3.connect(file)) as database:
            return database.execute("PRAGMA quick_check(1)").fetchone() != ("ok",)
    except sqlite3.DatabaseError as error:
        # Its subclasses are for a database that is busy or can't be opened, and may well be sound.
        return type(error) is sqlite3.DatabaseError


def _remove_damaged_databases(home: Path) -> None:
    """They hold nothing that a result depends on, and Dagster makes new ones."""
    for name, main in _MAIN_DATABASES.items():
        folder = home / name
        damaged = [file for file in folder.rglob("*.db") if _is_damaged(file)]
        if any(folder / each in damaged for each in main):
            shutil.rmtree(folder)
        for file in damaged:
            remove_database(file)


def prepare_home(project: Project) -> Path:
    make_private(project)
    home = home_folder(project.output)
    # Written each time, since a damaged file would turn telemetry on.
    write_text_atomically(home / "dagster.yaml", resource("dag/dagster.yaml").read_text())
    _remove_damaged_databases(home)
    os.environ["DAGSTER_DISABLE_TELEMETRY"] = "1"
    return home


def plain_path(home: Path, scratch: Path | None = None) -> Path:
    """Dagster reads this path as a glob and within a URL. If that would change it, it gets a link instead."""
    if not set(str(home)).intersection("[*%"):
        return home
    link = Path(scratch or tempfile.mkdtemp(prefix="readmit-")) / "home"
    link.symlink_to(home)
    return link

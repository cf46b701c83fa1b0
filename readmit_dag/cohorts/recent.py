"""Copies of the recent patients' rows, so that tonight's lists need not read everyone's again and again."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path

from readmit_dag.database import Database, parquet, sql

# Enough for a window of 30 days. A longer one is slower, since its list reads the whole tables.
_DAYS = 35
# Not encounters, procedures and facts, of which features ask about all patients: who else was waiting, which
# codes are billed, which facts are common.
_EVENT_TABLES = ("diagnoses", "measurements", "medications", "contacts")
_PATIENTS_FILE = "patients.parquet"


def write_copies(database: Database, staged: Collection[str], folder: Path) -> None:
    """From a database of episodes."""
    folder.mkdir()
    database.set(recent_days=_DAYS)
    database.table("recent", sql("cohorts/recent_patients"))
    database.write("FROM recent", folder / _PATIENTS_FILE)
    for name in ("episodes", "episode_members", *(each for each in _EVENT_TABLES if each in staged)):
        database.write(f"FROM {name} SEMI JOIN recent USING (patient_id)", folder / f"{name}.parquet")


def has_all(database: Database, folder: Path, patients: str) -> bool:
    """Whether the copies have every patient of that table."""
    file = folder / _PATIENTS_FILE
    others = f"FROM {patients} ANTI JOIN {parquet(file)} USING (patient_id)"
    return file.exists() and not database.value(f"SELECT EXISTS ({others})")


@contextmanager
def narrowed(database: Database, folder: Path, patients: str) -> Iterator[None]:
    """In the block, the copies stand for their tables, provided that they have all these patients."""
    files = folder.glob("*.parquet") if has_all(database, folder, patients) else ()
    copies = {file.stem: file for file in files if file.name != _PATIENTS_FILE}
    for name, file in copies.items():
        database.execute(f"ALTER VIEW {name} RENAME TO whole_{name}")
        database.view(name, f"FROM {parquet(file)}")
    yield
    for name in copies:
        database.execute(f"DROP VIEW {name}; ALTER VIEW whole_{name} RENAME TO {name}")

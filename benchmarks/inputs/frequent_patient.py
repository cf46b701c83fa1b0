"""Adds to a simulated extract one patient with thousands of encounters."""

from pathlib import Path

import duckdb

PATIENT_ID = "frequent"
TABLES = (
    "patients",
    "encounters",
    "diagnoses",
    "procedures",
    "measurements",
    "medications",
    "contacts",
    "facts",
)


def add_to(extract: Path, encounters: int) -> dict[str, int]:
    """Writes a second file for each table, and tells its rows."""
    with duckdb.connect() as database:
        database.execute("SET enable_progress_bar = false")
        database.execute(f"SET VARIABLE patient = '{PATIENT_ID}'; SET VARIABLE encounters = {encounters}")
        for table in TABLES:
            database.read_csv(extract / f"{table}.csv", header=True, all_varchar=True).create_view(table)
        database.execute(Path(__file__).with_suffix(".sql").read_text())
        return {
            table: database.execute(f"COPY (FROM new_{table}) TO ?", [f"{extract}/{table}_2.csv"]).fetchone()[
                0
            ]
            for table in TABLES
        }

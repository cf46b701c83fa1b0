"""What jobs on a whole project share."""

import sys
from pathlib import Path

import duckdb

from benchmarks.measure import BASELINES, run
from benchmarks.table import Row


def bare_read(extract: Path) -> Row:
    measured = run(sys.executable, BASELINES / "bare_read.py", *sorted(extract.rglob("*.csv*")))
    return Row("bare read", measured, facts=measured.result)


def warehouse(project: Path, release: str = "current") -> duckdb.DuckDBPyConnection:
    return duckdb.connect((project / "output" / release / "warehouse.duckdb").resolve(), read_only=True)


def cohort_facts(project: Path, study: str, release: str = "current") -> str:
    """Shown beside a time, so that a run that does nothing can't look fast."""
    with warehouse(project, release) as database:
        rows, events = (
            database.table(f"cohorts.{study}").aggregate("count(*), count_if(label = 1)").fetchall()[0]
        )
        height, width = database.table(f"features.{study}").shape
    return f"{rows:,} cohort rows, {events or 0:,} events; features {height:,} × {width}"

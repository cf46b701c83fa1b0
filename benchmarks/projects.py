"""What jobs on a whole project share."""

import shutil
import sys
from datetime import date
from functools import partial
from pathlib import Path

import duckdb

from benchmarks.bench import Bench
from benchmarks.inputs.nights import Nights
from benchmarks.measure import BASELINES, readmit, run
from benchmarks.table import Row

DAYS = [date(2024, 12, 28), date(2024, 12, 29), date(2024, 12, 30)]


def hospital(bench: Bench, patients: int, seed: int = 0) -> Path:
    """A simulated project, to be linked and never run."""
    options = "--patients", patients, "--seed", seed
    return bench.kept(
        f"hospital-{patients}-seed-{seed}", lambda folder: readmit("simulate", folder, *options)
    )


def _write_days(patients: int, since: date | None, folder: Path) -> None:
    nights = Nights(folder, patients, since=since)
    shutil.rmtree(folder / "whole")
    for day in DAYS:
        (nights.folder / "extract").mkdir(parents=True, exist_ok=True)
        nights.deliver(day)
        nights.folder.rename(folder / str(day))


def deliveries(bench: Bench, patients: int, since: date | None = None) -> list[Path]:
    """For each of `DAYS`, a project with that day's files. The first has the history `since` then."""
    folder = bench.kept(f"days-{patients}-since-{since}", partial(_write_days, patients, since))
    return [folder / str(day) for day in DAYS]


def link_files(source: Path, project: Path) -> None:
    """Give a project another's settings, and add that one's extract to its own."""
    shutil.copy(source / "readmit.toml", project)
    (project / "extract").mkdir(exist_ok=True)
    for path in (source / "extract").iterdir():
        (project / "extract" / path.name).symlink_to(path)


def linked_project(bench: Bench, source: Path) -> Path:
    """A project with no output yet, on files that are kept."""
    project = bench.new_folder()
    link_files(source, project)
    return project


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


def study_facts(project: Path, study: str) -> str:
    with warehouse(project) as database:
        (status,) = database.execute(
            "SELECT status FROM results.provenance WHERE study = ?", [study]
        ).fetchone()
    return f"{study}: {status}; {cohort_facts(project, study)}"

"""The care team's pages, and backing up and exporting. Large is 5,000 listed patients and 100,000 calls."""

import os
import sys
from datetime import UTC, datetime, timedelta
from functools import cache
from itertools import cycle
from pathlib import Path

import polars as pl

from benchmarks.bench import Bench
from benchmarks.measure import call, counted, readmit, run
from benchmarks.projects import hospital, warehouse
from benchmarks.serving import request
from benchmarks.table import Row, skipped
from readmit_dag.pipeline.exporting import export_release
from readmit_dag.registry.ledger import ledger, stamp
from readmit_dag.settings.databases import EXPORTED_TABLES, Export
from readmit_dag.settings.project import load_project
from tests.remote.servers import MariaDB, PostgreSQL, program, started

_CALLS_EACH = 20


def _listed(bench: Bench) -> int:
    return bench.sized(250, 5000)


def _write_extract(simulated: Path, listed: int, project: Path) -> None:
    """Those who left in the last weeks are copied, each with their history, until the list is long enough."""
    tables = {
        name: pl.read_csv(simulated / f"extract/{name}.csv", infer_schema=False)
        for name in ("patients", "encounters", "diagnoses")
    }
    left = tables["encounters"].filter(
        pl.col("ended_at") > "2024-12-05", kind="inpatient", disposition="home"
    )
    recent = left.select("patient_id").unique()
    copies = recent.join(pl.DataFrame({"copy": range(int(1.25 * listed / recent.height))}), how="cross")
    (project / "extract").mkdir()
    for name, rows in tables.items():
        ids = [column for column in ("patient_id", "encounter_id") if column in rows]
        copied = rows.join(copies, "patient_id").with_columns(
            pl.format("{}-{}", id, "copy").alias(id) for id in ids
        )
        pl.concat([rows, copied.drop("copy")]).write_csv(project / f"extract/{name}.csv")
    settings = (simulated / "readmit.toml").read_text()
    (project / "readmit.toml").write_text(
        f'studies = ["readmission_30d"]\n{settings}[worklist]\ncalls_per_day = 200\n'
    )


@cache
def _project(bench: Bench) -> tuple[Path, list[str]]:
    project, now = bench.new_folder(), datetime.now(UTC)
    _write_extract(hospital(bench, 5000), _listed(bench), project)
    readmit("run", project)
    with warehouse(project) as database:
        listed = database.sql(
            "SELECT patient_id, encounter_id FROM results.worklist ORDER BY rank"
        ).fetchall()
    outcomes = cycle(["no_answer"] * 5 + ["reached", "declined"])
    calls = (
        (*patient, outcome, "A note of the usual length. " * 5, stamp(now - timedelta(seconds=20 * number)))
        for number, patient, outcome in zip(range(_CALLS_EACH * _listed(bench)), cycle(listed), outcomes)
    )
    with ledger(project / "output", writes=True) as connection:
        columns = "patient_id, encounter_id, outcome, note, called_at, recorded_at, recorded_by"
        connection.executemany(
            f"INSERT INTO calls ({columns}) VALUES (?1, ?2, ?3, ?4, ?5, ?5, 'nurse')", calls
        )
    return project, [patient for patient, _ in listed]


def _pages(bench: Bench):
    project, listed = _project(bench)
    bare = request("a page with no data", project, "/docs")
    facts = f"{len(listed):,} patients are listed, with {_CALLS_EACH * _listed(bench):,} calls"
    yield Row(bare.name, bare.measured, facts=facts)
    for name, path in {
        "today's calls": "index.html",
        "everyone, by unit": "index.html?status=all&sort=unit&page=40",
        "a search": "index.html?q=heart+failure",
        "in hospital": "inpatients.html",
        "a patient": f"patient?id={listed[0]}",
        "everyone, to print": "index.html?status=all&page=all",
        "everyone, exported": "to-call.csv?status=all",
        "did it help?": "impact.html",
    }.items():
        yield request(name, project, f"/worklist/{path}", against=bare)
    yield request("a call", project, "/api/calls", {"patient_id": listed[0], "outcome": "reached"}, bare)


def _backup(bench: Bench):
    (project, _), folder = _project(bench), bench.new_folder()
    copy = "import shutil, sys; shutil.copytree(*sys.argv[1:])"
    bare = Row(
        "a copy, by Python", run(sys.executable, "-c", copy, project / "output/state", folder / "copy")
    )
    yield bare
    measured = readmit("backup", folder / "backup", project)
    size = sum(path.stat().st_size for path in (folder / "backup").rglob("*"))
    yield Row("backup", measured, bare, f"{size / 1e6:.0f} MB")


def write_lists(folder: Path, files: Path) -> int:
    with counted(), warehouse(folder) as database:
        copies = (f"COPY results.{name} TO '{files / name}.csv'" for name in EXPORTED_TABLES.values())
        return sum(database.execute(copy).fetchone()[0] for copy in copies)


def export(folder: Path, url: str) -> None:
    """The first export creates the tables. The second, like every night's, replaces their rows."""
    os.environ["LISTS_URL"] = url
    arguments = load_project(folder), Export(url_env="LISTS_URL"), (folder / "output/current").resolve()
    export_release(*arguments)
    with counted():
        export_release(*arguments)


def _export(bench: Bench):
    """A server's work and the imports are not timed."""
    (project, _), folder = _project(bench), bench.new_folder()
    written = call(write_lists, project, folder)
    yield (bare := Row("written as CSV", written, facts=f"{written.result:,} rows"))
    for kind in ("sqlite", "duckdb"):
        yield Row(kind, call(export, project, f"{kind}:///{folder}/lists.{kind}"), bare)
    for kind in (PostgreSQL, MariaDB):
        if not program(kind.needs):
            yield skipped(kind.name, f"{kind.needs} is not installed")
            continue
        with started(kind) as server:
            yield Row(kind.name, call(export, project, server.url(server.new_database())), bare)


JOBS = {"pages": _pages, "backup": _backup, "export": _export}

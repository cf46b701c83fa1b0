"""The care team's pages, with 5,000 patients on the list and 100,000 calls."""

from datetime import UTC, datetime, timedelta
from functools import cache
from itertools import cycle
from pathlib import Path

import polars as pl

from benchmarks.bench import Bench
from benchmarks.measure import readmit
from benchmarks.projects import hospital, warehouse
from benchmarks.serving import request
from benchmarks.table import Row
from readmit_dag.registry.ledger import ledger, stamp

_LISTED, _CALLS = 5000, 100_000


def _write_extract(simulated: Path, project: Path) -> None:
    """Those who left in the last weeks are copied, each with their history, until the list is long enough."""
    tables = {
        name: pl.read_csv(simulated / f"extract/{name}.csv", infer_schema=False)
        for name in ("patients", "encounters", "diagnoses")
    }
    left = tables["encounters"].filter(
        pl.col("ended_at") > "2024-12-05", kind="inpatient", disposition="home"
    )
    recent = left.select("patient_id").unique()
    copies = recent.join(pl.DataFrame({"copy": range(int(1.25 * _LISTED / recent.height))}), how="cross")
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
    _write_extract(hospital(bench, 5000), project)
    readmit("run", project)
    with warehouse(project) as database:
        listed = database.sql(
            "SELECT patient_id, encounter_id FROM results.worklist ORDER BY rank"
        ).fetchall()
    outcomes = cycle(["no_answer"] * 5 + ["reached", "declined"])
    calls = (
        (*patient, outcome, "A note of the usual length. " * 5, stamp(now - timedelta(seconds=20 * number)))
        for number, patient, outcome in zip(range(_CALLS), cycle(listed), outcomes)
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
    yield Row(bare.name, bare.measured, facts=f"{len(listed):,} patients are listed, with {_CALLS:,} calls")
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


JOBS = {"pages": _pages}

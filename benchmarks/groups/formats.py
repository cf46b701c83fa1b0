"""Staging and checking a big table of results, beside DuckDB reading the same files into tables.

Imports are not timed.
"""

from functools import partial
from pathlib import Path

import duckdb

from benchmarks.baselines.bare_read import read_into_tables
from benchmarks.bench import Bench
from benchmarks.measure import call, counted
from benchmarks.projects import linked_project
from benchmarks.steps import build, graph_of
from benchmarks.table import Row

FORMATS = ("native", "parquet", "mimic-iv", "omop", "synthea", "fhir")


def write_project(name: str, rows: int, folder: Path) -> None:
    (folder / "extract").mkdir(parents=True)
    source = f'[source]\npath = "extract"\nformat = "{name.replace("parquet", "native")}"'
    (folder / "readmit.toml").write_text(f'timezone = "America/New_York"\n{source}')
    with duckdb.connect() as connection:
        connection.execute("SET enable_progress_bar = false")
        connection.execute(f"SET VARIABLE rows = {rows}")
        connection.execute(Path(__file__).with_suffix(".sql").read_text())
        listed = connection.execute("SELECT view_name FROM duckdb_views() WHERE view_name ^@ ?", [f"{name}/"])
        for (view,) in listed.fetchall():
            path = folder / "extract" / Path(view).name
            kind = path.suffix[1:].removeprefix("nd")
            connection.execute(f"""COPY (FROM "{view}") TO '{path}' (FORMAT {kind})""")


def stage(folder: Path, rows: int) -> None:
    import great_expectations  # noqa: F401

    with counted():
        checked = graph_of(folder).checked
        build(checked)
    assert checked.staged["measurements"].summary["rows"] == rows


def compare(name: str, bench: Bench):
    rows = bench.sized(100_000, 10_000_000) // (10 if name == "fhir" else 1)
    project = linked_project(bench, bench.kept(f"{name}-{rows}", partial(write_project, name, rows)))
    yield (bare := Row("bare read", call(read_into_tables, project / "extract")))
    yield Row("staged and checked", call(stage, project, rows), bare, f"{rows:,} measurements")


JOBS = {name: partial(compare, name) for name in FORMATS}

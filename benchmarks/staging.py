"""Staging and checking a big table of results, against a bare DuckDB read of the same files.

    python benchmarks/staging.py --rows 10000000 native parquet mimic-iv omop synthea fhir

Each format runs in a process of its own, and times are CPU seconds without imports. The bare read is DuckDB's
default reader for the file type, into a table.
"""

import argparse
import resource
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import duckdb

from readmit_dag.etl.checked import Checked
from readmit_dag.settings.project import load_project
from readmit_dag.store.step import Run

FORMATS = ("native", "parquet", "mimic-iv", "omop", "synthea", "fhir")


def write_project(name: str, rows: int, folder: Path) -> None:
    (folder / "extract").mkdir()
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


def read_bare(folder: Path) -> float:
    started = time.process_time()
    with duckdb.connect() as connection:
        connection.execute("SET enable_progress_bar = false")
        for path in (folder / "extract").iterdir():
            connection.execute(f"CREATE TABLE {path.stem} AS FROM '{path}'")
    return time.process_time() - started


def stage(folder: Path, rows: int) -> tuple[float, float]:
    """CPU seconds, and the most gigabytes held."""
    import great_expectations  # noqa: F401

    started = time.process_time()
    checked = Checked(Run(load_project(folder)))
    for table in checked.staged.values():
        table.extract.materialize()
        table.materialize()
    checked.materialize()
    assert checked.staged["measurements"].summary["rows"] == rows
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return time.process_time() - started, peak / (1e9 if sys.platform == "darwin" else 1e6)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("formats", nargs="+", choices=FORMATS)
    parser.add_argument("--rows", type=int, default=10_000_000)
    options = parser.parse_args()
    for name in options.formats:
        with (
            tempfile.TemporaryDirectory() as scratch,
            ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as apart,
        ):
            folder = Path(scratch)
            write_project(name, options.rows, folder)
            seconds, peak = apart.submit(stage, folder, options.rows).result()
            bare = apart.submit(read_bare, folder).result()
        print(
            f"{name}: bare {bare:.1f} s, staged {seconds:.1f} s, ratio {seconds / bare:.1f}, {peak:.2f} GB",
            flush=True,
        )


if __name__ == "__main__":
    main()

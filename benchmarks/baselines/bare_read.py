"""The floor: DuckDB reads the files and does no more. As a script it takes CSV files, and keeps nothing."""

import csv
import gzip
import sys
from pathlib import Path

import duckdb


def as_text(path: Path) -> str:
    """SQL that reads a CSV file. Naming the columns spares DuckDB its guess at the dialect."""
    with (gzip.open if path.suffix == ".gz" else open)(path, "rt") as file:
        columns = dict.fromkeys(next(csv.reader(file)), "VARCHAR")
    return f"FROM read_csv('{path}', header = true, auto_detect = false, columns = {columns})"


def parse(paths: list[str]) -> int:
    duckdb.execute("SET enable_progress_bar = false")
    # Counting every column stops DuckDB from skipping any.
    queries = (f"SELECT count(*), count(COLUMNS(*)) {as_text(Path(path))}" for path in paths)
    return sum(duckdb.execute(query).fetchone()[0] for query in queries)


def read_into_tables(extract: Path) -> None:
    duckdb.execute("SET enable_progress_bar = false")
    for path in extract.iterdir():
        duckdb.execute(f"CREATE TABLE {path.stem} AS FROM '{path}'")


if __name__ == "__main__":
    print(f"{parse(sys.argv[1:]):,} rows")

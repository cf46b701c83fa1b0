"""The floor: DuckDB parses every column of the CSV files named, as text, and keeps nothing."""

import sys

import duckdb

if __name__ == "__main__":
    duckdb.execute("SET enable_progress_bar = false")
    files = [duckdb.read_csv(path, header=True, all_varchar=True) for path in sys.argv[1:]]
    rows = sum(file.aggregate("count(*), count(COLUMNS(*))").fetchall()[0][0] for file in files)
    print(f"{rows:,} rows in {len(files)} files")

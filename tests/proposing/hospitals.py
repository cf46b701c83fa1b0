"""The simulated hospital as other people would export it."""

from pathlib import Path

import duckdb

SHAPES = ("one_file", "two_systems", "warehouse")


def shaped(extract, *names):
    """A database with the tables of `shapes/<name>.sql`."""
    database = duckdb.connect()
    database.execute("SET VARIABLE extract = ?", [str(extract)])
    for name in ("hospital", *names):
        database.execute((Path(__file__).parent / "shapes" / f"{name}.sql").read_text())
    return database


def export(extract, shape, folder):
    folder.mkdir(parents=True)
    with shaped(extract, shape) as database:
        for (name,) in database.sql("SELECT table_name FROM duckdb_tables() WHERE NOT temporary").fetchall():
            database.sql(f'FROM "{name}"').write_csv(str(folder / f"{name}.csv"), header=True)
    return folder

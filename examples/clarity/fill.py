"""Fills an empty database with the simulated hospital, in tables shaped as Epic Clarity's.

    readmit simulate hospital --patients 5000
    CLARITY_URL=sqlite:///clarity.db python fill.py hospital/extract

It creates its tables, and stops if one of them exists.
"""

import os
import sys
from pathlib import Path

import duckdb
import sqlalchemy as sa

TYPES = {
    "TIMESTAMP": sa.DateTime(),
    "BIGINT": sa.BigInteger(),
    "INTEGER": sa.Integer(),
    "DOUBLE": sa.Double(),
}


def fill(extract: Path, url: str) -> None:
    with duckdb.connect() as shaped, sa.create_engine(url).begin() as target:
        shaped.execute("SET VARIABLE extract = ?", [str(extract)])
        shaped.execute(Path(__file__).with_name("tables.sql").read_text(encoding="utf-8"))
        for (name,) in shaped.sql("SELECT table_name FROM duckdb_tables() WHERE NOT temporary").fetchall():
            kinds = dict(shaped.sql(f"SELECT column_name, column_type FROM (DESCRIBE {name})").fetchall())
            # Unquoted, a name has the case that its server prefers, so the queries run on any of them.
            columns = [sa.Column(each, TYPES.get(kinds[each], sa.String(254)), quote=False) for each in kinds]
            table = sa.Table(name, sa.MetaData(), *columns, quote=False)
            table.create(target)
            for batch in shaped.table(name).to_arrow_reader(50_000):
                target.execute(table.insert(), batch.to_pylist())


if __name__ == "__main__":
    fill(Path(sys.argv[1]), os.environ["CLARITY_URL"])

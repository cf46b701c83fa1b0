"""Pulling a big table from a server on loopback, beside that server's own client writing it to a file.

The server's work and the imports are not timed. The memory is the whole process's.
"""

import os
from functools import partial
from pathlib import Path

from benchmarks.bench import Bench
from benchmarks.measure import call, counted, run
from benchmarks.steps import graph_of
from benchmarks.table import Row, skipped
from tests.remote.servers import PASSWORD, MariaDB, PostgreSQL, program, started

_TABLES = """
    CREATE TABLE patients (patient_id BIGINT);
    CREATE TABLE encounters (encounter_id BIGINT);
    CREATE TABLE measurements (
        patient_id BIGINT, encounter_id BIGINT, measure VARCHAR(20), value DECIMAL(12, 2), unit VARCHAR(20),
        measured_at {time}, resulted_at {time}
    );
    INSERT INTO measurements
    SELECT seq % 99991, seq % 999983, concat('lab_', seq % 40), seq % 9973 / 10.0, 'mmol/L',
        {moment}, {moment}
    FROM {numbers}
"""
# Five years, up to the project's `as_of`.
_SECONDS = "(seq * 7919 % 157766400)"
_DIALECTS = {
    PostgreSQL: {
        "time": "TIMESTAMPTZ",
        "moment": f"TIMESTAMPTZ '2020-01-01 12:00Z' + {_SECONDS} * INTERVAL '1 second'",
        "numbers": "generate_series(1, {rows}::BIGINT) AS seq",
    },
    MariaDB: {
        "time": "DATETIME",
        "moment": f"'2020-01-01 12:00' + INTERVAL {_SECONDS} SECOND",
        "numbers": "seq_1_to_{rows}",
    },
}


def pull(folder: Path, url: str, rows: int) -> None:
    import psycopg  # noqa: F401

    import readmit_dag.sources.pulling  # noqa: F401

    os.environ["EHR_URL"] = url
    (step,) = graph_of(folder).checked.pulls
    with counted():
        step.materialize()
    assert step.summary["tables"]["measurements"] == rows


def _own_client(server, database: str, file: Path) -> Row:
    if isinstance(server, PostgreSQL):
        copy = "COPY measurements TO STDOUT (FORMAT csv)"
        return Row("COPY, by psql", run(program("psql"), server.url(database), "-c", copy, "-o", file))
    client = f"{program('mariadb')} --no-defaults --quick -h 127.0.0.1 -P {server.port} -u analyst {database}"
    select = f"{client} -e 'SELECT * FROM measurements' > {file}"
    return Row("SELECT, by mariadb", run("sh", "-c", select, MYSQL_PWD=PASSWORD))


def compare(kind, bench: Bench):
    if not program(kind.needs):
        yield skipped(kind.name, f"{kind.needs} is not installed")
        return
    rows, folder = bench.sized(100_000, 10_000_000), bench.new_folder()
    settings = 'timezone = "America/New_York"\nas_of = 2024-12-31\n[source]\nurl_env = "EHR_URL"\n'
    with started(kind) as server:
        database = server.new_database()
        with server.connect(database) as connection:
            for statement in _TABLES.format(**_DIALECTS[kind]).format(rows=rows).split(";"):
                connection.exec_driver_sql(statement, execution_options={"no_parameters": True})
        yield (own := _own_client(server, database, folder / "copied"))
        (folder / "copied").unlink()
        timed = partial(call, pull, folder, server.url(database), rows)
        (folder / "readmit.toml").write_text(settings)
        yield Row("pulled", timed(), own, f"{rows:,} measurements")
        if kind is PostgreSQL:
            (folder / "readmit.toml").write_text(
                f'{settings}partial.measurements.date_column = "measured_at"'
            )
            yield Row("pulled into months", timed(), own)
            yield Row("the last three months again", timed(), own)


JOBS = {kind.name: partial(compare, kind) for kind in (PostgreSQL, MariaDB)}

"""An empty database of each kind, and ways to fill it and to pull from it."""

from dataclasses import dataclass
from datetime import UTC, datetime

import pytest
import sqlalchemy as sa

import readmit_dag.remote.duckdb_dialect  # noqa: F401
from readmit_dag.database import parquet
from readmit_dag.sources.pulled import pulled_folder
from tests.remote.servers import Server
from tests.support import NEW_YORK, graph_of, query, write_files

SERVERS = [pytest.param(name, marks=pytest.mark.slow) for name in ("postgresql", "mariadb")]
ALL = ["sqlite", "duckdb", *SERVERS]
HOSPITAL = """
    CREATE TABLE patients (patient_id INTEGER, birth_date DATE, ssn VARCHAR(20));
    INSERT INTO patients VALUES (1, '1950-01-01', '078-05-1120'), (2, '1960-02-02', '078-05-1121');
    CREATE TABLE encounters (
        encounter_id INTEGER, patient_id INTEGER, kind VARCHAR(20),
        started_at VARCHAR(20), ended_at VARCHAR(20)
    );
    INSERT INTO encounters VALUES (10, 1, 'inpatient', '2024-03-01 08:00:00', '2024-03-03 10:00:00');
    CREATE TABLE diagnoses (patient_id INTEGER, code VARCHAR(20), recorded_at DATE);
    INSERT INTO diagnoses VALUES (1, 'I50.9', '2024-03-01'), (2, 'J18.9', '2024-12-01'), (2, 'E11.9', NULL)
"""


@dataclass
class Ehr:
    kind: str
    name: str
    server: Server | None = None

    @property
    def url(self):
        return self.server.url(self.name) if self.server else f"{self.kind}:///{self.name}"

    def connect(self):
        if self.server:
            return self.server.connect(self.name)
        if self.kind == "sqlite":
            return sa.create_engine(self.url, poolclass=sa.NullPool, isolation_level="AUTOCOMMIT").connect()
        url = self.url.replace("duckdb:", "duckdb+readmit:")
        return sa.create_engine(url, poolclass=sa.NullPool).connect()

    def run(self, script):
        """Tells the last statement's rows."""
        with self.connect() as connection:
            for statement in script.split(";"):
                result = connection.exec_driver_sql(statement, execution_options={"no_parameters": True})
            return [tuple(row) for row in result] if result.returns_rows else None

    def tables(self):
        with self.connect() as connection:
            return sorted(sa.inspect(connection).get_table_names())


def write_project(folder, source="", **queries):
    files = {f"queries/{name}.sql": text for name, text in queries.items()}
    return write_files(folder, {"readmit.toml": f'{NEW_YORK}[source]\nurl_env = "EHR_URL"\n{source}'} | files)


def pull(folder, day="2025-01-01", **options):
    """Tells whether anything had changed."""
    now = datetime.fromisoformat(day).replace(tzinfo=UTC, microsecond=datetime.now(UTC).microsecond)
    return graph_of(folder, now=now, **options).checked.pulls[0].materialize()


def pulled(folder, table, columns="*"):
    files = parquet(*pulled_folder(folder / "output").glob(f"{table}.*"))
    return query(f"SELECT {columns} FROM {files} ORDER BY ALL")


def copy_of(folder):
    return {path.name: path.read_bytes() for path in pulled_folder(folder / "output").iterdir()}

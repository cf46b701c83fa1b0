"""A database with typed columns gives the staged tables, cohorts and features that its files give."""

import shutil

import duckdb
import pytest
import sqlalchemy as sa
from sqlalchemy.dialects import mysql

from readmit_dag.database import identifier, literal, parquet
from tests.remote.databases import SERVERS
from tests.support import build, example, graph_of, query, readmit

pytestmark = pytest.mark.slow
STUDY = "readmission_30d"
# The ids differ only in their last digits, which a double would lose.
HARDER = {
    "patient_id": "'9876543210987654321098765432109' || patient_id[2:]",
    "chief_complaint": """chief_complaint || ', "sévère"' || chr(10) || '\\ 痛 🙂'""",
    "unit": "if(unit LIKE '%ology', 'Réa ' || unit, unit)",
}
TYPES = {
    "BIGINT": sa.BigInteger(),
    "BOOLEAN": sa.Boolean(),
    "DATE": sa.Date(),
    "DOUBLE": sa.Double(),
    "DECIMAL(38,0)": sa.Numeric(38, 0),
    "DECIMAL(38,10)": sa.Numeric(38, 10),
    "TIMESTAMP": sa.DateTime(),
    "TIMESTAMP WITH TIME ZONE": sa.DateTime(timezone=True).with_variant(mysql.TIMESTAMP(), "mariadb"),
}


def load(ehr, name, select):
    with duckdb.connect() as own, ehr.connect() as connection:
        own.execute("SET TimeZone = 'America/New_York'")
        if ehr.kind == "duckdb":
            connection.exec_driver_sql("SET TimeZone = 'America/New_York'")
            connection.exec_driver_sql(f"CREATE TABLE {name} AS {select}")
            return
        kinds = {column: kind for column, kind, *_ in own.execute(f"DESCRIBE {select}").fetchall()}
        own.execute(f"CREATE TABLE rows AS {select}; SET TimeZone = 'UTC'")
        rows = own.sql("FROM rows").to_arrow_table().to_pylist()
        if ehr.kind == "mariadb":
            connection.exec_driver_sql("SET time_zone = '+00:00'")
        columns = [sa.Column(column, TYPES.get(kind, sa.Text())) for column, kind in kinds.items()]
        table = sa.Table(name, sa.MetaData(), *columns, mariadb_charset="utf8mb4")
        table.create(connection)
        if rows:
            connection.exec_driver_sql("BEGIN")
            connection.execute(table.insert(), rows)
            connection.exec_driver_sql("COMMIT")


def outputs(folder):
    graph = graph_of(folder)
    features = build(graph.studies[STUDY].features)
    found = {name: step.rows_query() for name, step in graph.checked.staged.items()}
    found["cohort"] = f"FROM {parquet(features.cohort.output.file)}"
    found["features"] = f"FROM {parquet(features.output.file)}"
    return {
        name: query(f"SELECT COLUMNS(*)::VARCHAR FROM ({rows}) ORDER BY ALL") for name, rows in found.items()
    }


def on_database(files, folder, path):
    shutil.copytree(files, folder, ignore=shutil.ignore_patterns(path, "output"))
    settings = folder / "readmit.toml"
    settings.write_text(settings.read_text().replace(f'path = "{path}"', 'url_env = "EHR_URL"'))
    return folder


def with_one_study(folder):
    settings = folder / "readmit.toml"
    settings.write_text(f'studies = ["{STUDY}"]\nworkers = 1\n{settings.read_text()}')
    return folder


def headers(path):
    return path.read_text(encoding="utf-8").partition("\n")[0].split(",")


@pytest.fixture(scope="module")
def simulated(tmp_path_factory):
    folder = tmp_path_factory.mktemp("simulated")
    readmit("simulate", folder, "--patients", 60)
    (folder / "extract/census.csv").unlink()
    for path in folder.glob("extract/*.csv"):
        cells = ", ".join(
            f"{HARDER.get(name, identifier(name))} AS {identifier(name)}" for name in headers(path)
        )
        query(f"COPY (SELECT {cells} FROM read_csv({literal(path)}, all_varchar = true)) TO {literal(path)}")
    return folder, outputs(with_one_study(folder))


def typed(table, name):
    if name.endswith("_at"):
        return "TIMESTAMPTZ" if table != "medications" else "TIMESTAMP"
    kinds = {"patient_id": "DECIMAL(38,0)", "birth_date": "DATE", "planned": "BOOLEAN", "acuity": "DOUBLE"}
    kinds |= {"rank": "DECIMAL(38,10)"} | ({"value": "DECIMAL(38,10)"} if table == "measurements" else {})
    return kinds.get(name, "VARCHAR")


@pytest.mark.parametrize("kind", ["duckdb", *SERVERS])
def test_the_simulated_hospital(simulated, empty, tmp_path):
    files, expected = simulated
    for path in files.glob("extract/*.csv"):
        cells = (
            f"{identifier(each)}::{typed(path.stem, each)} AS {identifier(each)}" for each in headers(path)
        )
        load(
            empty, path.stem, f"SELECT {', '.join(cells)} FROM read_csv({literal(path)}, all_varchar = true)"
        )
    assert len(expected["features"]) > 20
    assert len(expected["patients"][0][0]) == 38
    assert "sévère" in str(expected["encounters"])
    assert outputs(on_database(files, tmp_path / "project", "extract")) == expected


@pytest.fixture(scope="module")
def omop(tmp_path_factory):
    folder = with_one_study(example("mimic-iv-demo-omop", tmp_path_factory.mktemp("omop")))
    return folder, outputs(folder)


@pytest.mark.scenario
@pytest.mark.parametrize("kind", SERVERS)
def test_the_omop_demo(omop, empty, tmp_path):
    files, expected = omop
    for path in files.glob("data/[!2]*.csv.gz"):
        kinds = "['BOOLEAN', 'BIGINT', 'DOUBLE', 'DATE', 'TIMESTAMP']"
        select = f"FROM read_csv({literal(path)}, sample_size = -1, auto_type_candidates = {kinds})"
        load(empty, path.name.partition(".")[0], select)
    assert len(expected["features"]) > 100
    assert outputs(on_database(files, tmp_path / "project", "data")) == expected

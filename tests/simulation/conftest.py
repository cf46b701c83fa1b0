import polars as pl
import pytest

from readmit_dag.simulation import DEMO_PATIENTS, simulate


@pytest.fixture(scope="session")
def demo_hospital(tmp_path_factory):
    folder = tmp_path_factory.mktemp("demo_hospital")
    simulate(folder, patients=DEMO_PATIENTS)
    return folder


@pytest.fixture(scope="session")
def demo_stays(demo_hospital):
    encounters = pl.read_csv(demo_hospital / "extract/encounters.csv", infer_schema=False)
    stays = encounters.filter(kind="inpatient").unique()
    return stays.with_columns(pl.col("started_at", "ended_at").str.to_datetime())

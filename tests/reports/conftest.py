import shutil
from datetime import datetime, timedelta

import polars as pl
import pytest

from readmit_dag.sources.extract import SIMULATED_MARK
from tests.support import readmit, write_files
from tests.training.tables import TABLE, visits

WARDS = {"east": '<img src="x.png"><script>alert(1)</script>', "north": "=1+1", "south": "{=SUM(1,1)}"}
STUDY = f'recipe = "yardsticks"\n{TABLE}time = "seen"\n[feature_sets]\nrule = ["visits"]\n'


def dated_visits(count=3000, **options):
    """Sites and a column have names that a page or a spreadsheet could mistake for code."""
    rows = visits(count, **options).rename({"noise": "<b>noise</b>"})
    start = datetime.fromisoformat("2022-01-01")
    return rows.select(
        pl.exclude("ward"),
        site=pl.col("ward").replace(WARDS),
        seen=pl.Series([start + timedelta(hours=6 * number) for number in range(count)]),
    )


@pytest.fixture(scope="session")
def write_table_project():
    def write(folder, study=STUDY, change=lambda rows: rows, **options):
        rows = change(dated_visits(**options))
        files = {"readmit.toml": 'effort = "quick"\n', "studies/own.toml": study}
        return write_files(folder, files | {"visits.csv": rows.write_csv()})

    return write


@pytest.fixture(scope="session")
def reported(tmp_path_factory, write_table_project):
    folder = write_table_project(tmp_path_factory.mktemp("reports") / "project")
    (folder / SIMULATED_MARK).touch()
    readmit("run", folder)
    return folder


@pytest.fixture
def project(reported, tmp_path):
    return shutil.copytree(reported, tmp_path / "copy", symlinks=True)


@pytest.fixture
def wards():
    return list(WARDS.values())

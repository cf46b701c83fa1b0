"""A run pays only for the tables and the libraries that it needs."""

import subprocess
import sys

import pytest

from readmit_dag.errors import ReadmitError
from readmit_dag.settings.families import families
from tests.support import NEW_YORK, build, graph_of, readmit, warehouse, write_project

pytestmark = pytest.mark.slow

TABLES = {
    "patients": "patient_id,birth_date\np,1950-01-01\n",
    "encounters": "encounter_id,patient_id,kind,started_at,ended_at\n"
    "e,p,inpatient,2024-01-01 08:00,2024-01-03 09:00\n",
}
BROKEN_CONTACTS = "patient_id,kind\np,message\n"


@pytest.mark.scenario
@pytest.mark.parametrize("family", families())
def test_each_family_gets_the_tables_that_it_reads(tmp_path, family):
    study = f'extends = "hip_fracture_windows"\nfeatures.families = ["{family}"]\n'
    study += 'recipe = "yardsticks"\nfeature_sets.rule = []'
    write_project(tmp_path, f'{NEW_YORK}studies = ["own"]', studies={"own": study}, **TABLES)
    features = graph_of(tmp_path).studies["own"].features
    if family == "facts":  # Its columns come from the data.
        with pytest.raises(ReadmitError, match="no fact has 11 patients"):
            build(features)
    else:
        assert build(features).output.names


@pytest.mark.scenario
def test_a_table_that_no_chosen_study_uses_is_named_and_not_read(tmp_path):
    write_project(tmp_path, contacts=BROKEN_CONTACTS, **TABLES)
    printed = readmit("run", tmp_path, "--study", "heart_failure_30d", "--until", "features")
    assert "no study of this run uses them: contacts." in printed
    staged = "SELECT table_name FROM information_schema.tables WHERE table_schema = 'staged'"
    assert ("contacts",) not in warehouse(tmp_path, staged, "preview")
    assert 'no column "occurred_at"' in readmit("check", tmp_path, status=1)
    assert 'no column "occurred_at"' in readmit("run", tmp_path, "--until", "features", status=1)


@pytest.mark.scenario
def test_a_run_that_trains_nothing_imports_no_modelling_library(tmp_path):
    write_project(tmp_path, **TABLES)
    script = (
        "import sys; from pathlib import Path; from readmit_dag.cli.running import run_project; "
        "run_project(Path(sys.argv[1]), ['heart_failure_30d'], 'features'); print(*sys.modules)"
    )
    first, second = (
        set(subprocess.check_output([sys.executable, "-c", script, tmp_path], text=True).split())
        for _ in range(2)
    )
    assert "great_expectations" in first - second
    assert not first & {
        "sklearn",
        "xgboost",
        "polars",
        "pyomo",
        "optuna",
        "distributed",
    }

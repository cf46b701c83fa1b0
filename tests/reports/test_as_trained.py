"""A report describes the model as it was trained, whatever the study file says by now."""

from dataclasses import replace

import pytest

from readmit_dag.settings.effort import EFFORTS
from tests.support import readmit, warehouse

pytestmark = pytest.mark.slow

FIRST = """
recipe = "yardsticks"
max_folds = 2
feature_sets.rule = ["visits"]
candidates.logistic = { model = "logistic", competes = false }
candidates.xgboost = { model = "tree", competes = false }
candidates.old = { model = "logistic", encode = "compact" }
"""
SECOND = 'recipe = "yardsticks"\nfeature_sets.rule = ["pulse"]\nthreshold.share = 0.1\n'
TABLE = '[table]\npath = "visits.csv"\nid = "id"\npatient = "patient"\nlabel = "returned"\ntime = "seen"\n'


@pytest.mark.scenario
def test_a_pinned_model_is_described_as_it_was_trained(tmp_path, write_table_project, monkeypatch):
    def described():
        queries = (
            "FROM results.candidates",
            "FROM results.over_time",
            "SELECT model, rule FROM results.studies",
        )
        methods = dict(warehouse(project, "SELECT item, text FROM results.methods"))
        return methods, [warehouse(project, query) for query in queries]

    monkeypatch.setitem(EFFORTS, "quick", replace(EFFORTS["quick"], max_training_rows=2000))
    project = write_table_project(tmp_path, FIRST + TABLE)
    readmit("run", project)
    methods, tables = described()
    assert all(tables)
    assert "random sample" in methods["10"]
    assert "no flag" in methods["11"]
    assert "made 2 folds" in methods["12a"]
    assert "Of 2 competing" in methods["12c"]

    readmit("models", project, "--study", "own", "--pin", "1")
    # New wording has the model's tables made again.
    (project / "studies/own.toml").write_text(f'{SECOND}wording.rows = "calls"\n{TABLE}')
    assert "keeps the model 0001" in readmit("run", project)
    assert described() == (methods, tables)

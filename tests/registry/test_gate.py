"""A new model takes over unless it is clearly worse on the same recent rows."""

import json
import sys
from datetime import datetime, timedelta

import numpy as np
import polars as pl
import pytest
from scipy.special import expit

from readmit_dag.registry.gate import compare
from readmit_dag.training.rows import Rows
from tests.support import readmit, warehouse, write_files
from tests.training.tables import TABLE, visits

RANDOM = np.random.default_rng(0)
ODDS, NOISE = RANDOM.normal(-1.5, 1, 1500), RANDOM.normal(size=1500)
ROWS = Rows(
    pl.DataFrame({"patient_id": range(1500), "label": (RANDOM.random(1500) < expit(ODDS)).astype(int)})
)


@pytest.mark.parametrize(
    ("new", "serving", "failed"),
    [
        (ODDS, ODDS + NOISE, []),
        (ODDS + NOISE / 30, ODDS, []),
        ((ODDS + NOISE - 1.5) / 2 + 0.1, ODDS, ["AUROC"]),
        (ODDS + 1, ODDS, ["calibration intercept"]),
        (ODDS + 1, ODDS + 0.8, []),
        (2 * ODDS + 1.1, ODDS + 1, ["calibration slope"]),
        (ODDS + 1, None, ["calibration intercept"]),
    ],
    ids=["better", "as good", "worse", "miscalibrated", "both miscalibrated", "another fault", "alone"],
)
def test_what_a_new_model_fails(new, serving, failed):
    found = compare(ROWS, expit(new), None if serving is None else expit(serving))
    assert len(found) == len(failed)
    assert all(words in fault for words, fault in zip(failed, found, strict=True))


def night(folder, *years, options=()):
    """Each year's rows come after the last one's. Returns the number of the model in service."""
    start, rows = datetime.fromisoformat("2020-01-01"), pl.concat(years)
    seen = pl.Series([start + timedelta(hours=3 * number) for number in range(rows.height)])
    rows.with_columns(id=pl.int_range(pl.len()), patient=pl.int_range(pl.len()), seen=seen).write_csv(
        folder / "visits.csv"
    )
    readmit("run", folder, *options)
    return warehouse(folder, "SELECT model_id[:4]::INT FROM results.provenance")[0][0]


@pytest.fixture
def folder(tmp_path):
    command = [sys.executable, "-c", "import sys; open('notices', 'a').write(sys.stdin.read())"]
    study = 'recipe = "yardsticks"\ncandidates.xgboost = { model = "lda", competes = false }'
    study += f'{TABLE}time = "seen"'
    settings = f'effort = "quick"\nnotify = {json.dumps(command)}'
    return write_files(tmp_path, {"readmit.toml": settings, "studies/own.toml": study})


@pytest.mark.scenario
def test_after_a_drift_the_new_model_serves_though_its_own_figure_is_lower(folder):
    before = visits(2000, strength=2)
    assert night(folder, before) == 1
    assert not (folder / "notices").exists()
    assert night(folder, before, visits(5000, seed=1, strength=-1)) == 2
    first, second = (
        json.loads(path.read_text()) for path in sorted(folder.glob("output/state/models/own/*/summary.json"))
    )
    # A prepared table has no aim by default, and so Youden's threshold.
    assert not any(first["threshold_aim"].get(aim) for aim in ("share", "sensitivity"))
    assert second["out_of_fold_auroc"] < first["out_of_fold_auroc"] - 0.1
    assert "own has a new model in service, 0002" in (folder / "notices").read_text()


@pytest.mark.scenario
def test_a_model_that_is_worse_on_recent_rows_is_refused_once_and_said_to_be(folder):
    recent = visits(3000, strength=1)
    assert night(folder, recent) == 1
    with_bad_history = visits(6000, seed=1, strength=-1), recent
    assert night(folder, *with_bad_history) == 1
    assert night(folder, *with_bad_history) == 1
    assert len(list(folder.glob("output/state/models/own/*"))) == 2
    assert (folder / "notices").read_text().count("lower on the same recent rows") == 1

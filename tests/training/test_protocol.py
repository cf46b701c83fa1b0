"""The rules that every study's training follows."""

import os
import subprocess
import sys
import zipfile

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

from readmit_dag.settings.recipe import Threshold
from readmit_dag.training.candidates import CandidateSet
from readmit_dag.training.risk_model import Calibration, RiskModel
from readmit_dag.training.rows import Rows
from readmit_dag.training.selection import CandidateResult, ModelSelection
from tests.support import warehouse
from tests.training.tables import predictions, trained, visits

FENCED = 'features.continuous = ["pulse"]\nfeature_sets.rule = ["visits"]\n'


@pytest.fixture(scope="module")
def steps(tmp_path_factory):
    return trained(tmp_path_factory.mktemp("protocol"), visits(), FENCED)


def test_folds_keep_a_patient_together_and_share_the_events_evenly(steps):
    rows = Rows.read(steps.training.output.folder, "train")
    folds = rows.folds(5, seed=0)
    assert (
        rows.frame.with_columns(fold=folds).group_by("patient_id").agg(pl.n_unique("fold"))["fold"].max() == 1
    )
    assert np.ptp(np.bincount(folds, rows.labels)) <= 3


def test_changing_the_held_out_rows_changes_nothing_fitted_or_chosen(steps, tmp_path):
    held_out = predictions(steps).filter(split="test")["encounter_id"].implode()
    rows, others = visits(), visits(seed=1).with_columns(ward=pl.lit("west"), pulse=pl.col("pulse") * 3)
    changed = rows.with_columns(
        pl.when(pl.col("id").is_in(held_out)).then(others[name]).otherwise(name).alias(name)
        for name in ("pulse", "visits", "ward", "noise", "returned")
    )
    again = trained(tmp_path, changed, FENCED)
    for part in ("chosen", "candidates", "thresholds"):
        assert again.model.summary[part] == steps.model.summary[part]
    assert_frame_equal(
        predictions(again).filter(split="cv"), predictions(steps).filter(split="cv"), check_exact=True
    )
    frame = Rows.read(steps.training.output.folder, "test").frame
    risks = [RiskModel.load(study.model.output.folder).risks(frame) for study in (steps, again)]
    np.testing.assert_array_equal(*risks)


@pytest.mark.scenario
def test_the_order_of_rows_and_the_number_of_cores_change_no_number(steps, tmp_path):
    visits().sample(fraction=1, shuffle=True, seed=1).write_csv(tmp_path / "visits.csv")
    (tmp_path / "readmit.toml").write_text('effort = "quick"')
    (tmp_path / "studies").symlink_to(steps.model.project.folder / "studies")
    command = [sys.executable, "-c", "from readmit_dag.cli.main import app; app()", "run", tmp_path]
    subprocess.run(command, env=os.environ | {"LOKY_MAX_CPU_COUNT": "1"}, check=True)
    found = warehouse(tmp_path, "SELECT model, encounter_id, risk FROM results.predictions ORDER BY ALL")
    assert found == sorted(predictions(steps).select("model", "encounter_id", "risk").rows())


def test_the_saved_model_gives_the_risks_that_it_was_judged_on(steps):
    risks = RiskModel.load(steps.model.output.folder).risks(
        Rows.read(steps.training.output.folder, "test").frame
    )
    judged = predictions(steps).filter(split="test", model=steps.model.summary["chosen"])
    np.testing.assert_allclose(risks, judged["risk"], atol=1e-6)


def test_the_saved_model_and_its_probes_hold_no_training_value(steps):
    values = Rows.read(steps.training.output.folder, "train").frame["noise"].to_numpy()
    with zipfile.ZipFile(steps.model.output.folder / "model.skops") as archive:
        saved = b"".join(map(archive.read, archive.namelist()))
    # A median or a tree's split may fall on a row's value; a stored column would show them all.
    assert np.mean([value.tobytes() in saved for value in values.astype(np.float32)]) < 0.1
    assert not set(pl.read_parquet(steps.model.output.folder / "probes.parquet")["noise"]) & set(values)


@pytest.mark.parametrize(("missed", "expected"), [(5, "logistic"), (12, "forest")])
def test_the_simplest_candidate_within_a_standard_error_of_the_best_is_chosen(steps, missed, expected):
    rows = Rows.read(steps.training.output.folder, "train")
    events = np.flatnonzero(rows.labels)
    # Each misses some events and is otherwise perfect: the forest 4, which gives a gap of 1 ± 3, or 8 ± 4.
    forest, logistic = 2.0 * rows.labels, 2.0 * rows.labels
    forest[events[:4]] = logistic[events[-missed:]] = -1
    entries = {
        "forest": CandidateResult(forest),
        "logistic": CandidateResult(logistic),
        "rule": CandidateResult(0.0 * forest),
    }
    selection = ModelSelection(
        CandidateSet(steps.model.study, steps.model.project.effort, rows.inputs.columns), rows, print
    )
    assert selection.choose(entries) == expected


def test_risk_never_falls_as_the_window_grows():
    frame = pl.DataFrame(
        {"encounter_id": ["a", "b", "a", "b"], "checkpoint_days": 0, "window_days": [90, 90, 30, 30]}
    )
    calibration = Calibration([(0, 30), (0, 90)], [1.0, 1.0], [0.0, 0.0], [0.5, 0.5])
    np.testing.assert_allclose(calibration.risks(frame, np.array([0.2, 0.6, 0.3, 0.4])), [0.3, 0.6, 0.3, 0.4])


@pytest.mark.parametrize(("aim", "measure"), [({"share": 0.1}, "flagged"), ({"sensitivity": 0.8}, "caught")])
def test_a_threshold_meets_its_aim_on_out_of_fold_risks(steps, aim, measure):
    rows = Rows.read(steps.training.output.folder, "train")
    scores = pl.read_parquet(steps.model.output.folder / "out_of_fold.parquet")["score_logistic"].to_numpy()
    calibration = Calibration.fit(rows, scores, Threshold(**aim))
    is_flagged = calibration.risks(rows.frame, scores) >= calibration.thresholds[0]
    reached = {"flagged": is_flagged.mean(), "caught": is_flagged[rows.labels == 1].mean()}
    assert reached[measure] == pytest.approx(*aim.values(), abs=0.01)


def test_too_few_events_is_a_result_and_freezes_nothing(tmp_path):
    steps = trained(tmp_path, visits(count=200))
    assert steps.model.summary == {"status": "too few events"}
    assert not (tmp_path / "output/state/training_sets").exists()


def test_a_row_index_without_a_name_is_no_feature(tmp_path):
    steps = trained(tmp_path, visits(count=100).with_row_index(" "))
    assert steps.features.output.names == ["pulse", "visits", "ward", "noise"]

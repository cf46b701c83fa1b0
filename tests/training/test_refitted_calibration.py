"""A sigmoid is fitted on fold models' scores, and must hold for the model of all rows, in each stratum."""

from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from scipy.special import expit

from readmit_dag.evaluation.calibration import fit_logistic, log_odds
from readmit_dag.settings.effort import EFFORTS
from readmit_dag.settings.recipe import Candidate, Threshold
from readmit_dag.settings.study_files import load_study
from readmit_dag.training.candidates import CandidateSet
from readmit_dag.training.fitted import fit_all
from readmit_dag.training.parallel import fitting_on
from readmit_dag.training.risk_model import Calibration
from readmit_dag.training.rows import STRATUM, Rows
from readmit_dag.training.selection import ModelSelection


def slope(risks, true_risks):
    return fit_logistic(np.column_stack([log_odds(risks), np.ones(len(risks))]), true_risks)[0]


def invented(random, count):
    values = random.normal(size=(count, 4))
    true_risks = expit(values.sum(axis=1) / 2 - 1.5)
    frame = pl.DataFrame(values).with_columns(
        *(pl.lit(None, pl.Int32).alias(name) for name in STRATUM),
        patient_id=pl.int_range(count),
        label=(random.random(count) < true_risks).astype(int),
    )
    return Rows(frame), true_risks


def test_a_shrunken_model_that_spreads_wider_with_more_rows_is_still_calibrated():
    random = np.random.default_rng(0)
    (rows, _), (held_out, true_risks) = invented(random, 12_000), invented(random, 3000)
    shrunken = {"shrunken": Candidate(model="logistic", parameters={"C": 1e-5})}
    study = load_study("readmission_30d", {}).model_copy(update={"candidates": shrunken})
    candidates = CandidateSet(study, replace(EFFORTS["quick"], folds=2), rows.inputs.columns)
    with fitting_on(1):
        scores = {"shrunken": ModelSelection(candidates, rows, print).run()["shrunken"].scores}
        fitted = fit_all(candidates, rows, held_out, scores, {"shrunken": {}}, print)
    of_folds = fitted.cv_calibrations["shrunken"].risks(held_out.frame, fitted.scores["test"]["shrunken"])
    assert slope(of_folds, true_risks) < 0.6
    assert slope(fitted.risks("shrunken", "test"), true_risks) == pytest.approx(1, abs=0.1)
    assert fitted.risks("shrunken", "test").mean() == pytest.approx(true_risks.mean(), rel=0.05)


def test_scores_that_never_vary_keep_their_risk():
    rows, _ = invented(np.random.default_rng(0), 500)
    folds, refitted = np.full(500, 0.2), np.full(500, 0.2)
    calibration = Calibration.fit(rows, folds, Threshold()).for_refitted(rows, folds, refitted)
    assert calibration.risks(rows.frame, refitted) == pytest.approx(rows.labels.mean(), abs=1e-3)


def test_each_checkpoint_has_its_own_slope():
    random = np.random.default_rng(0)
    days, scores = random.choice([0, 7], 20_000), random.normal(-2, 1, 20_000)
    true_risks = expit(np.where(days, 1.5, 0.9) * (scores + 2) - 1.5)
    frame = pl.DataFrame({"checkpoint_days": days, "label": (random.random(20_000) < true_risks).astype(int)})
    frame = frame.with_columns(encounter_id=pl.int_range(20_000), window_days=30)
    risks = Calibration.fit(Rows(frame), expit(scores), Threshold()).risks(frame, expit(scores))
    assert [slope(risks[days == day], true_risks[days == day]) for day in (0, 7)] == pytest.approx(
        [1, 1], abs=0.07
    )

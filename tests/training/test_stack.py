"""The candidates that every recipe has, and the weights of their stack."""

import numpy as np
import polars as pl
import pytest
from scipy.special import expit

from readmit_dag.errors import SettingsError
from readmit_dag.settings.study_files import built_in_studies, load_study
from readmit_dag.training.search import stack_weights
from tests.training.tables import predictions, trained, visits

STACK = {"spline_logistic", "boosting", "stack"}


def test_every_built_in_study_has_the_stack():
    assert all(load_study(name, {}).candidates.keys() >= STACK for name in built_in_studies())


def test_the_weights_are_those_that_a_search_of_every_hundredth_finds():
    random = np.random.default_rng(0)
    scores = random.random((2, 5000))
    labels = random.random(5000) < [0.7, 0.3] @ scores
    likelihoods = np.where(labels, scores, 1 - scores)
    best = max(np.arange(101) / 100, key=lambda w: np.log([w, 1 - w] @ likelihoods).sum())
    assert stack_weights(scores, labels) == pytest.approx([best, 1 - best])
    assert best == pytest.approx(0.7, abs=0.05)


def test_a_member_that_misleads_gets_no_weight():
    risks = np.random.default_rng(0).uniform(0.2, 0.8, 2000)
    labels = np.random.default_rng(1).random(2000) < np.where(risks > 0.5, 0.9, 0.1)
    assert stack_weights(np.array([risks, 1 - risks]), labels).tolist() == [1, 0]


@pytest.mark.slow
def test_codes_too_rare_for_the_yardsticks_are_learned_by_their_group(tmp_path):
    random, rows = np.random.default_rng(0), visits(strength=0)
    starts = random.choice(["I50", "J18", "K35", "M17"], rows.height)
    rows = rows.with_columns(
        dx1=pl.Series([f"{start}.{random.integers(1000)}" for start in starts]),
        returned=random.random(rows.height) < expit(np.where(starts == "I50", 0, -2.5)),
    )
    steps = trained(tmp_path, rows, 'recipe = "stack"\n')
    found = steps.model.summary["candidates"]
    assert steps.model.summary["chosen"] in STACK
    assert min(found[name]["auroc"] for name in STACK) > 0.7 > 0.6 > found["xgboost"]["auroc"]
    held_out = predictions(steps).filter(split="test", model="stack")
    assert held_out["risk"].mean() == pytest.approx(held_out["label"].mean(), abs=0.06)


@pytest.mark.parametrize(
    ("candidate", "message"),
    [
        ('model = "boosting", balance = "over"', "prepares its own inputs"),
        ('model = "logistic", search = "stack"', "weights of a vote"),
    ],
)
def test_a_step_that_does_not_apply_is_refused(tmp_path, candidate, message):
    with pytest.raises(SettingsError, match=message):
        trained(tmp_path, visits(count=10), f"candidates.odd = {{ {candidate} }}\n")

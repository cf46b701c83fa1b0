import subprocess
import sys
from itertools import permutations, product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import linprog
from scipy.stats import multivariate_normal
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.exceptions import ConvergenceWarning

from readmit_dag.estimators import DamipClassifier
from readmit_dag.estimators._damip_scan import best_thresholds


def sample(sizes, shift=1.0, seed=0):
    y = np.repeat(np.arange(len(sizes)), sizes)
    return np.random.default_rng(seed).normal(size=(len(y), 2)) + shift * np.eye(3)[y, :2], y


def gaussian_densities(X, y):
    means = np.array([X[y == k].mean(axis=0) for k in np.unique(y)])
    pooled = np.cov((X - means[y]).T, bias=True)
    return np.column_stack([multivariate_normal(mean, pooled).pdf(X) for mean in means])


def papers_answers(densities, priors, lambdas):
    groups = range(len(priors))
    answers = []
    for f in densities:
        merits = [priors[k] * f[k] - sum(lambdas[h, k] * f[h] for h in groups if h != k) for k in groups]
        answers.append(np.argmax([0, *merits]) - 1)
    return np.array(answers)


def keeps_limits(answers, y, alpha):
    n_groups = y.max() + 1
    shares = np.broadcast_to(alpha, (n_groups, n_groups))
    return all(
        (answers[y == h] == k).sum() <= shares[h, k] * (y == h).sum() + 1e-9
        for h, k in permutations(range(n_groups), 2)
    )


def checked_optimum(model, X, y):
    """How many a rule gets right, once its λ has given the same answers in the paper's formula."""
    answers = model.fit(X, y).assign(X)
    assert model.status_ == "optimal"
    assert (model.lambdas_ >= 0).all()
    assert (papers_answers(gaussian_densities(X, y), model.priors_, model.lambdas_) == answers).all()
    assert keeps_limits(answers, y, model.alpha)
    return (answers == y).sum()


@settings(max_examples=30, deadline=None, derandomize=True, database=None)
@given(
    sizes=st.tuples(st.integers(5, 18), st.integers(3, 12)),
    shift=st.floats(0, 2),
    seed=st.integers(0, 10_000),
    tied=st.booleans(),
    prior=st.floats(0.03, 0.97),
    limits=st.tuples(*[st.sampled_from([0.3, 0.1, 0, 0.5, 1])] * 2),
)
def test_the_scan_and_the_program_reach_the_same_optimum(sizes, shift, seed, tied, prior, limits):
    X, y = sample(sizes, shift, seed)
    X = X.round() if tied else X
    rule = {"alpha": [[0, limits[0]], [limits[1], 0]], "priors": [prior, 1 - prior]}
    scan, program = DamipClassifier(**rule), DamipClassifier(solver="program", **rule)
    assert checked_optimum(scan, X, y) == checked_optimum(program, X, y)
    assert (scan.solver_, program.solver_) == ("scan", "program")


@pytest.mark.parametrize("seed", range(40))
def test_the_scan_equals_a_trial_of_every_pair_of_thresholds(seed):
    rng = np.random.default_rng(seed)
    negatives = rng.normal(size=rng.choice([30, 3000])).round(1)
    positives = np.sort(rng.normal(rng.uniform(0, 3), size=300).round(1))
    false_alarms, misses = rng.integers(len(negatives) + 1), rng.integers(200)
    lower, upper = best_thresholds(negatives.copy(), positives, false_alarms, misses)
    assert best_thresholds(negatives.copy(), positives, false_alarms, misses, may_meet=False) == (
        lower,
        upper,
    )
    cuts = np.arange(-8.05, 8, 0.1)[:, None]
    allowed = (cuts <= cuts.T) & ((positives < cuts).sum(axis=1) <= misses)[:, None]
    allowed &= (negatives > cuts).sum(axis=1) <= false_alarms
    right = (negatives < cuts).sum(axis=1)[:, None] + (positives > cuts).sum(axis=1)
    assert (negatives < lower).sum() + (positives > upper).sum() == right[allowed].max()
    assert (negatives > upper).sum() <= false_alarms
    assert (positives < lower).sum() <= misses


def some_lambda_gives(answers, densities, priors):
    """Whether these answers' strict inequalities can all hold, by a linear program in λ and a margin."""
    pairs = list(permutations(range(3), 2))
    slopes, bounds = [], []
    for answer, f in zip(answers, densities / densities.max(axis=1, keepdims=True), strict=True):
        constant = np.append(priors * f, 0)
        slope = np.array([[f[h] * (k == group) for h, k in pairs] for group in range(4)])
        for other in {0, 1, 2, -1} - {answer}:
            slopes.append([*(slope[answer] - slope[other]), 1])
            bounds.append(constant[answer] - constant[other])
    return -linprog([0] * 6 + [-1], slopes, bounds, bounds=[(0, None)] * 6 + [(None, 1)]).fun > 1e-7


@pytest.mark.parametrize(("seed", "alpha"), [(0, 0), (1, 0), (2, 0), (3, 0.34), (4, 0.34), (5, 0.5)])
def test_three_groups_equal_brute_force(seed, alpha):
    X, y = sample([3, 2, 2], shift=0.3, seed=seed)
    model = DamipClassifier(alpha=alpha)
    optimum = checked_optimum(model, X, y)
    densities = gaussian_densities(X, y)
    every = np.array(list(product([0, 1, 2, -1], repeat=len(y))))
    best_first = every[np.argsort(-(every == y).sum(axis=1), kind="stable")]
    best = next(
        answers
        for answers in best_first
        if keeps_limits(answers, y, alpha) and some_lambda_gives(answers, densities, model.priors_)
    )
    assert optimum == (best == y).sum()


@pytest.mark.parametrize("sizes", [[60, 20], [12, 8, 6]])
def test_scores_are_those_of_lda(sizes):
    X, y = sample(sizes, shift=3)
    X = np.column_stack([X * [1e-3, 1e4], X[:, 0], np.full(len(y), 0.1)])
    model, lda = DamipClassifier().fit(X, y), LinearDiscriminantAnalysis().fit(X[:, :2], y)
    np.testing.assert_allclose(model.predict_proba(X), lda.predict_proba(X[:, :2]), atol=1e-6)


def test_a_weak_rule_reserves_and_a_reserved_case_is_not_right():
    X, y = sample([300, 100], shift=0.2)
    labels = np.array(["no return", "return"])[y]
    model = DamipClassifier(alpha=0.1).fit(X, labels)
    answers = model.judge(X)
    assert set(answers) == {"no return", "return", "reserved"}
    assert model.reserved_share_ == (answers == "reserved").mean()
    assert model.mostly_reserved_
    assert model.score(X, labels) == (answers == labels).mean() < 0.5
    assert model.group_accuracy_[1] == (answers[y == 1] == "return").mean()


def test_a_column_that_is_constant_or_is_the_label_gives_a_finite_rule():
    y = np.arange(20) % 2
    assert DamipClassifier().fit(np.ones((20, 1)), y).reserved_share_ == 1
    assert DamipClassifier().fit(y[:, None], y).score(y[:, None], y) == 1


def test_running_out_of_time_is_reported_and_the_limits_still_hold():
    X, y = sample([40, 40, 40], shift=0.5)
    with pytest.warns(ConvergenceWarning, match="ran out of time"):
        model = DamipClassifier(alpha=0.1, time_limit=1e-6).fit(X, y)
    assert model.status_ == "time_limit"
    assert keeps_limits(model.assign(X), y, 0.1)


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ({"solver": "program", "max_program_rows": 19}, "at most 19 rows, and got 20"),
        ({"alpha": [0.1, 0.2]}, "2 × 2 table"),
        ({"priors": [0.5, 0.6]}, "sum to 1"),
    ],
)
def test_bad_settings_are_refused(setting, message):
    with pytest.raises(ValueError, match=message):
        DamipClassifier(**setting).fit(*sample([10, 10]))


@pytest.mark.slow
def test_the_scan_does_not_import_pyomo():
    script = f"""
import sys
from {DamipClassifier.__module__} import DamipClassifier
DamipClassifier().fit([[0], [1], [2], [3]], [0, 0, 1, 1])
assert "pyomo" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", script], check=True)

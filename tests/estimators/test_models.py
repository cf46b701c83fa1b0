"""Stepwise selection and the SVM, against slow and exact versions."""

import numpy as np
import pytest
from scipy.special import expit, logit
from sklearn.datasets import make_classification
from sklearn.feature_selection import SelectFromModel
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.naive_bayes import BernoulliNB, GaussianNB
from sklearn.svm import SVC, LinearSVC
from sklearn.tree import DecisionTreeClassifier

from readmit_dag.estimators import (
    BalancedBootstrap,
    FourierSVM,
    MixedNaiveBayes,
    StepwiseSelector,
    TopFeatures,
)


def plain_stepwise(X, y):
    def aic(chosen):
        risk = y.mean()
        if chosen:
            columns = X[:, sorted(chosen)]
            model = LogisticRegression(C=np.inf, solver="newton-cholesky", tol=1e-8).fit(columns, y)
            risk = model.predict_proba(columns)[:, 1]
        return 2 * len(chosen) - 2 * np.log(np.where(y, risk, 1 - risk)).sum()

    chosen = set()
    while aic(best := min((chosen ^ {each} for each in range(X.shape[1])), key=aic)) < aic(chosen):
        chosen = best
    return sorted(chosen)


@pytest.mark.parametrize("seed", range(6))
def test_stepwise_chooses_what_refitting_every_move_does(seed):
    random = np.random.default_rng(seed)
    X = random.normal(size=(600, 10))
    X[:, 6:9] = X[:, 6:9] > 1
    # A noisy sum goes in first, and has to come out once its parts are in.
    X[:, 9] = X[:, 0] + X[:, 1] + 0.7 * X[:, 9]
    y = random.random(600) < expit(X[:, 0] + X[:, 1] + 0.3 * X[:, 2] + 0.6 * X[:, 6] - 1)
    assert StepwiseSelector().fit(X, y).get_support(indices=True).tolist() == plain_stepwise(X, y)


@pytest.mark.filterwarnings("error")
def test_stepwise_survives_copied_constant_and_separating_columns():
    random = np.random.default_rng(0)
    signal = random.normal(size=500)
    y = random.random(500) < expit(2 * signal)
    X = np.column_stack([np.ones(500), signal, signal, 1 - 3 * signal, y & (random.random(500) < 0.2)])
    assert StepwiseSelector().fit(X, y).get_support(indices=True).tolist() == [1, 4]
    assert StepwiseSelector().fit(np.column_stack([X, y]), y).get_support(indices=True).tolist() == [5]


@pytest.mark.parametrize("width", [4, 30])
def test_the_svm_ranks_about_as_the_exact_one_does(width):
    random = np.random.default_rng(0)
    X = random.normal(size=(3000, width))
    y = random.random(3000) < expit(2 * X[:, 0] + X[:, 1] ** 2 - 1)
    ours, exact = (
        model.fit(X[:1500], y[:1500]).decision_function(X[1500:])
        for model in (FourierSVM(random_state=0), SVC())
    )
    assert np.corrcoef(ours, exact)[0, 1] > 0.9
    assert roc_auc_score(y[1500:], ours) > roc_auc_score(y[1500:], exact) - 0.02


def test_mixed_naive_bayes_is_bernoulli_on_flags_and_gaussian_on_amounts():
    random = np.random.default_rng(0)
    y = random.integers(2, size=400)
    flags, amounts = random.random((400, 3)) < 0.1 + 0.3 * y[:, None], random.normal(y[:, None], 1, (400, 2))
    # Standardising must not matter, since it comes first in a pipeline.
    X = np.hstack([5.0 * flags - 1, amounts * [1, 100]])
    odds = logit(MixedNaiveBayes().fit(X, y).predict_proba(X)[:, 1])
    parts = [
        BernoulliNB().fit(flags, y).predict_proba(flags),
        GaussianNB().fit(amounts, y).predict_proba(amounts),
    ]
    np.testing.assert_allclose(odds, sum(logit(part[:, 1]) for part in parts) - logit(y.mean()), atol=0.15)


def test_top_features_picks_what_select_from_model_does():
    X, y = make_classification(300, 20, random_state=0)
    for model in (LogisticRegression(), DecisionTreeClassifier(random_state=0)):
        expected = SelectFromModel(model, max_features=3, threshold=-np.inf).fit(X, y)
        assert TopFeatures(model, count=3).fit(X, y).get_support().tolist() == expected.get_support().tolist()


def test_a_balanced_bootstrap_keeps_the_size_and_evens_the_classes():
    X, y = np.arange(1000.0)[:, None], np.arange(1000) < 50
    rows, labels = BalancedBootstrap(random_state=0).fit_resample(X, y)
    assert np.bincount(labels).tolist() == [500, 500]
    assert ((rows[:, 0] < 50) == labels).all()
    assert len(np.unique(rows[~labels])) < 500


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("C", [1e-3, 1, 1e3])
@pytest.mark.parametrize("width", [2, 20])
def test_the_svm_reaches_liblinears_optimum_with_copied_rows_and_columns(C, width):
    random = np.random.default_rng(0)
    X = random.normal(size=(300, width))[:, [0, *range(width)]]
    X[1] = X[0]
    y = np.append([True, False], random.random(298) < expit(4 * X[2:, 0] * X[2:, 2]))
    copies = np.repeat(np.arange(300), random.integers(1, 4, 300))
    X, y = X[copies], y[copies]
    model = FourierSVM(C=C, n_frequencies=64, random_state=0).fit(X, y)
    features = model._features(X, model.wave_scale_).astype(float)
    exact = LinearSVC(C=C / 2, fit_intercept=False, dual=False, tol=1e-10).fit(features, y)

    def loss(weights):
        return weights @ weights + C * (np.maximum(1 - (2 * y - 1) * (features @ weights), 0) ** 2).sum()

    assert loss(model.weights_) == pytest.approx(loss(exact.coef_[0]), rel=2e-6)

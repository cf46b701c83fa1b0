import numpy as np
import pytest
from scipy.special import logit
from sklearn.linear_model import LogisticRegression

from readmit_dag.evaluation.calibration import choose_threshold, fit_logistic, fit_sigmoid


def test_the_sigmoid_is_a_logistic_regression_with_an_intercept_for_each_stratum(scored):
    rows, strata = scored(), np.arange(600) % 2
    # C = 1 is a standard normal prior, from which a large scale frees the slope.
    design = np.column_stack([1000 * logit(rows.risks), 1 - strata, strata])
    oracle = LogisticRegression(C=1, solver="newton-cholesky", tol=1e-9).fit(design, rows.labels)
    expected = [1000 * oracle.coef_[0, 0], *(oracle.intercept_ + oracle.coef_[0, 1:])]
    slope, intercepts = fit_sigmoid(rows.risks, rows.labels, strata)
    assert [slope, *intercepts] == pytest.approx(expected, abs=1e-3)


def test_calibration_never_reverses_a_ranking(scored):
    rows = scored()
    slope, (intercept,) = fit_sigmoid(1 - rows.risks, rows.labels, np.zeros(600, int))
    assert slope > 0
    assert intercept == pytest.approx(logit(rows.labels.mean()), abs=0.05)


def test_separated_classes_have_no_fit():
    x = np.linspace(-1, 1, 20)
    assert np.isnan(fit_logistic(np.column_stack([np.ones(20), x]), (x > 0).astype(int))).all()


def test_thresholds_are_those_of_a_search_through_every_risk(scored):
    rows = scored(digits=2)
    events, others = rows.risks[rows.labels == 1], rows.risks[rows.labels == 0]
    youden = max(rows.risks, key=lambda cut: (events >= cut).mean() - (others >= cut).mean())
    assert choose_threshold(rows.labels, rows.risks) == youden
    sensitive = max(cut for cut in rows.risks if (events >= cut).mean() >= 0.8)
    assert choose_threshold(rows.labels, rows.risks, sensitivity=0.8) == sensitive
    top_tenth = max(cut for cut in rows.risks if (rows.risks >= cut).mean() >= 0.1)
    assert choose_threshold(rows.labels, rows.risks, share=0.1) == top_tenth


def test_a_stratum_with_a_few_rows_and_no_event_stays_near_the_rest(scored):
    rows = scored()
    strata = np.isin(np.arange(600), np.flatnonzero(rows.labels == 0)[:3]).astype(int)
    _, (rest, few) = fit_sigmoid(rows.risks, rows.labels, strata)
    assert rest - 1 < few < rest

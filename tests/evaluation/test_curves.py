import numpy as np
import pytest
from sklearn.calibration import calibration_curve
from sklearn.metrics import roc_curve
from statsmodels.stats.proportion import proportion_confint

from readmit_dag.evaluation import curves
from readmit_dag.evaluation.metrics import Scored


@pytest.mark.parametrize("digits", [1, 12])
def test_every_roc_point_is_one_of_scikit_learns(scored, digits):
    rows = scored(digits=digits)
    x, y, _ = roc_curve(rows.labels, rows.risks, drop_intermediate=False)
    points = curves.roc_points(rows).rows()
    assert len(points) > 5
    assert (points[0], points[-1]) == ((0, 0), (1, 1))
    assert set(points) <= set(zip(x, y, strict=True))


def test_calibration_points_are_scikit_learns_deciles_with_wilson_intervals(scored):
    rows = scored(6000)
    observed, predicted = calibration_curve(rows.labels, rows.risks, n_bins=10, strategy="quantile")
    low, high = proportion_confint(observed * 600, 600, method="wilson")
    points = curves.calibration_points(rows).select("x", "y", "low", "high")
    np.testing.assert_allclose(points.to_numpy().T, [predicted, observed, low, high])


@pytest.mark.parametrize("count", [80, 150, 600])
def test_no_step_of_a_curve_gives_a_small_count_away(scored, count):
    rows = scored(count)
    points = curves.roc_points(rows)
    steps = np.diff(points.to_numpy() * np.bincount(rows.labels), axis=0).round()
    assert steps.min() >= 11


def test_one_patients_many_visits_make_no_band():
    rows = Scored(np.arange(200) % 2, np.linspace(0, 1, 200), np.arange(200) % 5, 5)
    assert curves.roc_points(rows).is_empty()
    assert curves.calibration_points(rows).is_empty()

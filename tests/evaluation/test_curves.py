import numpy as np
import pandas as pd
import pytest
from dcurves import dca
from scipy.stats import chisquare
from sklearn.calibration import calibration_curve
from sklearn.metrics import precision_recall_curve, roc_curve
from statsmodels.stats.proportion import proportion_confint

from readmit_dag.evaluation import curves
from readmit_dag.evaluation.curves import risk_bands
from readmit_dag.evaluation.metrics import Scored


def rounded(points):
    return set(map(tuple, np.round(points, 10)))


@pytest.mark.parametrize("digits", [1, 12])
def test_every_point_of_roc_and_precision_recall_is_one_of_scikit_learns(scored, digits):
    rows = scored(digits=digits)
    x, y, _ = roc_curve(rows.labels, rows.risks, drop_intermediate=False)
    points = curves.roc_points(risk_bands(rows)).rows()
    assert len(points) > 5
    assert rounded([points[0], points[-1]]) == {(0, 0), (1, 1)}
    assert rounded(points) <= rounded(np.column_stack([x, y]))
    precision, recall, _ = precision_recall_curve(rows.labels, rows.risks)
    points = curves.precision_recall_points(risk_bands(rows)).rows()
    assert rounded(points) <= rounded(np.column_stack([recall, precision]))


def test_calibration_points_are_scikit_learns_deciles_with_wilson_intervals(scored):
    rows = scored(6000)
    observed, predicted = calibration_curve(rows.labels, rows.risks, n_bins=10, strategy="quantile")
    low, high = proportion_confint(observed * 600, 600, method="wilson")
    points = curves.calibration_points(risk_bands(rows)).select("x", "y", "low", "high")
    np.testing.assert_allclose(points.to_numpy().T, [predicted, observed, low, high])


def test_hosmer_lemeshow_is_pearsons_test_on_the_deciles_with_ten_degrees_of_freedom(scored):
    rows = scored(6000)
    rates = np.array(calibration_curve(rows.labels, rows.risks, n_bins=10, strategy="quantile"))
    expected = chisquare(*600 * np.hstack([rates, 1 - rates]), ddof=9)
    assert curves.hosmer_lemeshow(risk_bands(rows)) == pytest.approx(tuple(expected), rel=1e-6, abs=0)


def test_net_benefit_is_that_of_dcurves(scored):
    rows = scored()
    table, bands = pd.DataFrame({"label": rows.labels, "risk": rows.risks}), risk_bands(rows)
    for policy, points in ("risk", curves.decision_points(bands)), ("all", curves.flag_all_points(bands)):
        expected = dca(table, "label", ["risk"], thresholds=points["x"].to_list())
        assert points["y"].to_list() == pytest.approx(list(expected[expected.model == policy].net_benefit))


def test_each_step_of_flagging_counts_the_rows_at_or_above_its_threshold(scored):
    rows = scored(digits=2)
    at_own_threshold = (rows.risks >= 0.37).sum()
    steps = curves.flagging_steps(risk_bands(rows, first_cut=at_own_threshold))
    assert at_own_threshold in steps["flagged"]
    for threshold, flagged, caught in steps.rows():
        assert (flagged, caught) == (
            (rows.risks >= threshold).sum(),
            rows.labels[rows.risks >= threshold].sum(),
        )


@pytest.mark.parametrize("count", [80, 150, 600])
def test_no_band_gives_a_small_count_away(scored, count):
    bands = risk_bands(scored(count), first_cut=3)
    assert bands["rows"].sum() == count
    assert min(bands["events"].min(), (bands["rows"] - bands["events"]).min()) >= 11


def test_one_patients_many_visits_make_no_band():
    rows = Scored(np.arange(200) % 2, np.linspace(0, 1, 200), np.arange(200) % 5, 5)
    assert curves.roc_points(risk_bands(rows)).is_empty()

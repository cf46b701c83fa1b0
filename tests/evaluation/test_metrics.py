import numpy as np
import pytest
from scipy.special import logit
from sklearn import metrics as sklearn
from statsmodels.genmod.families import Binomial
from statsmodels.genmod.generalized_linear_model import GLM

from readmit_dag.evaluation import metrics
from readmit_dag.evaluation.bootstrap import Estimate, estimate, resample
from readmit_dag.evaluation.metrics import Scored


def by_scikit_learn(labels, risks):
    flags = risks >= 0.3
    return {
        "auroc": sklearn.roc_auc_score(labels, risks),
        "auprc": sklearn.average_precision_score(labels, risks),
        "brier": sklearn.brier_score_loss(labels, risks),
        "event_rate": labels.mean(),
        "mean_risk": risks.mean(),
        "sensitivity": sklearn.recall_score(labels, flags),
        "specificity": sklearn.recall_score(labels, flags, pos_label=0),
        "ppv": sklearn.precision_score(labels, flags),
        "npv": sklearn.precision_score(labels, flags, pos_label=0),
        "accuracy": sklearn.accuracy_score(labels, flags),
        "f1": sklearn.f1_score(labels, flags),
    }


def by_statsmodels(labels, risks):
    x, ones = logit(risks), np.ones(len(risks))
    return {
        "calibration_slope": GLM(labels, np.column_stack([ones, x]), Binomial()).fit().params[1],
        "calibration_intercept": GLM(labels, ones, Binomial(), offset=x).fit().params[0],
    }


def weighted(statistic, weights):
    return {name: values[0] for name, values in statistic(weights[:, None].astype(float)).items()}


def repeated(rows, weights):
    return rows.labels.repeat(weights[rows.patients]), rows.risks.repeat(weights[rows.patients])


@pytest.mark.parametrize("digits", [1, 2, 12])
@pytest.mark.parametrize("is_resampled", [False, True])
def test_weights_give_what_scikit_learn_gives_for_repeated_rows(scored, digits, is_resampled):
    rows = scored(seed=digits, digits=digits)
    weights = np.random.default_rng(1).poisson(is_resampled, rows.patient_count) + (not is_resampled)
    found = weighted(metrics.discrimination(rows), weights)
    found |= weighted(metrics.accuracy(rows, rows.risks >= 0.3), weights)
    assert found == pytest.approx(by_scikit_learn(*repeated(rows, weights)))


def test_calibration_slope_and_intercept_are_those_of_statsmodels(scored):
    rows = scored()
    found = weighted(metrics.calibration(rows), np.ones(rows.patient_count))
    assert found == pytest.approx(by_statsmodels(rows.labels, rows.risks))


def test_one_newton_step_is_close_to_refitting_a_resample(scored):
    rows = scored(4000)
    weights = np.random.default_rng(1).poisson(1, rows.patient_count)
    found = weighted(metrics.calibration(rows), weights)
    assert found == pytest.approx(by_statsmodels(*repeated(rows, weights)), abs=0.005)


def test_auroc_within_strata_is_averaged_by_events_and_skips_a_stratum_of_one_class(scored):
    rows = scored()
    strata = np.where((rows.labels == 0) & (rows.patients < 20), 2, np.arange(600) % 3 == 0)
    parts = [rows.where(strata == stratum) for stratum in (0, 1)]
    each = [sklearn.roc_auc_score(part.labels, part.risks) for part in parts]
    expected = np.average(each, weights=[part.labels.sum() for part in parts])
    assert metrics.auroc(rows.labels, rows.risks, strata) == pytest.approx(expected)


@pytest.mark.parametrize("label", [0, 1])
def test_one_class_gives_no_estimate_and_no_error(label):
    rows = Scored(np.full(30, label), np.linspace(0.1, 0.9, 30), np.arange(30), 30)
    statistics = {
        "ranking": metrics.discrimination(rows),
        "within": metrics.discrimination_within(rows, np.arange(30) % 2),
        "calibration": metrics.calibration(rows),
    }
    found = resample(statistics, 30, 20, seed=0)
    for values in found["ranking"]["auroc"], found["within"]["auroc"], *found["calibration"].values():
        assert len(values) == 21
        assert estimate(values) == Estimate(None, None, None)


def test_a_constant_risk_has_chance_auroc_and_no_slope():
    rows = Scored(np.arange(40) % 4 // 3, np.full(40, 0.25), np.arange(40), 40)
    assert weighted(metrics.discrimination(rows), np.ones(40)) == {"auroc": 0.5, "auprc": 0.25}
    found = weighted(metrics.calibration(rows), np.ones(40))
    assert np.isnan(found["calibration_slope"])
    assert found["calibration_intercept"] == pytest.approx(0)

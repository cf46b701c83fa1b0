import numpy as np
import pytest
from scipy import stats
from scipy.special import expit

from readmit_dag.evaluation import bootstrap, metrics
from readmit_dag.evaluation.bootstrap import Estimate, estimate, resample, standard_error
from readmit_dag.evaluation.metrics import Scored


def test_the_interval_of_a_mean_is_scipys():
    values = np.random.default_rng(0).exponential(size=200)
    mean = {"all": lambda weights: {"mean": values @ weights / weights.sum(axis=0)}}
    found = resample(mean, 200, 4000, seed=1)["all"]["mean"]
    expected = stats.bootstrap([values], np.mean, n_resamples=4000, method="percentile", rng=2)
    assert estimate(found) == pytest.approx((values.mean(), *expected.confidence_interval), abs=0.015)
    assert standard_error(found) == pytest.approx(expected.standard_error, rel=0.06)


def test_resamples_are_paired_and_do_not_depend_on_the_block_size(scored, monkeypatch):
    rows = scored()
    statistics = {"one": metrics.discrimination(rows), "other": metrics.discrimination(rows)}
    whole = resample(statistics, rows.patient_count, 50, seed=3)
    monkeypatch.setattr(bootstrap, "_WEIGHTS_AT_ONCE", 7 * rows.patient_count)
    in_blocks = resample(statistics, rows.patient_count, 50, seed=3)
    assert whole["one"]["auroc"].std() > 0
    np.testing.assert_allclose(whole["one"]["auroc"], in_blocks["other"]["auroc"])


def test_there_is_no_interval_when_many_resamples_have_no_value():
    assert estimate(np.array([0.7, *[0.6] * 8, np.nan, np.nan])) == Estimate(0.7, None, None)


def repeat_patients(random, count):
    """A patient's visits share most of their risk, a part of which the model does not see."""
    patients = np.arange(count).repeat(random.geometric(0.3, count))
    seen = random.normal(0, 0.9, count)[patients] + random.normal(0, 0.3, len(patients))
    unseen = random.normal(0, 1.5, count)[patients]
    labels = (random.random(len(patients)) < expit(seen + unseen - 2)).astype(int)
    return Scored(labels, expit(0.8 * seen - 1.5), patients, count)


def estimates(rows, resamples, seed):
    statistics = [metrics.discrimination(rows), metrics.accuracy(rows, rows.risks > 0.25)]
    statistics.append(metrics.calibration(rows))
    found = resample(dict(enumerate(statistics)), rows.patient_count, resamples, seed)
    return {name: estimate(values) for part in found.values() for name, values in part.items()}


@pytest.fixture(scope="module")
def coverages():
    """For each metric, the share of intervals that hold the truth: resampling patients, and rows."""
    random = np.random.default_rng(0)
    truth = estimates(repeat_patients(random, 500_000), 0, 0)
    by_patient, by_row = [], []
    for seed in range(400):
        rows = repeat_patients(random, 800)
        as_strangers = Scored(rows.labels, rows.risks, np.arange(len(rows.labels)), len(rows.labels))
        for hits, sample in (by_patient, rows), (by_row, as_strangers):
            found = estimates(sample, 1000, seed)
            hits.append([found[name].low <= true.value <= found[name].high for name, true in truth.items()])
    coverage, naive = (dict(zip(truth, np.mean(hits, axis=0), strict=True)) for hits in (by_patient, by_row))
    for name in truth:
        print(f"{name:22} by patient {coverage[name]:.1%}, by row {naive[name]:.1%}")
    return coverage, naive


def is_near_95_percent(share):
    """Within three standard errors of a share of 400."""
    return 0.917 <= share <= 0.98


@pytest.mark.acceptance
def test_intervals_cover_the_truth_with_repeat_patients_where_resampling_rows_does_not(coverages):
    coverage, naive = coverages
    assert {name for name, share in coverage.items() if not is_near_95_percent(share)} <= {"auprc"}
    assert max(naive.values()) < 0.85


@pytest.mark.acceptance
@pytest.mark.xfail(
    strict=True,
    raises=AssertionError,
    reason="covers 90.8%, short of 91.7%: with 800 patients, resamples understate the AUPRC's spread by 12%",
)
def test_the_interval_of_the_auprc_covers_the_truth(coverages):
    assert is_near_95_percent(coverages[0]["auprc"])

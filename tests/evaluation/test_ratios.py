import numpy as np
import pytest
from scipy import sparse
from scipy.stats import poisson

from readmit_dag.evaluation.ratios import Chance, interval, limits

PRECISIONS = np.array([5.0, 20, 80, 5000])


@pytest.mark.parametrize("level", [0.95, 0.998])
def test_a_ratio_on_a_limit_has_an_interval_that_ends_at_one(level):
    low, high = limits(PRECISIONS[1:], level)
    assert interval(high, PRECISIONS[1:], level)[0] == pytest.approx(1)
    assert interval(low, PRECISIONS[1:], level)[1] == pytest.approx(1)


def test_the_limits_hold_their_level_for_poisson_counts():
    means = np.linspace(3, 60, 500)
    low, high = limits(means, 0.95)
    below, above = poisson.cdf(np.ceil(low * means) - 1, means), poisson.sf(np.floor(high * means), means)
    assert (below.mean(), above.mean()) == pytest.approx((0.025, 0.025), abs=0.003)


def test_without_events_the_interval_starts_at_zero():
    low, high = interval(np.zeros(4), PRECISIONS)
    assert (low == 0).all()
    assert (high > 0).all()


def test_copies_of_a_row_add_no_precision_and_a_large_group_sets_its_own_standard():
    labels, groups = np.tile([1, 0, 0, 0], 100), (np.arange(400) >= 100).astype(int)

    def variances(copies):
        rows = np.repeat(np.arange(400), copies)
        chance = Chance(
            labels[rows], np.full(len(rows), 0.25), rows, sparse.csr_array(np.ones((len(rows), 1))), 0
        )
        return chance.variances(groups[rows])

    # As in a hypergeometric draw, both groups have n p (1 - p) (1 - n / N).
    assert variances(1) == pytest.approx([100 * 0.25 * 0.75 * 0.75] * 2)
    assert variances(3) == pytest.approx(9 * variances(1))

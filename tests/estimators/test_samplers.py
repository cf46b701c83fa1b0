import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from imblearn import under_sampling
from sklearn.utils._testing import set_random_state
from threadpoolctl import threadpool_limits

from readmit_dag import estimators

SAMPLERS = pytest.mark.parametrize("name", ["TomekLinks", "OneSidedSelection"])


@SAMPLERS
@settings(max_examples=60, deadline=None, derandomize=True, database=None)
@given(
    seed=st.integers(0, 10_000),
    size=st.integers(10, 500),
    width=st.sampled_from([1, 3, 20, 80]),
    shares=st.sampled_from([(0.9, 0.1), (0.5, 0.5), (0.2, 0.7, 0.1)]),
    has_ties=st.booleans(),
    offset=st.sampled_from([0, 1000]),
    dtype=st.sampled_from([np.float32, np.float64]),
)
def test_the_rows_are_imbalanced_learns(name, seed, size, width, shares, has_ties, offset, dtype):
    random = np.random.default_rng(seed)
    X = random.random((size, width)) < 0.1 if has_ties else random.normal(size=(size, width))
    X, y = (X + offset).astype(dtype), random.choice(len(shares), size, p=shares)
    y[: 2 * len(shares)] = np.repeat(range(len(shares)), 2)  # imbalanced-learn fails on a class of one row
    ours, theirs = getattr(estimators, name)(), getattr(under_sampling, name)()
    with threadpool_limits(1):
        for sampler in (ours, theirs):
            set_random_state(sampler, seed)
            sampler.fit_resample(X, y)
    assert ours.sample_indices_.tolist() == theirs.sample_indices_.tolist()


@SAMPLERS
def test_a_large_table_is_sampled_first_at_its_class_ratio(name):
    X, y = np.random.default_rng(0).normal(size=(1000, 5)), np.arange(1000) % 10 == 0
    sampler = getattr(estimators, name)(max_rows=200, random_state=0)
    kept, labels = sampler.fit_resample(X, y)
    assert len(kept) <= 200
    assert labels.sum() == 20
    assert np.array_equal(kept, X[sampler.sample_indices_])

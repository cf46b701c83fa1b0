import numpy as np
import pytest
from imblearn import under_sampling

from readmit_dag import estimators

SAMPLERS = pytest.mark.parametrize("name", ["TomekLinks", "OneSidedSelection"])


@SAMPLERS
@pytest.mark.parametrize("strategy", ["auto", "all", [1]])
def test_the_rows_are_imbalanced_learns(name, strategy):
    random = np.random.default_rng(0)
    X, y = random.normal(size=(300, 3)), random.choice(3, 300, p=(0.2, 0.7, 0.1))
    ours = getattr(estimators, name)(sampling_strategy=strategy, random_state=0)
    theirs = getattr(under_sampling, name)(sampling_strategy=strategy)
    if name == "OneSidedSelection":
        theirs.set_params(random_state=0)
    for sampler in (ours, theirs):
        sampler.fit_resample(X, y)
    assert ours.sample_indices_.tolist() == theirs.sample_indices_.tolist() != list(range(300))


@SAMPLERS
def test_a_large_table_is_sampled_first_at_its_class_ratio(name):
    X, y = np.random.default_rng(0).normal(size=(1000, 5)), np.arange(1000) % 10 == 0
    sampler = getattr(estimators, name)(max_rows=200, random_state=0)
    kept, labels = sampler.fit_resample(X, y)
    assert len(kept) <= 200
    assert labels.sum() == 20
    assert np.array_equal(kept, X[sampler.sample_indices_])

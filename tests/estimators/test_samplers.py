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
def test_a_large_table_loses_only_the_rows_that_the_method_drops(name):
    X, y = np.random.default_rng(0).normal(size=(1000, 5)), np.arange(1000) % 10 == 0
    sampler = getattr(estimators, name)(max_rows=200, random_state=0)
    kept, labels = sampler.fit_resample(X, y)
    whole, _ = getattr(estimators, name)(max_rows=None, random_state=0).fit_resample(X, y)
    assert len(kept) == pytest.approx(len(whole), abs=40)
    assert len(set(sampler.sample_indices_)) == len(kept) < 1000
    assert labels.sum() == 100
    assert np.array_equal(kept, X[sampler.sample_indices_])


@SAMPLERS
def test_a_part_without_the_rare_class_is_kept_whole(name):
    X, y = np.random.default_rng(0).normal(size=(100, 2)), np.arange(100) < 2
    sampler = getattr(estimators, name)(max_rows=20, random_state=0)
    kept, labels = sampler.fit_resample(X, y)
    assert len(kept) > 60
    assert labels.sum() == 2

import numpy as np
import pytest

from readmit_dag.estimators import DamipClassifier, SwarmSelector
from readmit_dag.estimators._swarm_fitness import SubsetFitness, deal_folds


def plant(n_rows=600, n_columns=12, n_planted=2, shift=1.5, rate=0.2, seed=0):
    rng = np.random.default_rng(seed)
    y = (rng.random(n_rows) < rate).astype(int)
    X = rng.normal(size=(n_rows, n_columns))
    planted = rng.choice(n_columns, n_planted, replace=False)
    X[:, planted] += shift * y[:, None]
    return X, y, planted


def small(**settings):
    return SwarmSelector(
        **{"max_features": 3, "n_iterations": 10, "n_folds": 3, "random_state": 0} | settings
    )


@pytest.mark.parametrize("alpha", [0.3, 0, 1, [[0, 1], [0.3, 0]]])
@pytest.mark.parametrize("shift", [0.2, 1.5])
@pytest.mark.parametrize("flags", [False, True])
def test_the_fitness_equals_refitting_the_classifier_in_each_fold(alpha, shift, flags):
    X, y, planted = plant(n_rows=601, shift=shift)
    X = (X > 0.5).astype(float) if flags else X
    X[:, -1] = 7
    folds = deal_folds(y, None, 4, np.random.RandomState(0))
    subsets = np.array([[*planted, 11], [0, 0, planted[0]], [1, 2, 3]])
    expected = np.zeros((3, 2))
    for index, subset in enumerate(subsets):
        for held in folds == np.arange(4)[:, None]:
            answers = (
                DamipClassifier(alpha=alpha).fit(X[~held][:, subset], y[~held]).assign(X[held][:, subset])
            )
            expected[index] += np.bincount(y[held], weights=answers == y[held])
    np.testing.assert_array_equal(SubsetFitness(X, y, folds, alpha).count_right(subsets), expected)


def test_folds_keep_groups_whole_and_share_out_the_positives():
    _, y, _ = plant()
    groups = np.random.default_rng(0).integers(250, size=len(y)).astype(str)
    folds = deal_folds(y, groups, 5, np.random.RandomState(0))
    assert len(set(zip(groups, folds, strict=True))) == len(set(groups))
    assert np.ptp(np.bincount(folds, weights=y)) <= np.unique_counts(groups[y == 1]).counts.max()


def test_a_class_that_lies_in_one_group_is_refused():
    X, y, _ = plant()
    with pytest.raises(ValueError, match="at least two folds"):
        small().fit(X, y, groups=np.where(y, -1, np.arange(len(y))))


def test_the_results_describe_the_search():
    X, y, planted = plant()
    calls = []
    selector = small(n_restarts=2, min_accuracy=0.65, n_reported=1000)
    selector.fit(X, y, progress=lambda *call: calls.append(call))
    assert calls == [(done, 6) for done in range(1, 7)]
    assert selector.support_[planted].all()
    assert selector.estimator_.score(selector.transform(X), y) > 0.85
    assert [len(best["features"]) for best in selector.best_by_size_] == [1, 2, 3]
    subsets = selector.subsets_
    assert len({tuple(subset["features"]) for subset in subsets}) == selector.n_qualifying_ > 1
    assert all(min(subset["group_accuracy"]) > 0.65 for subset in subsets)
    assert (np.diff([subset["accuracy"] for subset in subsets]) <= 0).all()
    shares = [np.mean([column in subset["features"] for subset in subsets]) for column in range(12)]
    np.testing.assert_allclose(selector.feature_frequencies_, shares)
    assert 0 < selector.n_evaluated_ < selector.n_remembered_


def test_when_nothing_qualifies_the_best_are_shown_as_such():
    selector = small().fit(*plant(shift=0)[:2])
    assert selector.n_qualifying_ == 0
    assert [subset["qualifies"] for subset in selector.subsets_] == [False] * 3
    assert selector.subsets_[0]["accuracy"] == max(best["accuracy"] for best in selector.best_by_size_)


def test_a_subset_that_qualifies_does_not_displace_a_more_accurate_one():
    X, y, _ = plant(n_rows=2000, n_planted=3, shift=0.9, rate=0.05, seed=1)
    selectors = [small(min_accuracy=bar).fit(X, y) for bar in (0, 0.7)]
    assert selectors[1].subsets_[0]["qualifies"]
    assert selectors[1].subsets_[0]["accuracy"] < selectors[1].best_["accuracy"]
    np.testing.assert_array_equal(*(selector.support_ for selector in selectors))


def test_too_many_rows_for_the_program_are_refused_before_the_search():
    selector = small(estimator=DamipClassifier(solver="program", max_program_rows=100))
    with pytest.raises(ValueError, match="at most 100 rows"):
        selector.fit(*plant()[:2], progress=lambda *_: pytest.fail("the search ran"))


@pytest.mark.slow
def test_the_number_of_workers_changes_nothing():
    X, y, _ = plant(n_columns=40)
    alone, together = (small(n_restarts=2, n_jobs=n_jobs).fit(X, y) for n_jobs in (1, 2))
    assert (alone.subsets_, alone.n_evaluated_) == (together.subsets_, together.n_evaluated_)


@pytest.mark.acceptance
@pytest.mark.parametrize("shift", [0.4, 0.7])
def test_four_of_five_planted_factors_are_found_in_nine_of_ten_seeds(shift):
    found = []
    for seed in range(10):
        X, y, planted = plant(15_000, 96, n_planted=5, shift=shift, rate=0.037, seed=seed)
        found.append(SwarmSelector(random_state=seed).fit(X, y).support_[planted].sum())
    assert sum(count >= 4 for count in found) >= 9

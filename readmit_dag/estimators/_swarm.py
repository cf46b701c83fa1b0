"""Feature selection by particle swarm, with cross-validated DAMIP accuracy as the fitness."""

from collections import defaultdict
from collections.abc import Callable
from numbers import Integral, Real
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import clone
from sklearn.utils import check_consistent_length, check_random_state
from sklearn.utils._param_validation import Interval
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import validate_data

from readmit_dag.estimators._damip import DamipClassifier
from readmit_dag.estimators._selector import TwoClassSelector
from readmit_dag.estimators._swarm_fitness import SubsetFitness, deal_folds
from readmit_dag.estimators._swarm_search import N_PARTICLES, Swarm
from readmit_dag.estimators._threads import one_thread

_COUNT = Interval(Integral, 1, None, closed="left")
_SHARE = Interval(Real, 0, 1, closed="both")
_PULL = Interval(Real, 0, None, closed="left")


class SwarmSelector(TwoClassSelector):
    """Search for the few columns on which a two-group DAMIP rule is most accurate.

    The accuracies it reports were searched on, so they are optimistic.

    Parameters
    ----------
    estimator : the `DamipClassifier` whose limits the search obeys; by default, one with its defaults.
    min_features, max_features : every subset size from one to the other is searched.
    n_restarts, n_iterations : the cycles for each size, and the iterations of 36 particles in a cycle.
    n_folds : the folds of the fitness.
    inertia, own_pull, neighbour_pull : ω, c₁ and c₂ of the velocity update.
    min_accuracy : a subset qualifies if its accuracy is over this in both groups.
    n_reported : the most subsets to list in `subsets_`.
    n_jobs : the cycles to run at once, or None for joblib's configuration. The result does not depend on it.

    Attributes
    ----------
    support_ : the chosen columns: the most accurate subset, whether or not it qualifies. A rule misses
        as many of a rare class as `alpha` allows, so chance decides which good subsets pass a bar near that.
    estimator_ : the rule fitted to those columns.
    subsets_ : the qualifying subsets, best first; if there are none, the best of each size. Each is a
        dict of "features" (column numbers), "accuracy", "group_accuracy" and "qualifies".
    best_, best_by_size_ : the chosen subset, and the most accurate of each size, in the same form.
    n_qualifying_ : the number of distinct subsets that qualify.
    feature_frequencies_ : each column's share of all those subsets, or of `subsets_` if there are none.
    n_evaluated_, n_remembered_ : the particles' visits that were computed, and those that were repeats.
    """

    _parameter_constraints: ClassVar[dict] = {
        "estimator": [DamipClassifier, None],
        "min_features": [_COUNT],
        "max_features": [_COUNT],
        "n_restarts": [_COUNT],
        "n_iterations": [_COUNT],
        "n_folds": [Interval(Integral, 2, None, closed="left")],
        "inertia": [_SHARE],
        "own_pull": [_PULL],
        "neighbour_pull": [_PULL],
        "min_accuracy": [_SHARE],
        "n_reported": [_COUNT],
        "n_jobs": [Integral, None],
        "random_state": ["random_state"],
    }

    def __init__(
        self,
        estimator: DamipClassifier | None = None,
        *,
        min_features: int = 1,
        max_features: int = 10,
        n_restarts: int = 1,
        n_iterations: int = 100,
        n_folds: int = 10,
        inertia: float = 0.73,
        own_pull: float = 1.5,
        neighbour_pull: float = 1.5,
        min_accuracy: float = 0.7,
        n_reported: int = 100,
        n_jobs: int | None = None,
        random_state: int | np.random.RandomState | None = None,
    ) -> None:
        self.estimator = estimator
        self.min_features = min_features
        self.max_features = max_features
        self.n_restarts = n_restarts
        self.n_iterations = n_iterations
        self.n_folds = n_folds
        self.inertia = inertia
        self.own_pull = own_pull
        self.neighbour_pull = neighbour_pull
        self.min_accuracy = min_accuracy
        self.n_reported = n_reported
        self.n_jobs = n_jobs
        self.random_state = random_state

    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        groups: ArrayLike | None = None,
        progress: Callable[[int, int], object] | None = None,
    ) -> Self:
        """Rows of one of `groups` share a fold. `progress(cycles done, total)` is called in this process."""
        self._validate_params()
        rows, labels = validate_data(self, X, y, dtype=[np.float64, np.float32])
        check_classification_targets(labels)
        check_consistent_length(rows, groups)
        self.classes_, truth, group_sizes = np.unique(labels, return_inverse=True, return_counts=True)
        if len(self.classes_) > 2:
            raise ValueError(f"Only binary classification is supported; y has {len(self.classes_)} classes.")
        if self.min_features > self.max_features:
            raise ValueError(
                f"min_features ({self.min_features}) is over max_features ({self.max_features})."
            )
        rule = DamipClassifier() if self.estimator is None else clone(self.estimator)
        rule.plan(group_sizes)  # so that a refusal comes before the search, not after it

        rng = check_random_state(self.random_state)
        with one_thread():
            fitness = SubsetFitness(rows, truth, deal_folds(truth, groups, self.n_folds, rng), rule.alpha)
        self._summarise(self._search(fitness, rng, progress), group_sizes)
        self.support_ = np.isin(np.arange(self.n_features_in_), self.best_["features"])
        self.estimator_ = rule.fit(rows[:, self.support_], labels)
        return self

    def _search(
        self,
        fitness: SubsetFitness,
        rng: np.random.RandomState,
        progress: Callable[[int, int], object] | None,
    ) -> list[np.ndarray]:
        """For each size, a row for each distinct subset: its columns, then its two counts of cases right."""
        smallest, largest = (min(n, fitness.n_features) for n in (self.min_features, self.max_features))
        sizes = np.repeat(np.arange(smallest, largest + 1), self.n_restarts).tolist()
        seeds = rng.randint(np.iinfo(np.int32).max, size=len(sizes))
        swarm = Swarm(self.n_iterations, self.inertia, self.own_pull, self.neighbour_pull)
        cycles = swarm.cycles(fitness, sizes, seeds, self.n_jobs)
        visited = defaultdict(list)
        self.n_evaluated_ = 0
        for done, (subsets, right) in enumerate(cycles, start=1):
            visited[subsets.shape[1]].append(np.hstack([subsets, right]))
            self.n_evaluated_ += len(subsets)
            if progress is not None:
                progress(done, len(sizes))
        self.n_remembered_ = len(sizes) * self.n_iterations * N_PARTICLES - self.n_evaluated_
        return [np.unique(np.vstack(tables), axis=0) for tables in visited.values()]

    def _summarise(self, visited: list[np.ndarray], group_sizes: np.ndarray) -> None:
        def described(row: np.ndarray) -> dict[str, Any]:
            right = row[-2:]
            return {
                "features": row[:-2].tolist(),
                "accuracy": float(right.sum() / group_sizes.sum()),
                "group_accuracy": (right / group_sizes).tolist(),
                "qualifies": bool(qualifies(row)),
            }

        def qualifies(rows: np.ndarray) -> np.ndarray:
            return (rows[..., -2:] / group_sizes > self.min_accuracy).all(axis=-1)

        ranked = [table[np.argsort(-table[:, -2:].sum(axis=1), kind="stable")] for table in visited]
        passed = [table[qualifies(table)] for table in ranked]
        qualifying = [table[:, :-2] for table in passed]
        self.best_by_size_ = [described(table[0]) for table in ranked]
        self.n_qualifying_ = sum(map(len, qualifying))
        shown = [described(row) for table in passed for row in table[: self.n_reported]]
        # The smaller subset comes first, and so wins a tie.
        self.best_ = max(self.best_by_size_, key=lambda subset: subset["accuracy"])
        self.subsets_ = sorted(shown or self.best_by_size_, key=lambda s: -s["accuracy"])[: self.n_reported]
        counted = qualifying if shown else [np.array([subset["features"]]) for subset in self.subsets_]
        uses = np.bincount(np.concatenate(counted, axis=None), minlength=self.n_features_in_)
        self.feature_frequencies_ = uses / sum(map(len, counted))

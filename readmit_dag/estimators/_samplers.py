"""Imbalanced-learn's neighbour-based cleaning, searching only the neighbours that can change the result."""

from abc import abstractmethod
from collections import Counter
from numbers import Integral
from typing import Any, ClassVar

import numpy as np
from imblearn.under_sampling.base import BaseCleaningSampler
from sklearn.utils import check_random_state, resample
from sklearn.utils._param_validation import Interval

from readmit_dag.estimators._neighbours import Neighbours
from readmit_dag.estimators._threads import one_thread

_SCREENING_ROWS = 64


class _NeighbourSampler(BaseCleaningSampler):
    _parameter_constraints: ClassVar = {
        **BaseCleaningSampler._parameter_constraints,
        "max_rows": [Interval(Integral, 2, None, closed="left"), None],
        "random_state": ["random_state"],
    }

    def __init__(
        self, *, sampling_strategy: Any = "auto", max_rows: int | None = 50_000, random_state: Any = None
    ) -> None:
        super().__init__(sampling_strategy=sampling_strategy)
        self.max_rows = max_rows
        self.random_state = random_state

    def _fit_resample(self, X: Any, y: np.ndarray) -> tuple[Any, np.ndarray]:
        random = check_random_state(self.random_state)
        rows = np.arange(len(y))
        if self.max_rows is not None and len(y) > self.max_rows:
            rows = np.sort(
                resample(rows, replace=False, n_samples=self.max_rows, stratify=y, random_state=random)
            )
        with one_thread():
            rows = self._candidates(X, y, rows, random)
            is_linked = _is_in_tomek_link(X[rows], y[rows])
        self.sample_indices_ = rows[~(is_linked & np.isin(y[rows], list(self.sampling_strategy_)))]
        return X[self.sample_indices_], y[self.sample_indices_]

    @abstractmethod
    def _candidates(
        self, X: Any, y: np.ndarray, rows: np.ndarray, random: np.random.RandomState
    ) -> np.ndarray:
        """Those of the rows that go on to the search for Tomek links."""

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.sampler_tags.sample_indices = True
        return tags


class TomekLinks(_NeighbourSampler):
    """Drop majority rows that form a pair of mutual nearest neighbours with a row of another class.

    Parameters
    ----------
    sampling_strategy : the classes to clean, as in imbalanced-learn.
    max_rows : from a larger table, a random subset of this size with the same class ratio is taken first.
    random_state : seeds that subset.

    Attributes
    ----------
    sample_indices_ : the rows kept, by position in the input.
    """

    def _candidates(
        self, X: Any, y: np.ndarray, rows: np.ndarray, random: np.random.RandomState
    ) -> np.ndarray:
        return rows


class OneSidedSelection(_NeighbourSampler):
    """Drop majority rows nearer to one random majority row than to any minority row, then Tomek links.

    Parameters and attributes are those of `TomekLinks`; `random_state` also picks the majority row.
    """

    def _candidates(
        self, X: Any, y: np.ndarray, rows: np.ndarray, random: np.random.RandomState
    ) -> np.ndarray:
        labels = y[rows]
        counts = Counter(labels.tolist())
        minority = rows[labels == min(counts, key=counts.__getitem__)]
        kept = []
        for label in np.unique(labels):
            members = rows[labels == label]
            if label in self.sampling_strategy_:
                seed = members[random.randint(len(members), size=1)]
                members = np.append(seed, _misclassified(X, y, members[members != seed], minority, seed))
            kept.append(members)
        return np.concatenate(kept)


def _misclassified(
    X: Any, y: np.ndarray, rows: np.ndarray, minority: np.ndarray, seed: np.ndarray
) -> np.ndarray:
    """The rows whose nearest neighbour, among the minority and the seed, is of another class."""
    # One minority row nearer than the seed settles it, and a few of them usually include one.
    few = np.append(minority[:_SCREENING_ROWS], seed)
    nearest, is_sure = Neighbours(X[few]).estimate(X[rows])
    is_wrong = is_sure & (y[few[nearest]] != y[rows])
    store, doubtful = np.append(minority, seed), rows[~is_wrong]
    is_wrong[~is_wrong] = y[store[Neighbours(X[store]).find(X[doubtful])]] != y[doubtful]
    return rows[is_wrong]


def _is_in_tomek_link(X: Any, y: np.ndarray) -> np.ndarray:
    # Every link has an end outside the largest class, so the search starts only from there.
    classes, counts = np.unique(y, return_counts=True)
    starts = np.flatnonzero(y != classes[counts.argmax()])
    neighbours = Neighbours(X)
    ends = neighbours.find(X[starts], rank=1)
    crosses = y[starts] != y[ends]
    starts, ends = starts[crosses], ends[crosses]
    distinct_ends, positions = np.unique(ends, return_inverse=True)
    is_mutual = neighbours.find(X[distinct_ends], rank=1)[positions] == starts
    is_linked = np.zeros(len(y), bool)
    is_linked[starts[is_mutual]] = is_linked[ends[is_mutual]] = True
    return is_linked

"""Imbalanced-learn's neighbour-based cleaning, which takes quadratic time, with a cap on the rows."""

from abc import abstractmethod
from numbers import Integral
from typing import Any, ClassVar

import numpy as np
from imblearn import under_sampling
from imblearn.under_sampling.base import BaseCleaningSampler
from sklearn.utils import check_random_state, resample
from sklearn.utils._param_validation import Interval

from readmit_dag.estimators._threads import one_thread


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
        # A fitted `OneSidedSelection` holds training rows, so the library's sampler is not kept.
        sampler = self._sampler(list(self.sampling_strategy_), random)
        with one_thread():
            kept = sampler.fit_resample(X[rows], y[rows])
        self.sample_indices_ = rows[sampler.sample_indices_]
        return kept

    @abstractmethod
    def _sampler(self, classes: list[Any], random: np.random.RandomState) -> BaseCleaningSampler:
        """Imbalanced-learn's sampler, set to clean those classes."""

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

    def _sampler(self, classes: list[Any], random: np.random.RandomState) -> BaseCleaningSampler:
        return under_sampling.TomekLinks(sampling_strategy=classes)


class OneSidedSelection(_NeighbourSampler):
    """Drop majority rows nearer to one random majority row than to any minority row, then Tomek links.

    Parameters and attributes are those of `TomekLinks`; `random_state` also picks the majority row.
    """

    def _sampler(self, classes: list[Any], random: np.random.RandomState) -> BaseCleaningSampler:
        return under_sampling.OneSidedSelection(sampling_strategy=classes, random_state=random)

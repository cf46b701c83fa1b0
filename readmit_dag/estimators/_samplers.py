"""Imbalanced-learn's neighbour-based cleaning, which takes quadratic time, on a large table part by part."""

import math
from abc import abstractmethod
from numbers import Integral
from typing import Any, ClassVar

import numpy as np
from imblearn import under_sampling
from imblearn.under_sampling.base import BaseCleaningSampler
from sklearn.utils import check_random_state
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
        count = math.ceil(len(y) / (self.max_rows or len(y)))
        # Dealt out class by class, so that every part has the table's class ratio.
        dealt = np.lexsort((random.random(len(y)), y)) if count > 1 else np.arange(len(y))
        parts = (np.sort(dealt[start::count]) for start in range(count))
        self.sample_indices_ = np.concatenate([rows[self._kept(X[rows], y[rows], random)] for rows in parts])
        return X[self.sample_indices_], y[self.sample_indices_]

    def _kept(self, X: Any, y: np.ndarray, random: np.random.RandomState) -> np.ndarray:
        present = np.unique(y)
        if len(present) == 1:
            return np.arange(len(y))
        # A fitted `OneSidedSelection` holds training rows, so the library's sampler is not kept.
        sampler = self._sampler([each for each in self.sampling_strategy_ if each in present], random)
        with one_thread():
            sampler.fit_resample(X, y)
        return sampler.sample_indices_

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
    max_rows : a larger table is dealt into random parts within this size, and each is cleaned on its own.
    random_state : seeds those parts.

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

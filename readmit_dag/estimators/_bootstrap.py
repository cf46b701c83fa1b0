"""A bootstrap sample with equal classes."""

from typing import Any, ClassVar

import numpy as np
from imblearn.base import BaseSampler
from sklearn.utils import check_random_state


class BalancedBootstrap(BaseSampler):
    """Draw about as many rows as there are, with replacement, and equally many from each class.

    Attributes
    ----------
    sample_indices_ : the rows drawn, by position in the input.
    """

    _sampling_type = "bypass"
    _parameter_constraints: ClassVar = {"random_state": ["random_state"]}

    def __init__(self, *, random_state: Any = None) -> None:
        super().__init__()
        self.random_state = random_state

    def _fit_resample(self, X: Any, y: np.ndarray) -> tuple[Any, np.ndarray]:
        random, classes = check_random_state(self.random_state), np.unique(y)
        if len(classes) < 2:
            raise ValueError("Balancing needs more than 1 class.")
        drawn = [random.choice(np.flatnonzero(y == label), len(y) // len(classes)) for label in classes]
        self.sample_indices_ = np.sort(np.concatenate(drawn))
        return X[self.sample_indices_], y[self.sample_indices_]

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.sampler_tags.sample_indices = True
        return tags

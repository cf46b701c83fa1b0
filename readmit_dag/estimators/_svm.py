"""A support vector machine that needs no support vectors."""

from numbers import Integral, Real
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.utils import Tags, check_random_state, gen_batches
from sklearn.utils._param_validation import Interval, StrOptions
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from readmit_dag.estimators._squared_hinge import fit_squared_hinge
from readmit_dag.estimators._threads import one_thread

# Few enough for a block's features to stay in the processor's cache.
_BLOCK_ROWS = 256
_KERNEL_ROWS = 500


class FourierSVM(ClassifierMixin, BaseEstimator):
    """A two-class RBF SVM with squared hinge loss, on orthogonal random Fourier features.

    Parameters
    ----------
    C, gamma : as in `sklearn.svm.SVC`.
    n_frequencies : each gives a sine and a cosine feature. More come nearer to the exact kernel.
    random_state : seeds the frequencies.
    """

    _parameter_constraints: ClassVar = {
        "C": [Interval(Real, 0, None, closed="neither")],
        "gamma": [StrOptions({"scale"}), Interval(Real, 0, None, closed="neither")],
        "n_frequencies": [Interval(Integral, 1, None, closed="left")],
        "random_state": ["random_state"],
    }

    def __init__(
        self, C: float = 1.0, gamma: float | str = "scale", n_frequencies: int = 512, random_state: Any = None
    ) -> None:
        self.C = C
        self.gamma = gamma
        self.n_frequencies = n_frequencies
        self.random_state = random_state

    def fit(self, X: Any, y: Any) -> Self:
        self._validate_params()
        X, y = validate_data(self, X, y, dtype=[np.float64, np.float32])
        check_classification_targets(y)
        self.classes_, events = np.unique(y, return_inverse=True)
        if len(self.classes_) != 2:
            raise ValueError(
                f"Only binary classification is supported, and y has {len(self.classes_)} class(es)."
            )
        self.gamma_ = (
            1 / (X.shape[1] * X.var(dtype=float) or 1) if isinstance(self.gamma, str) else self.gamma
        )
        self.mean_ = X.mean(axis=0, dtype=float)
        with one_thread():
            self.frequencies_ = self._standard_frequencies().astype(np.float32)
            self.wave_scale_ = self._wave_scale(X[:: 1 + len(X) // _KERNEL_ROWS])
            rows, copies = _runs_of_equal_rows(X, events)
            features = np.empty((len(rows), X.shape[1] + 2 * self.n_frequencies + 2), np.float32)
            for block in gen_batches(len(rows), _BLOCK_ROWS):
                self._features(X[rows[block]], self.wave_scale_, out=features[block])
            # The loss is halved: a row on the boundary pulls as hard as under the plain hinge with this C.
            costs = float(self.C) * copies
            linear_and_intercept = np.r_[: 1 + X.shape[1], -1]
            self.weights_ = fit_squared_hinge(features, 2.0 * events[rows] - 1, costs, linear_and_intercept)
        return self

    def decision_function(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        X = validate_data(self, X, reset=False, dtype=[np.float64, np.float32])
        with one_thread():
            blocks = gen_batches(len(X), _BLOCK_ROWS)
            return np.concatenate([self._features(X[b], self.wave_scale_) @ self.weights_ for b in blocks])

    def predict(self, X: Any) -> np.ndarray:
        is_event = self.decision_function(X) > 0
        return self.classes_[is_event.astype(int)]

    def _standard_frequencies(self) -> np.ndarray:
        """Normal vectors in orthogonal blocks, which approximate the kernel better than independent ones."""
        random, width = check_random_state(self.random_state), self.n_features_in_
        blocks = gen_batches(self.n_frequencies, width)
        directions = [
            np.linalg.qr(random.normal(size=(width, block.stop - block.start)))[0] for block in blocks
        ]
        return np.hstack(directions) * np.sqrt(random.chisquare(width, self.n_frequencies))

    def _features(self, X: np.ndarray, wave_scale: float, out: np.ndarray | None = None) -> np.ndarray:
        """The kernel's constant and linear terms exactly, waves for the rest, and an intercept."""
        scaled = ((X - self.mean_) * np.sqrt(2 * self.gamma_)).astype(np.float32)
        envelope = np.exp(-(scaled**2).sum(axis=1, keepdims=True) / 2)
        angles = scaled @ self.frequencies_
        cosines, sines = np.cos(angles), np.sin(angles)
        cosines -= envelope
        angles *= envelope
        sines -= angles
        cosines *= wave_scale
        sines *= wave_scale
        terms = [envelope, envelope * scaled, cosines, sines, np.ones_like(envelope)]
        return np.concatenate(terms, axis=1, out=out)

    def _wave_scale(self, X: np.ndarray) -> float:
        """The scale that best matches the exact kernel: small in a wide table, where waves are noisy."""
        linear, waves, _ = np.split(self._features(X, wave_scale=1), [1 + X.shape[1], -1], axis=1)
        wanted = np.triu(rbf_kernel(X - self.mean_, gamma=self.gamma_) - linear @ linear.T, 1)
        found = np.triu(waves @ waves.T, 1).astype(float)
        return float(np.sqrt(max((wanted * found).sum(), 0) / ((found**2).sum() or 1)))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        return tags


def _runs_of_equal_rows(X: np.ndarray, events: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each run's first row and length. A study's resampling puts a row's copies side by side."""
    differs = (X[1:] != X[:-1]).any(axis=1) | (events[1:] != events[:-1])
    starts = np.flatnonzero(np.append(True, differs))
    return starts, np.diff(starts, append=len(X))

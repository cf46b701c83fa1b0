"""A support vector machine that needs no support vectors."""

from numbers import Integral, Real
from typing import Any, ClassVar, Self

import numpy as np
from scipy.linalg import cho_factor, cho_solve
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.utils import Tags, check_random_state, gen_batches
from sklearn.utils._param_validation import Interval, StrOptions
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from readmit_dag.estimators._threads import one_thread

_BLOCK_ROWS = 4096
_KERNEL_ROWS = 500
_MAX_NEWTON_STEPS = 50
_TOLERANCE = 1e-6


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
            features = np.empty((len(X), self._features(X[:1]).shape[1]), np.float32)
            for block in gen_batches(len(X), _BLOCK_ROWS):
                features[block] = self._features(X[block])
            self.weights_ = _fit_squared_hinge(features, 2.0 * events - 1, self.C)
        return self

    def decision_function(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        X = validate_data(self, X, reset=False, dtype=[np.float64, np.float32])
        with one_thread():
            blocks = gen_batches(len(X), _BLOCK_ROWS)
            return np.concatenate([self._features(X[block]) @ self.weights_ for block in blocks])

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

    def _terms(self, X: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The kernel's constant and linear terms exactly, and waves for the rest."""
        scaled = ((X - self.mean_) * np.sqrt(2 * self.gamma_)).astype(np.float32)
        envelope = np.exp(-(scaled**2).sum(axis=1, keepdims=True) / 2)
        angles = scaled @ self.frequencies_
        waves = np.hstack([np.cos(angles) - envelope, np.sin(angles) - envelope * angles])
        return np.hstack([envelope, envelope * scaled]), waves

    def _wave_scale(self, X: np.ndarray) -> float:
        """The scale that best matches the exact kernel: small in a wide table, where waves are noisy."""
        linear, waves = self._terms(X)
        wanted = np.triu(rbf_kernel(X - self.mean_, gamma=self.gamma_) - linear @ linear.T, 1)
        found = np.triu(waves @ waves.T, 1).astype(float)
        return float(np.sqrt(max((wanted * found).sum(), 0) / ((found**2).sum() or 1)))

    def _features(self, X: np.ndarray) -> np.ndarray:
        linear, waves = self._terms(X)
        intercept = np.ones((len(X), 1), np.float32)
        return np.hstack([linear, waves * self.wave_scale_, intercept])

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        return tags


def _fit_squared_hinge(features: np.ndarray, signs: np.ndarray, C: float) -> np.ndarray:
    """Newton's method. Only rows that cross the margin change the Hessian, so later steps are cheap."""

    # The loss is halved so that a row on the boundary pulls as hard as under the plain hinge with this C.
    def evaluate(weights: np.ndarray) -> tuple[float, np.ndarray]:
        slack = np.maximum(1 - signs * (features @ weights.astype(np.float32)), 0)
        return weights @ weights / 2 + C * slack @ slack / 2, slack

    weights, hessian = np.zeros(features.shape[1]), np.eye(features.shape[1])
    was_inside = np.zeros(len(signs), bool)
    loss, slack = evaluate(weights)
    for _ in range(_MAX_NEWTON_STEPS):
        is_inside = slack > 0
        hessian += C * (_gram(features, is_inside & ~was_inside) - _gram(features, was_inside & ~is_inside))
        was_inside = is_inside
        gradient = weights - C * ((signs * slack).astype(np.float32) @ features)
        step = cho_solve(cho_factor(hessian), gradient)
        while step @ gradient > _TOLERANCE * loss:
            if (trial := evaluate(weights - step))[0] < loss:
                break
            step /= 2
        else:
            break
        weights, (loss, slack) = weights - step, trial
    return weights


def _gram(features: np.ndarray, is_included: np.ndarray) -> np.ndarray:
    # In float32, rounding would outweigh the penalty when C is large.
    gram = np.zeros((features.shape[1], features.shape[1]))
    for block in gen_batches(len(features), _BLOCK_ROWS):
        rows = features[block][is_included[block]].astype(float)
        gram += rows.T @ rows
    return gram

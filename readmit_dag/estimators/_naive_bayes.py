"""Naive Bayes for a matrix of both flags and amounts."""

from typing import Any, Self

import numpy as np
from scipy.special import softmax
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.naive_bayes import BernoulliNB, GaussianNB
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

# A column that is nearly constant in one class must not decide alone.
_VARIANCE_SMOOTHING = 0.01


class MixedNaiveBayes(ClassifierMixin, BaseEstimator):
    """Bernoulli for columns with two values, Gaussian for the rest.

    A Gaussian takes a rare flag for an extreme value, and lets it outvote every other column.
    """

    def fit(self, X: Any, y: Any) -> Self:
        X, y = validate_data(self, X, y, dtype=[np.float64, np.float32])
        check_classification_targets(y)
        self.classes_, counts = np.unique(y, return_counts=True)
        self.log_priors_ = np.log(counts / len(y))
        lowest, highest = X.min(axis=0), X.max(axis=0)
        self.is_flag_ = (np.equal(X, lowest) | np.equal(X, highest)).all(axis=0)
        self.midpoints_ = ((lowest + highest) / 2)[self.is_flag_]
        self.scales_ = X[:, ~self.is_flag_].std(axis=0, dtype=float)
        parts = BernoulliNB(binarize=None), GaussianNB(var_smoothing=_VARIANCE_SMOOTHING)
        self.parts_ = [
            part.fit(columns, y) if columns.size else None
            for part, columns in zip(parts, self._split(X), strict=True)
        ]
        return self

    def _split(self, X: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return (X[:, self.is_flag_] > self.midpoints_).astype(float), X[:, ~self.is_flag_] / self.scales_

    def predict_proba(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        X = validate_data(self, X, reset=False, dtype=[np.float64, np.float32])
        likelihoods = [
            part.predict_joint_log_proba(columns) - self.log_priors_
            for part, columns in zip(self.parts_, self._split(X), strict=True)
            if part is not None
        ]
        return softmax(self.log_priors_ + sum(likelihoods), axis=1)

    def predict(self, X: Any) -> np.ndarray:
        likeliest = self.predict_proba(X).argmax(axis=1)
        return self.classes_[likeliest]

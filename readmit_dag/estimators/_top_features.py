"""Selection by a model's own ranking."""

from numbers import Integral
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import BaseEstimator, clone
from sklearn.feature_selection import SelectorMixin
from sklearn.linear_model import LogisticRegression
from sklearn.utils import Tags
from sklearn.utils._param_validation import HasMethods, Interval
from sklearn.utils.validation import check_is_fitted, validate_data


class TopFeatures(SelectorMixin, BaseEstimator):
    """Keep the columns that a model ranks highest. Unlike `SelectFromModel`, it does not keep that model.

    Parameters
    ----------
    estimator : has `feature_importances_` or `coef_` once fitted. By default, logistic regression.
    count : how many columns to keep.

    Attributes
    ----------
    importances_ : each column's share of the total importance, or of the coefficients' total size.
    """

    _parameter_constraints: ClassVar = {
        "estimator": [HasMethods("fit"), None],
        "count": [Interval(Integral, 1, None, closed="left")],
    }

    def __init__(self, estimator: Any = None, count: int = 10) -> None:
        self.estimator = estimator
        self.count = count

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        self._validate_params()
        X, y = validate_data(self, X, y, dtype=[np.float64, np.float32])
        model = LogisticRegression() if self.estimator is None else clone(self.estimator)
        model.fit(X, y, sample_weight=sample_weight)
        is_ranked = hasattr(model, "feature_importances_")
        sizes = model.feature_importances_ if is_ranked else np.abs(np.atleast_2d(model.coef_)).sum(axis=0)
        self.importances_ = sizes / (sizes.sum() or 1)
        return self

    def _get_support_mask(self) -> np.ndarray:
        check_is_fitted(self)
        kept = np.argsort(-self.importances_, kind="stable")[: self.count]
        return np.isin(np.arange(self.n_features_in_), kept)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags

"""A random forest for rows of which one patient has many."""

from numbers import Integral
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.tree import DecisionTreeRegressor
from sklearn.utils import Tags, check_random_state
from sklearn.utils._param_validation import Interval
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_consistent_length, check_is_fitted, validate_data

_OF_EACH_TREE = ("max_depth", "min_samples_split", "min_samples_leaf", "max_features")


class PatientForest(ClassifierMixin, BaseEstimator):
    """A two-class forest in which each tree sees a bootstrap of patients, and at most one row of each.

    So `min_samples_leaf` counts patients, and a tree costs the same however many rows a patient has.
    A patient with fewer rows than most is left out more often, so that their rows weigh no more than others.

    Parameters
    ----------
    n_estimators, max_depth, min_samples_split, min_samples_leaf, max_features, random_state :
        as in scikit-learn's `RandomForestClassifier`.

    Attributes
    ----------
    estimators_ : regression trees on the 0/1 label, which split as Gini does and need no second class.
    feature_importances_ : each column's share of the decrease in impurity.
    """

    _parameter_constraints: ClassVar = {
        "n_estimators": [Interval(Integral, 1, None, closed="left")],
        "random_state": ["random_state"],
        **{name: DecisionTreeRegressor._parameter_constraints[name] for name in _OF_EACH_TREE},
    }

    def __init__(
        self,
        n_estimators: int = 100,
        max_depth: int | None = None,
        min_samples_split: int = 2,
        min_samples_leaf: int = 11,
        max_features: str | float = "sqrt",
        random_state: Any = None,
    ) -> None:
        self.n_estimators = n_estimators
        self.max_depth = max_depth
        self.min_samples_split = min_samples_split
        self.min_samples_leaf = min_samples_leaf
        self.max_features = max_features
        self.random_state = random_state

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """`groups` names each row's patient; without it every row counts as one."""
        self._validate_params()
        X, y = validate_data(self, X, y, dtype=np.float32, order="C")
        check_classification_targets(y)
        self.classes_, events = np.unique(y, return_inverse=True)
        if len(self.classes_) != 2:
            raise ValueError(
                f"Only binary classification is supported. y has {len(self.classes_)} class(es)."
            )
        patients = np.arange(len(y)) if groups is None else np.asarray(groups)
        check_consistent_length(y, patients)
        by_patient = np.argsort(patients, kind="stable")
        _, starts, sizes = np.unique(patients[by_patient], return_index=True, return_counts=True)
        slots = np.maximum(sizes, np.quantile(sizes, 0.9, method="lower"))
        random = check_random_state(self.random_state)
        settings = {name: getattr(self, name) for name in _OF_EACH_TREE}
        self.estimators_: list[DecisionTreeRegressor] = []
        while len(self.estimators_) < self.n_estimators:
            draws = np.bincount(random.randint(len(sizes), size=len(sizes)), minlength=len(sizes))
            slot = random.randint(slots)
            is_drawn = (draws > 0) & (slot < sizes)
            if len(rows := by_patient[(starts + slot)[is_drawn]]):
                tree = DecisionTreeRegressor(random_state=random.randint(2**31 - 1), **settings)
                self.estimators_.append(tree.fit(X[rows], events[rows], draws[is_drawn], check_input=False))
        return self

    @property
    def feature_importances_(self) -> np.ndarray:
        total = np.sum([tree.feature_importances_ for tree in self.estimators_], axis=0)
        return total / (total.sum() or 1)

    def predict_proba(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        X = validate_data(self, X, dtype=np.float32, order="C", reset=False)
        risks = sum(tree.predict(X, check_input=False) for tree in self.estimators_) / len(self.estimators_)
        return np.column_stack([1 - risks, risks])

    def predict(self, X: Any) -> np.ndarray:
        likelier = self.predict_proba(X).argmax(axis=1)
        return self.classes_[likelier]

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        return tags

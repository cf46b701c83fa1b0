"""Gradient boosting that finds its own number of trees."""

from numbers import Integral, Real
from typing import Any, ClassVar, Self

import numpy as np
import xgboost
from scipy import sparse
from sklearn.utils import check_random_state
from sklearn.utils._param_validation import Interval

from readmit_dag.estimators._binary import SparseClassifier, rows_per_patient
from readmit_dag.estimators._small_leaves import without_small_leaves

# One patient in this many is set aside to tell when to stop.
_ONE_IN = 5
# It stops once trees whose learning rates add up to this have gained nothing.
_PATIENCE = 1.5
_PASSED_ON = ("learning_rate", "max_depth", "colsample_bytree")


class EarlyStoppedBoosting(SparseClassifier):
    """XGBoost on the output of `SparseEncoder`. Each split learns which way an absent value goes.

    It adds trees until they no longer help on a fifth of the patients, and then starts again on all rows.

    Parameters
    ----------
    max_trees : the most trees.
    learning_rate, max_depth, colsample_bytree : as in XGBoost.
    reg_lambda, min_child_weight : as in XGBoost, for one row per patient.
    min_patients : a leaf with fewer patients is removed.
    random_state : seeds the patients set aside, and each tree's columns.

    Attributes
    ----------
    booster_ : the trees.
    """

    _parameter_constraints: ClassVar = {
        **{
            name: [Interval(Integral, 1, None, closed="left")]
            for name in ("max_trees", "max_depth", "min_patients")
        },
        **{name: [Interval(Real, 0, 1, closed="right")] for name in ("learning_rate", "colsample_bytree")},
        **{name: [Interval(Real, 0, None, closed="left")] for name in ("reg_lambda", "min_child_weight")},
        "random_state": ["random_state"],
    }

    def __init__(
        self,
        max_trees: int = 400,
        learning_rate: float = 0.06,
        max_depth: int = 8,
        colsample_bytree: float = 0.25,
        reg_lambda: float = 20,
        min_child_weight: float = 3,
        min_patients: int = 11,
        random_state: Any = None,
    ) -> None:
        self.max_trees = max_trees
        self.learning_rate = learning_rate
        self.max_depth = max_depth
        self.colsample_bytree = colsample_bytree
        self.reg_lambda = reg_lambda
        self.min_child_weight = min_child_weight
        self.min_patients = min_patients
        self.random_state = random_state

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """`groups` names each row's patient; without it every row counts as one."""
        matrix, events, patients = self._read_training(X, y, groups)
        random, repeats = check_random_state(self.random_state), rows_per_patient(patients)
        settings = {name: getattr(self, name) for name in _PASSED_ON} | {
            "reg_lambda": self.reg_lambda * repeats,
            "min_child_weight": self.min_child_weight * repeats,
            "objective": "binary:logistic",
            "base_score": events.mean(),
            "nthread": 1,
            "seed": random.randint(2**31 - 1),
        }
        rows = xgboost.DMatrix(matrix, events, nthread=1)
        trees = self._trees_that_help(settings, rows, set_aside(patients, events, random))
        booster = xgboost.train(settings, rows, trees)
        self.booster_ = without_small_leaves(booster, rows, patients, self.min_patients)
        return self

    def _trees_that_help(self, settings: dict[str, Any], rows: xgboost.DMatrix, is_aside: np.ndarray) -> int:
        trial = xgboost.train(
            settings,
            rows.slice(np.flatnonzero(~is_aside)),
            self.max_trees,
            evals=[(rows.slice(np.flatnonzero(is_aside)), "aside")],
            early_stopping_rounds=round(_PATIENCE / self.learning_rate),
            verbose_eval=False,
        )
        # More rows bear more trees.
        return min(self.max_trees, (trial.best_iteration + 1) * _ONE_IN // (_ONE_IN - 1))

    def _log_odds(self, matrix: sparse.csr_matrix) -> np.ndarray:
        return self.booster_.inplace_predict(matrix, predict_type="margin")


def set_aside(patients: np.ndarray, events: np.ndarray, random: np.random.RandomState) -> np.ndarray:
    """All rows of every fifth patient, in the order of their events."""
    counts = np.bincount(patients, events)
    places = np.argsort(np.lexsort((random.random(len(counts)), counts)))
    return (places % _ONE_IN == 0)[patients]

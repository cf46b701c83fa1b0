"""What the two-class models of a sparse matrix share."""

from abc import abstractmethod
from typing import Any

import numpy as np
from scipy import sparse
from scipy.special import expit
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from readmit_dag.estimators._columns import patient_numbers

_AS_CSR: dict[str, Any] = {"accept_sparse": "csr", "dtype": np.float32}


class SparseClassifier(ClassifierMixin, BaseEstimator):
    """A cell that is 0, or is not stored, is absent."""

    def _read_training(self, X: Any, y: Any, groups: Any) -> tuple[sparse.csr_matrix, np.ndarray, np.ndarray]:
        """The matrix, the events, and each row's patient."""
        self._validate_params()
        X, y = validate_data(self, X, y, **_AS_CSR)
        check_classification_targets(y)
        self.classes_, events = np.unique(y, return_inverse=True)
        if len(self.classes_) != 2:
            raise ValueError(
                f"Only binary classification is supported. y has {len(self.classes_)} class(es)."
            )
        return _without_zeros(X), events, patient_numbers(groups, events)

    @abstractmethod
    def _log_odds(self, matrix: sparse.csr_matrix) -> np.ndarray: ...

    def predict_proba(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        matrix = _without_zeros(validate_data(self, X, reset=False, **_AS_CSR))
        risks = expit(self._log_odds(matrix).astype(float))
        return np.column_stack([1 - risks, risks])

    def predict(self, X: Any) -> np.ndarray:
        likelier = self.predict_proba(X).argmax(axis=1)
        return self.classes_[likelier]

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        tags.input_tags.sparse = True
        return tags


def _without_zeros(X: Any) -> sparse.csr_matrix:
    """XGBoost predicts from SciPy's sparse matrices, and not from its sparse arrays."""
    matrix = sparse.csr_matrix(X, copy=True)
    matrix.eliminate_zeros()
    return matrix


def rows_per_patient(patients: np.ndarray) -> float:
    """A patient's rows mostly repeat each other, so a penalty grows with their number."""
    return len(patients) / (int(patients.max()) + 1)

"""Logistic regression with a smooth curve for each number."""

from math import factorial
from numbers import Integral, Real
from typing import Any, ClassVar, Self

import numpy as np
from scipy import sparse
from scipy.interpolate import BSpline
from sklearn.linear_model import LogisticRegression
from sklearn.utils._param_validation import Interval

from readmit_dag.estimators._binary import SparseClassifier, rows_per_patient
from readmit_dag.estimators._threads import one_thread

_DEGREE = 2
# The penalty is the same for all terms, so a larger term is held back less.
_LINE_SCALE, _CURVE_SCALE = 8, 3


class SplineLogistic(SparseClassifier):
    """Ridge logistic regression on the output of `SparseEncoder`.

    Every column has a term for being present. One whose values differ also has a straight line and a
    quadratic spline, over values from 0 to 1. Beyond those, the line goes on and the spline is level.

    Parameters
    ----------
    C : the inverse of the penalty, for one row per patient.
    n_knots : the evenly spaced knots of each spline.

    Attributes
    ----------
    curved_ : the columns that have a line and a spline.
    coef_, intercept_ : the weights of the terms: presence, then lines, then splines.
    """

    _parameter_constraints: ClassVar = {
        "C": [Interval(Real, 0, None, closed="neither")],
        "n_knots": [Interval(Integral, 2, None, closed="left")],
    }

    def __init__(self, C: float = 0.03, n_knots: int = 6) -> None:
        self.C = C
        self.n_knots = n_knots

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """`groups` names each row's patient; without it every row counts as one."""
        matrix, events, patients = self._read_training(X, y, groups)
        any_value = np.zeros(matrix.shape[1], matrix.dtype)
        any_value[matrix.indices] = matrix.data
        self.curved_ = np.unique(matrix.indices[matrix.data != any_value[matrix.indices]])
        model = LogisticRegression(C=self.C / rows_per_patient(patients), solver="newton-cg")
        with one_thread():
            model.fit(self._terms(matrix), events)
        self.coef_, self.intercept_ = model.coef_[0], float(model.intercept_[0])
        return self

    def _knots(self) -> np.ndarray:
        return np.pad(np.linspace(0, 1, self.n_knots), _DEGREE, mode="edge")

    def _terms(self, matrix: sparse.csr_matrix) -> sparse.csr_matrix:
        present, lines = matrix.astype(float), matrix[:, self.curved_].astype(float)
        present.data[:] = 1
        size = self.n_knots + _DEGREE - 1
        curves = sparse.csr_matrix((lines.shape[0], lines.shape[1] * size))
        if lines.nnz:
            # A row for each stored value, with the three splines that reach it.
            basis = BSpline.design_matrix(lines.data.clip(0, 1), self._knots(), _DEGREE)
            places = np.repeat(lines.indices, _DEGREE + 1) * size + basis.indices
            cells = _CURVE_SCALE * basis.data, places, lines.indptr * (_DEGREE + 1)
            curves = sparse.csr_matrix(cells, curves.shape)
        lines.data = _LINE_SCALE * (lines.data - 0.5)
        return sparse.hstack([present, lines, curves], format="csr")

    def _log_odds(self, matrix: sparse.csr_matrix) -> np.ndarray:
        """The weighted sum of `_terms`, which is ten times as dear if the terms are built."""
        width, count, steps = matrix.shape[1], len(self.curved_), self.n_knots - 1
        presence, lines, curves = np.split(self.coef_, [width, width + count])
        slopes = np.zeros(width)
        slopes[self.curved_] = _LINE_SCALE * lines
        # From each knot on, a column's curve is a polynomial in the share of the way to the next knot.
        polynomials = np.zeros((_DEGREE + 1, width, self.n_knots))
        polynomials[0] = (presence - 0.5 * slopes)[:, None]
        basis = BSpline(self._knots(), np.eye(steps + _DEGREE), _DEGREE)
        weights = _CURVE_SCALE * curves.reshape(count, steps + _DEGREE)
        for power, polynomial in enumerate(polynomials):
            derivatives = basis(np.linspace(0, 1, self.n_knots), power) / steps**power
            polynomial[self.curved_] += np.einsum("cs,ks->ck", weights, derivatives) / factorial(power)
        shares = np.multiply(matrix.data.clip(0, 1), steps, dtype=float)
        knots = shares.astype(np.int32)
        shares -= knots
        cells = np.ones(matrix.nnz), matrix.indices * self.n_knots + knots, matrix.indptr
        powers = sparse.csr_matrix(cells, (matrix.shape[0], width * self.n_knots))
        total = matrix @ slopes + self.intercept_
        for polynomial in polynomials:
            total += powers @ polynomial.ravel()
            powers.data *= shares
        return total

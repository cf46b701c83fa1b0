"""The weights that minimise |w|² / 2 + Σ cost × max(1 − sign × features · w, 0)² / 2.

`LinearSVC` finds the same weights, but makes a study over twice as slow: see benchmarks/methods/svm.py.
"""

import numpy as np
from scipy.linalg import cho_factor, cho_solve
from sklearn.utils import gen_batches

_BLOCK_ROWS = 1024
# This many steps without the Hessian take about half as long as computing it.
_MAX_CONJUGATE_STEPS = 50
_MAX_NEWTON_STEPS = 500
_MAX_LINE_STEPS = 20
_TOLERANCE = 1e-6
_JITTER = 1e-5  # keeps float32 curvature positive definite


def fit_squared_hinge(
    features: np.ndarray, signs: np.ndarray, costs: np.ndarray, dominant: np.ndarray
) -> np.ndarray:
    """Conjugate gradients, then Newton's method if those have not settled, as when costs are large.

    The `dominant` columns are those that explain much of the others. They affect speed only.
    """
    descent = _Descent(features, signs, costs)
    if not _settle_by_conjugate_gradients(descent, _RoughHessian(features, costs, dominant)):
        _settle_by_newton(descent)
    return descent.weights


class _Descent:
    """The weights so far, with the loss and its gradient there."""

    def __init__(self, features: np.ndarray, signs: np.ndarray, costs: np.ndarray) -> None:
        self.features, self.signs, self.costs = features, signs, costs
        self.weights = np.zeros(features.shape[1])
        # How far each row is inside its margin.
        self.shortfalls = np.ones(len(signs))
        self._evaluate()

    def _evaluate(self) -> None:
        pulls = self.costs * np.maximum(self.shortfalls, 0)
        self.loss = (self.weights @ self.weights + pulls @ self.shortfalls) / 2
        self.gradient = self.weights - (self.signs * pulls).astype(np.float32) @ self.features

    def move_along(self, direction: np.ndarray) -> None:
        """To the lowest point on the line. The loss is quadratic there until a row crosses its margin."""
        gains = self.signs * (self.features @ direction.astype(np.float32))
        length, too_short, too_long, shortfalls = 0.0, -np.inf, np.inf, self.shortfalls
        for _ in range(_MAX_LINE_STEPS):
            is_inside = shortfalls > 0
            pulls = self.costs * gains * is_inside
            slope = (self.weights + length * direction) @ direction - pulls @ shortfalls
            too_short, too_long = (length, too_long) if slope < 0 else (too_short, length)
            vertex = length - slope / (direction @ direction + pulls @ gains)
            # Going from vertex to vertex could circle the lowest point for ever.
            length = vertex if too_short <= vertex <= too_long else (too_short + too_long) / 2
            shortfalls = self.shortfalls - length * gains
            if length == vertex and np.array_equal(shortfalls > 0, is_inside):
                break
        self.weights, self.shortfalls = self.weights + length * direction, shortfalls
        self._evaluate()


class _RoughHessian:
    """The Hessian at zero: whole in the dominant columns, and diagonal in what they leave unexplained."""

    def __init__(self, features: np.ndarray, costs: np.ndarray, dominant: np.ndarray) -> None:
        shared, diagonal = np.zeros((len(dominant), features.shape[1])), np.ones(features.shape[1])
        for block in gen_batches(len(features), _BLOCK_ROWS):
            rows, row_costs = features[block], costs[block].astype(np.float32)
            shared += (rows[:, dominant].T * row_costs) @ rows
            diagonal += row_costs @ rows**2
        self._dominant = dominant
        self._inverse = np.linalg.inv(shared[:, dominant] + np.diag(1 + _JITTER * diagonal[dominant]))
        shared[:, dominant] = 0
        self._slopes = self._inverse @ shared
        self._unexplained = np.maximum(diagonal - (shared * self._slopes).sum(axis=0), 1)

    def solve(self, gradient: np.ndarray) -> np.ndarray:
        leading = gradient[self._dominant]
        step = (gradient - leading @ self._slopes) / self._unexplained
        step[self._dominant] = self._inverse @ leading - self._slopes @ step
        return step


def _settle_by_conjugate_gradients(descent: _Descent, hessian: _RoughHessian) -> bool:
    direction = step = hessian.solve(descent.gradient)
    for _ in range(_MAX_CONJUGATE_STEPS):
        gradient = descent.gradient
        # The penalty alone curves the loss by 1, so at most half of this is left to gain.
        if gradient @ gradient <= _TOLERANCE * descent.loss:
            return True
        descent.move_along(direction)
        last_fall, step = step @ gradient, hessian.solve(descent.gradient)
        direction = step + direction * max(step @ (descent.gradient - gradient) / last_fall, 0)
    return False


def _settle_by_newton(descent: _Descent) -> None:
    """Only rows that cross the margin change the Hessian, so later steps are cheap."""
    hessian, was_inside = np.eye(len(descent.weights)), np.zeros(len(descent.signs), bool)
    for _ in range(_MAX_NEWTON_STEPS):
        is_inside = descent.shortfalls > 0
        hessian += _curvature(descent, is_inside & ~was_inside)
        hessian -= _curvature(descent, was_inside & ~is_inside)
        was_inside = is_inside
        step = cho_solve(cho_factor(hessian), descent.gradient)
        if step @ descent.gradient <= _TOLERANCE * descent.loss:
            return
        descent.move_along(step)


def _curvature(descent: _Descent, is_included: np.ndarray) -> np.ndarray:
    # In float32, rounding would outweigh the penalty when costs are large.
    curvature, included = np.zeros((len(descent.weights),) * 2), np.flatnonzero(is_included)
    for block in np.array_split(included, len(included) // (4 * _BLOCK_ROWS) + 1):
        rows = descent.features[block] * np.sqrt(descent.costs[block, None])
        curvature += rows.T @ rows
    return curvature

"""Stepwise logistic regression."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy.special import expit
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import validate_data

from readmit_dag.estimators._selector import TwoClassSelector
from readmit_dag.estimators._threads import one_thread

_SHORTLIST = 3
_PENALTY = 2.0  # AIC's price for one column
_HOPELESS = -1.5  # an estimated fall in AIC below this is not worth a refit
_TOLERANCE = 1e-3  # in deviance
_MAX_NEWTON_STEPS = 50
_STALE_LOGITS = 0.15
_JITTER = 1e-5  # keeps float32 curvature positive definite
_COLLINEAR = 1e-3  # share of a column's variance that the model must leave unexplained


class StepwiseSelector(TwoClassSelector):
    """Select columns for a logistic regression by AIC: from none, add or drop one at a time while AIC falls.

    Score and Wald tests pick the moves worth trying, and a move is made only after a refit confirms it.
    If no column lowers AIC, the best one is kept. The outcome has at most two classes.

    Attributes
    ----------
    support_ : whether each column is kept.
    """

    def fit(self, X: Any, y: Any) -> Self:
        X, y = validate_data(self, X, y, dtype=[np.float64, np.float32])
        check_classification_targets(y)
        classes, events = np.unique(y, return_inverse=True)
        if len(classes) > 2:
            raise ValueError(f"Only binary classification is supported, and y has {len(classes)} classes.")
        varying = np.flatnonzero(np.ptp(X, axis=0))
        chosen = [0]
        if len(classes) == 2 and len(varying):
            with one_thread():
                chosen = [varying[term - 1] for term in _Search(X.T[varying], events).run()]
        self.support_ = np.isin(np.arange(X.shape[1]), chosen)
        return self


@dataclass(frozen=True)
class _Model:
    terms: list[int]
    weights: np.ndarray
    logits: np.ndarray
    aic: float


class _Search:
    """Term 0 is the intercept. The curvature of all terms changes slowly, so many steps share one."""

    def __init__(self, columns: np.ndarray, events: np.ndarray) -> None:
        self.design = np.ones((len(columns) + 1, len(events)), np.float32)
        for term, column in enumerate(columns, 1):
            self.design[term] = (column - column.mean(dtype=float)) / column.std(dtype=float)
        self.events = events.astype(np.float32)

    def run(self) -> list[int]:
        rate = float(self.events.mean())
        model = self._model([0], self.design[:1], np.array([np.log(rate / (1 - rate))]))
        self._refresh(model)
        fallback = int(self._estimated_gains(model)[1:].argmax()) + 1
        refused: set[int] = set()
        while True:
            if np.std(model.logits - self.curvature_logits) > _STALE_LOGITS:
                self._refresh(model)
            better = self._best_move(model, refused, _SHORTLIST)
            if better is None:
                self._refresh(model)
                refused.clear()
                better = self._best_move(model, refused, None)
            if better is None:
                return model.terms[1:] or [fallback]
            model = better

    def _refresh(self, model: _Model) -> None:
        self.curvature, self.curvature_logits = _curvature(self.design, model.logits), model.logits

    def _best_move(self, model: _Model, refused: set[int], limit: int | None) -> _Model | None:
        gains = self._estimated_gains(model)
        ranked = np.argsort(-gains, kind="stable").tolist()
        best = None
        for term in [term for term in ranked if gains[term] > _HOPELESS and term not in refused][:limit]:
            moved = self._refit(model, term)
            if moved.aic >= model.aic - _TOLERANCE:
                refused.add(term)
            elif best is None or moved.aic < best.aic - _TOLERANCE:
                best = moved
        return best

    def _estimated_gains(self, model: _Model) -> np.ndarray:
        """The fall in AIC from adding each absent term (score test) or dropping each present one (Wald)."""
        inverse = np.linalg.inv(self.curvature[np.ix_(model.terms, model.terms)])
        shared = self.curvature[model.terms]
        unexplained = self.curvature.diagonal() - (shared * (inverse @ shared)).sum(axis=0)
        is_new = unexplained > _COLLINEAR * self.curvature.diagonal()
        scores = self.design @ (self.events - expit(model.logits))
        gains = np.full(len(scores), -np.inf)
        gains[is_new] = scores[is_new] ** 2 / unexplained[is_new] - _PENALTY
        gains[model.terms] = _PENALTY - model.weights**2 / inverse.diagonal()
        gains[0] = -np.inf
        return gains

    def _refit(self, start: _Model, toggled: int) -> _Model:
        weights = dict(zip(start.terms, start.weights, strict=True))
        terms = sorted(set(weights) ^ {toggled})
        design, curvature = self.design[terms], self.curvature[np.ix_(terms, terms)]
        model = self._model(terms, design, np.array([weights.get(term, 0.0) for term in terms]))
        for iteration in range(1, _MAX_NEWTON_STEPS):
            if iteration % 4 == 0:
                curvature = _curvature(design, model.logits)
            gradient = design @ (self.events - expit(model.logits))
            step = np.linalg.solve(curvature, gradient)
            while step @ gradient > _TOLERANCE:
                if (trial := self._model(terms, design, model.weights + step)).aic < model.aic:
                    break
                step /= 2
            else:
                return model
            model = trial
        return model

    def _model(self, terms: list[int], design: np.ndarray, weights: np.ndarray) -> _Model:
        logits = weights.astype(np.float32) @ design
        losses = np.log1p(np.exp(-np.abs(logits))) + (np.maximum(logits, 0) - self.events * logits)
        return _Model(terms, weights, logits, 2 * float(losses.sum(dtype=float)) + _PENALTY * len(terms))


def _curvature(design: np.ndarray, logits: np.ndarray) -> np.ndarray:
    # The floor leaves some curvature where a column separates the classes.
    weighted = design * np.sqrt(np.maximum(expit(logits) * expit(-logits), 1e-9))
    curvature = (weighted @ weighted.T).astype(float)
    return curvature + _JITTER * np.diag(curvature.diagonal())

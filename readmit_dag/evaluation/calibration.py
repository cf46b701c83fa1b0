"""Turns a model's scores into risks, and risks into a threshold."""

import numpy as np
from scipy.special import expit, logit
from sklearn.metrics import roc_curve

# A model with no skill gets nearly the event rate for everyone, and never a reversed ranking.
_LEAST_SLOPE = 0.01
# Faint, but enough for a fit to exist where scores separate the classes.
_RIDGE = 1e-3


def log_odds(risks: np.ndarray) -> np.ndarray:
    return logit(np.clip(risks.astype(float), 1e-12, 1 - 1e-12))


def fit_logistic(
    design: np.ndarray, labels: np.ndarray, offset: np.ndarray | float = 0.0, ridge: float = 0.0
) -> np.ndarray:
    """Newton's method, since scikit-learn's logistic regression takes no offset. NaN where no fit exists."""

    def loss(coefficients: np.ndarray) -> float:
        margins = design @ coefficients + offset
        return (np.logaddexp(0, margins) - labels * margins).sum() + ridge * coefficients @ coefficients / 2

    coefficients = np.zeros(design.shape[1])
    for _ in range(50):
        fitted = expit(design @ coefficients + offset)
        curvature = (design.T * (fitted * (1 - fitted))) @ design + ridge * np.eye(len(coefficients))
        if np.linalg.matrix_rank(curvature) < len(coefficients):
            break
        step = np.linalg.solve(curvature, design.T @ (labels - fitted) - ridge * coefficients)
        if np.abs(step).max() < 1e-6:
            return coefficients + step
        before = loss(coefficients)
        while loss(coefficients + step) > before + 1e-9 * abs(before):
            step /= 2
        coefficients = coefficients + step
    return np.full(design.shape[1], np.nan)


def fit_sigmoid(scores: np.ndarray, labels: np.ndarray, strata: np.ndarray) -> tuple[float, np.ndarray]:
    """One slope on the scores' log-odds, and an intercept for each stratum (numbered from 0)."""
    x, count = log_odds(scores), strata.max() + 1
    # A shared intercept, and each stratum's departure from it. At this scale the ridge is a standard normal
    # prior on departures, so a stratum with a few rows and no event doesn't get a risk of 0.
    parts = np.column_stack([np.ones(count), np.sqrt(_RIDGE) * np.eye(count)])
    slope, *fitted = fit_logistic(np.column_stack([x, parts[strata]]), labels, ridge=_RIDGE)
    if slope >= _LEAST_SLOPE:
        return float(slope), parts @ fitted
    return _LEAST_SLOPE, parts @ fit_logistic(parts[strata], labels, offset=_LEAST_SLOPE * x, ridge=_RIDGE)


def choose_threshold(
    labels: np.ndarray, risks: np.ndarray, sensitivity: float | None = None, share: float | None = None
) -> float:
    """The lowest risk to flag: for a sensitivity, for a share of rows, or else by Youden's index."""
    if share is not None:
        # A coarse score has ties, so the level that a tenth reach may flag a third. The nearest share wins.
        levels, counts = np.unique(risks, return_counts=True)
        flagged = np.cumsum(counts[::-1])
        return float(levels[::-1][np.argmin(np.abs(flagged - round(share * len(risks))))])
    if labels.min() == labels.max():
        return 1.0
    false_rates, true_rates, thresholds = (
        part[1:] for part in roc_curve(labels, risks, drop_intermediate=False)
    )
    best = np.argmax(true_rates - false_rates if sensitivity is None else true_rates >= sensitivity)
    return float(thresholds[best])

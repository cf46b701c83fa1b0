"""Turns a model's scores into risks, and risks into a threshold."""

import numpy as np
from scipy.special import expit, logit
from sklearn.metrics import roc_curve

# A model with no skill gets nearly the event rate for everyone, and never a reversed ranking.
_LEAST_SLOPE = 0.01
# Faint, but enough for a fit to exist where scores separate the classes.
_RIDGE = 1e-3
# The standard deviation of a normal prior on the share by which a checkpoint or a window moves the slope.
_SLOPE_DEPARTURE = 0.5
# A ratio of spreads beyond this, or its inverse, comes from scores that hardly vary.
_MOST_STRETCH = 4.0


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


def _intercept_parts(count: int) -> np.ndarray:
    """A shared intercept, and each stratum's departure from it.

    At this scale the ridge is a standard normal prior on departures, so a stratum with a few rows and no
    event doesn't get a risk of 0.
    """
    return np.column_stack([np.ones(count), np.sqrt(_RIDGE) * np.eye(count)])


def _intercepts(offset: np.ndarray, labels: np.ndarray, strata: np.ndarray) -> np.ndarray:
    parts = _intercept_parts(strata.max() + 1)
    return parts @ fit_logistic(parts[strata], labels, offset, _RIDGE)


def _centred(values: np.ndarray, strata: np.ndarray) -> np.ndarray:
    return values - (np.bincount(strata, values) / np.bincount(strata))[strata]


def fit_sigmoid(scores: np.ndarray, labels: np.ndarray, strata: np.ndarray) -> tuple[float, np.ndarray]:
    """One slope on the scores' log-odds, and an intercept for each stratum (numbered from 0)."""
    x, parts = log_odds(scores), _intercept_parts(strata.max() + 1)
    slope, *fitted = fit_logistic(np.column_stack([x, parts[strata]]), labels, ridge=_RIDGE)
    if slope >= _LEAST_SLOPE:
        return float(slope), parts @ fitted
    return _LEAST_SLOPE, _intercepts(_LEAST_SLOPE * x, labels, strata)


def fit_sigmoids(
    scores: np.ndarray, labels: np.ndarray, strata: np.ndarray, kinds: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """A slope and an intercept for each stratum.

    `kinds` has a row of flags for each stratum, such as which checkpoint and which window it is of. Each
    kind moves the shared slope, and with few events only a little.
    """
    slope, intercepts = fit_sigmoid(scores, labels, strata)
    if len(kinds) == 1:
        return np.array([slope]), intercepts
    x, parts = log_odds(scores), _intercept_parts(len(kinds))
    departures = slope * _SLOPE_DEPARTURE * np.sqrt(_RIDGE) * kinds
    design = np.column_stack([_centred(x, strata)[:, None] * departures[strata], parts[strata]])
    fitted = fit_logistic(design, labels, slope * x + intercepts[strata], _RIDGE)
    slopes = np.maximum(slope + departures @ fitted[: kinds.shape[1]], _LEAST_SLOPE)
    return slopes, _intercepts(slopes[strata] * x, labels, strata)


def relate_to_folds(
    refitted: np.ndarray, out_of_fold: np.ndarray, errors: np.ndarray, strata: np.ndarray
) -> tuple[float, np.ndarray]:
    """The stretch, and each stratum's shift, that take fold models' log-odds to the refitted model's scale.

    Both scores are of the same training rows. The refitted model has seen their labels, so what follows
    their out-of-fold `errors` is taken out. If it is no better than a fold's model, the stretch is the ratio
    of the spreads. If it knows all that one does and more, the stretch is the coefficient of a regression on
    the fold's log-odds. This takes the middle.
    """
    own, folds, errors = (
        _centred(each, strata) for each in (log_odds(refitted), log_odds(out_of_fold), errors)
    )
    stretch = 1.0
    if min(own.std(), folds.std()) > 1e-6:
        (coefficient, of_errors), *_ = np.linalg.lstsq(np.column_stack([folds, errors]), own, rcond=None)
        ratio = (own - of_errors * errors).std() / folds.std()
        stretch = float(np.clip((ratio + coefficient) / 2, 1 / _MOST_STRETCH, _MOST_STRETCH))
    # A model's mean score is a little higher on rows that it has seen, and a fold's model has learned less.
    return stretch, _intercepts(stretch * log_odds(out_of_fold), (refitted + out_of_fold) / 2, strata)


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

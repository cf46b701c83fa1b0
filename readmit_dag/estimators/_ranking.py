"""Outcome rates of a category's levels. Code 0 stands for every rare or unseen level."""

import numpy as np
from scipy.special import logit

from readmit_dag.estimators._chi_square import pearson_p_value

_N_FOLDS = 5
# Rows' worth of the overall rate that is mixed into each level.
_MIN_SMOOTHING, _MAX_SMOOTHING = 5.0, 500.0
# An exact rate would name its level and fold, and a tree could then work out the fold's own outcomes
# from the level's other folds. On this grid many levels and folds share each value.
_LOGIT_STEP = 0.1
_ALPHA = 0.05


def overall_logit(events: np.ndarray) -> float:
    return float(logit(events.mean())) if 0 < events.sum() < len(events) else 0.0


def levels_differ(codes: np.ndarray, events: np.ndarray) -> bool:
    """Whether the rates differ by more than chance. If not, a rank carries only traces of the other folds."""
    return pearson_p_value(codes, events, 2) < _ALPHA


def level_shifts(codes: np.ndarray, events: np.ndarray, n_codes: int) -> np.ndarray:
    """How far each level's smoothed rate lies from the overall rate, in logits."""
    if not 0 < events.sum() < len(events):
        return np.zeros(n_codes)
    rate = events.mean()
    sizes = np.bincount(codes, minlength=n_codes)
    excess = np.bincount(codes, weights=events, minlength=n_codes) - sizes * rate
    sizes[0] = excess[0] = 0
    shifts = logit(rate + excess / (sizes + _smoothing(sizes, excess, rate))) - logit(rate)
    return np.round(shifts / _LOGIT_STEP) * _LOGIT_STEP


def _smoothing(sizes: np.ndarray, excess: np.ndarray, rate: float) -> float:
    """The strength of a beta prior, by moments: weak where levels differ by more than chance."""
    seen = sizes > 0
    beyond_chance = (excess[seen] ** 2 / (sizes[seen] * rate * (1 - rate)) - 1).sum()
    if beyond_chance <= 0:
        return _MAX_SMOOTHING
    return float(np.clip((sizes[seen] - 1).sum() / beyond_chance - 1, _MIN_SMOOTHING, _MAX_SMOOTHING))


def patient_folds(patients: np.ndarray, random: np.random.RandomState) -> np.ndarray:
    return random.permutation(patients.max() + 1)[patients] % _N_FOLDS


def cross_fitted_shifts(codes: np.ndarray, events: np.ndarray, n_codes: int, folds: np.ndarray) -> np.ndarray:
    """Each row's shift, from the other folds alone.

    Shifts, not rates: the other folds' overall rate is high just when the row's own fold has few events.
    """
    shifts = np.empty(len(codes))
    for fold in range(_N_FOLDS):
        inside = folds == fold
        shifts[inside] = level_shifts(codes[~inside], events[~inside], n_codes)[codes[inside]]
    return shifts

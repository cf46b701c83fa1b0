"""Two arms that were assigned at random: their risk ratio, and how many patients it takes to see one."""

from math import ceil, exp, sqrt
from statistics import NormalDist

import numpy as np

_Z_LEVEL, _Z_POWER = NormalDist().inv_cdf(0.975), NormalDist().inv_cdf(0.8)


def risk_ratio(events: np.ndarray, patients: np.ndarray) -> tuple[float, float, float] | None:
    """The first arm's risk over the second's, with its 95% interval. Too few patients give none.

    Each array has a line for each stratum, and a column for each arm. The estimate is Mantel and Haenszel's,
    and its variance Greenland and Robins's (1985).
    """
    totals = patients.sum(axis=1)
    first, second = (events * patients[:, ::-1] / totals[:, None]).sum(axis=0)
    spread = (patients.prod(axis=1) * events.sum(axis=1) - events.prod(axis=1) * totals) / totals**2
    if not (first and second and spread.sum()):
        return None
    ratio, margin = float(first / second), _Z_LEVEL * sqrt(spread.sum() / (first * second))
    return ratio, ratio * exp(-margin), ratio * exp(margin)


def patients_needed(risk: float, ratio: float, control_share: float) -> int:
    """In both arms, for 80% power at the 5% level, by Fleiss's formula. `risk` is the control arm's."""
    risks, shares = np.array([risk, risk * ratio]), np.array([control_share, 1 - control_share])
    pooled = risks @ shares
    if_none, if_real = (sqrt((each * (1 - each) / shares).sum()) for each in (pooled, risks))
    return ceil(((_Z_LEVEL * if_none + _Z_POWER * if_real) / (risk * (1 - ratio))) ** 2)

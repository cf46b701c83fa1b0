"""Two arms that were assigned at random: their risk ratio, and how many patients it takes to see one."""

from math import ceil, exp, log, sqrt
from statistics import NormalDist

import numpy as np

_Z_LEVEL, _Z_POWER = NormalDist().inv_cdf(0.975), NormalDist().inv_cdf(0.8)


def risk_ratio(events: np.ndarray, patients: np.ndarray) -> tuple[float, float, float] | None:
    """The first arm's risk over the second's, with its 95% interval. There is none until both have an event.

    Each array has a line for each stratum, and a column for each arm. The estimate is Mantel and Haenszel's,
    and its variance Greenland and Robins's (1985).
    """
    totals = patients.sum(axis=1)
    first, second = (events * patients[:, ::-1] / totals[:, None]).sum(axis=0)
    if not (first and second):
        return None
    spread = (patients.prod(axis=1) * events.sum(axis=1) - events.prod(axis=1) * totals) / totals**2
    ratio, margin = float(first / second), _Z_LEVEL * sqrt(spread.sum() / (first * second))
    return ratio, ratio * exp(-margin), ratio * exp(margin)


def patients_needed(risk: float, ratio: float, control_share: float) -> int:
    """In both arms together, for an 80% chance that the interval leaves out 1. `risk` is the control arm's."""
    arms = ((risk, control_share), (risk * ratio, 1 - control_share))
    variance = sum((1 - arm_risk) / (arm_risk * share) for arm_risk, share in arms)
    return ceil(variance * ((_Z_LEVEL + _Z_POWER) / log(ratio)) ** 2)

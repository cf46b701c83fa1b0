"""Drift by effect size, since with enough rows any test finds a difference."""

from typing import NamedTuple

import numpy as np

# Cohen's "small" is 0.2. An effect must pass this by three standard errors, as inputs are many.
NOTABLE, _STANDARD_ERRORS = 0.2, 3


class Effect(NamedTuple):
    size: float
    is_notable: bool


def _effect(size: float, counts: tuple[int, int]) -> Effect:
    error = np.sqrt(1 / counts[0] + 1 / counts[1])
    return Effect(float(size), bool(abs(size) - _STANDARD_ERRORS * error > NOTABLE))


def shift_in_mean(baseline: np.ndarray, recent: np.ndarray) -> Effect:
    """Cohen's d on the pooled spread, which is never 0 where the means differ."""
    spread = np.sqrt((baseline.var() + recent.var()) / 2) or np.concatenate([baseline, recent]).std()
    return _effect(
        (recent.mean() - baseline.mean()) / spread if spread else 0.0, (len(baseline), len(recent))
    )


def shift_in_share(baseline: np.ndarray, recent: np.ndarray) -> Effect:
    """Cohen's h, between the shares that are true."""
    angles = [2 * np.arcsin(np.sqrt(flags.mean())) for flags in (baseline, recent)]
    return _effect(angles[1] - angles[0], (len(baseline), len(recent)))

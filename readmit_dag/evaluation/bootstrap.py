"""Intervals from resampling patients, since one patient's visits are not independent."""

from collections.abc import Callable, Mapping
from typing import NamedTuple, TypeVar

import numpy as np

# Takes each patient's weight in several resamples (patients × resamples); gives one value per resample.
Statistics = Callable[[np.ndarray], dict[str, np.ndarray]]
Key = TypeVar("Key")

_WEIGHTS_AT_ONCE = 4_000_000


class Estimate(NamedTuple):
    """A value with its 95% interval. None where the data cannot give one."""

    value: float | None
    low: float | None
    high: float | None


def resample(
    statistics: Mapping[Key, Statistics], patients: int, resamples: int, seed: int
) -> dict[Key, dict[str, np.ndarray]]:
    """Each statistic on the data as it is (element 0), then on each resample.

    All statistics see the same resamples, so the difference of two results is a paired one.
    """
    random = np.random.default_rng(seed)
    at_once = max(1, _WEIGHTS_AT_ONCE // patients)
    blocks = []
    for start in range(0, resamples + 1, at_once):
        draws = [
            np.bincount(random.integers(patients, size=patients), minlength=patients)
            if number
            else np.ones(patients)
            for number in range(start, min(start + at_once, resamples + 1))
        ]
        weights = np.ascontiguousarray(np.array(draws, dtype=float).T)
        with np.errstate(divide="ignore", invalid="ignore"):
            blocks.append({key: statistic(weights) for key, statistic in statistics.items()})
    return {
        key: {name: np.concatenate([block[key][name] for block in blocks]) for name in found}
        for key, found in blocks[0].items()
    }


def estimate(values: np.ndarray) -> Estimate:
    """The percentile interval of a result of `resample`."""
    if not np.isfinite(values[0]):
        return Estimate(None, None, None)
    resampled = values[1:][np.isfinite(values[1:])]
    if len(resampled) < 0.9 * (len(values) - 1) or not len(resampled):
        return Estimate(float(values[0]), None, None)
    low, high = np.quantile(resampled, [0.025, 0.975])
    return Estimate(float(values[0]), float(low), float(high))


def standard_error(values: np.ndarray) -> float:
    return float(np.nanstd(values[1:], ddof=1))

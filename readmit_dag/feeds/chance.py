"""How likely a count is on an ordinary night. Real days vary more than independent rows would."""

import numpy as np
from scipy import stats

# The chance, on one ordinary night, that any of a check's many comparisons passes for a finding.
STOP_LEVEL, WARNING_LEVEL = 0.001, 0.005
# The newest days are judged in windows of these lengths. Each has a share of the level, and the shares sum
# to under 1. Short windows have most, since a bad night should be caught at once.
WINDOWS = {days: 1 / (rank * (rank + 1)) for rank, days in enumerate((1, 2, 3, 4, 5, 7, 10, 14, 21, 28), 1)}

# Holidays among the usual days would otherwise hide an outage.
_ODD_DAYS_SHARE = 0.05
_LEAST_CORRELATION = 0.01


def _negative_binomial(mean: float, variance: float) -> tuple[float, float]:
    success = mean / max(variance, mean * 1.0001)
    return mean * success / (1 - success), success


def of_so_few(count: float, mean: float, variance: float) -> float:
    return float(stats.nbinom.cdf(count, *_negative_binomial(mean, variance)))


def of_so_many(count: float, mean: float, variance: float) -> float:
    return float(stats.nbinom.sf(count - 1, *_negative_binomial(mean, variance)))


def of_so_small_a_part(part: int, whole: int, share: float, correlation: float) -> float:
    """Beta-binomial: `correlation` is that between any two of the rows."""
    weight = 1 / min(correlation, 0.9) - 1
    return float(stats.betabinom.cdf(part, whole, share * weight, (1 - share) * weight))


def of_so_large_a_part(part: np.ndarray, whole: np.ndarray, share: float) -> np.ndarray:
    """Binomial, for counts that need not be whole."""
    return stats.beta.cdf(share, part, whole - part + 1)


def dispersion(counts: np.ndarray, means: np.ndarray) -> float:
    """Pearson's: the variance of daily counts over their mean. It is 1 for independent rows."""
    squares = np.sort((counts - means)[means > 0] ** 2 / means[means > 0])
    kept = squares[: len(squares) - int(_ODD_DAYS_SHARE * len(squares))]
    # Leaving out the largest twentieth of normal squares lowers their mean by a quarter, and fitting each
    # weekday by a further tenth.
    return max(1.0, 1.5 * float(kept.mean())) if len(kept) else 1.0


def correlation_within_days(parts: np.ndarray, wholes: np.ndarray, expected: np.ndarray) -> float:
    """By the method of moments, from each day's part of its whole."""
    binomial = expected * (1 - expected / np.maximum(wholes, 1))
    room = (binomial * (wholes - 1)).sum()
    excess = ((parts - expected) ** 2 - binomial).sum()
    return max(_LEAST_CORRELATION, excess / room if room > 0 else 0)

"""How many rows a model needs, by the criteria of Riley et al. (2019)."""

import math

import numpy as np
from sklearn.metrics import log_loss


def highest_r2(rate: float) -> float:
    """The Cox-Snell R² of a perfect model."""
    return 1 - (rate**rate * (1 - rate) ** (1 - rate)) ** 2


def cox_snell_r2(labels: np.ndarray, risks: np.ndarray) -> float:
    without_model = log_loss(labels, np.full(len(labels), labels.mean()))
    return 1 - math.exp(2 * (log_loss(labels, risks) - without_model))


def rows_needed(parameters: int, rate: float, r2: float) -> int:
    """Enough for shrinkage of at most 10%, optimism of at most 0.05 in R², and the rate to 5 points."""
    shrinkages = (0.9, r2 / (r2 + 0.05 * highest_r2(rate)))
    for_shrinkage = [parameters / ((factor - 1) * math.log(1 - r2 / factor)) for factor in shrinkages]
    return math.ceil(max(*for_shrinkage, (1.96 / 0.05) ** 2 * rate * (1 - rate)))

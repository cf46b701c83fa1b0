"""Observed over expected: how far chance moves it, and its limits on a funnel plot (Spiegelhalter 2005).

A ratio's `precision` is expected² / variance. The ratio then varies as a Poisson count of that mean does,
divided by the mean.
"""

import numpy as np
from scipy import sparse
from scipy.linalg import solve
from scipy.special import gammaincinv, gdtrib

# A group that the model's terms all but define keeps this much of its variance, since no model is exact.
_LEAST_SHARE_LEFT = 0.1


def membership(groups: np.ndarray) -> sparse.csr_array:
    """A column of 0 and 1 for each group. Groups are numbered from 0."""
    return sparse.csr_array((np.ones(len(groups)), (np.arange(len(groups)), groups)))


class Chance:
    """The variance of a group's observed minus expected events, if the group is like all the others.

    `risks` were fitted to `labels` by a logistic regression with about this `design` and `ridge`.
    """

    def __init__(
        self,
        labels: np.ndarray,
        risks: np.ndarray,
        patients: np.ndarray,
        design: sparse.csr_array,
        ridge: float,
    ) -> None:
        self._residuals, self._variances, self._patients = labels - risks, risks * (1 - risks), patients
        self._weighted = design.multiply(self._variances[:, None]).T.tocsr()
        self._information = (self._weighted @ design).toarray() + ridge * np.eye(design.shape[1])

    def variances(self, groups: np.ndarray) -> np.ndarray:
        independent = np.bincount(groups, self._variances)
        share_left = np.maximum(1 - self._absorbed(groups) / independent, _LEAST_SHARE_LEFT)
        # Risks that were fitted to few events miss by more than they imply.
        dispersion = max(1.0, (self._residuals**2).sum() / independent.sum())
        return share_left * (dispersion * independent + self._within_patients(groups))

    def _absorbed(self, groups: np.ndarray) -> np.ndarray:
        """Expected events follow the observed ones, the more so the more of a diagnosis a group has."""
        overlap = (self._weighted @ membership(groups)).toarray()
        return (overlap * solve(self._information, overlap, assume_a="pos")).sum(axis=0)

    def _within_patients(self, groups: np.ndarray) -> np.ndarray:
        """The covariance of a patient's rows. Groups share one correlation: a small one's own is noise."""
        _, clusters = np.unique(self._patients * (groups.max() + 1) + groups, return_inverse=True)

        def products_of_pairs(values: np.ndarray) -> np.ndarray:
            return np.bincount(groups, values * (np.bincount(clusters, values)[clusters] - values))

        if_identical = products_of_pairs(np.sqrt(self._variances))
        correlation = products_of_pairs(self._residuals).sum() / (if_identical.sum() or np.inf)
        return np.clip(correlation, 0, 1) * if_identical


def interval(
    ratios: np.ndarray, precisions: np.ndarray, level: float = 0.95
) -> tuple[np.ndarray, np.ndarray]:
    """Jeffreys's interval, which unlike the exact one is not too wide for few events."""
    shapes, tail = ratios * precisions + 0.5, (1 - level) / 2
    low, high = (gammaincinv(shapes, share) / precisions for share in (tail, 1 - tail))
    return np.minimum(low, ratios), high


def limits(precisions: np.ndarray, level: float) -> tuple[np.ndarray, np.ndarray]:
    """A ratio lies outside these just when its interval leaves out 1."""
    tail = (1 - level) / 2
    low, high = ((gdtrib(1, share, precisions) - 0.5) / precisions for share in (1 - tail, tail))
    return np.maximum(low, 0), high

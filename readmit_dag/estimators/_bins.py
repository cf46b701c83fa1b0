"""A column of numbers as ranks, in bins that each hold enough patients."""

import numpy as np
from scipy.special import ndtr, ndtri

# Narrow in the tails, where a few extreme values carry much of the risk.
_SHARES = ndtr(np.linspace(-3, 3, 49))
_LARGEST_SCORE = 4


def _has_enough(patients: np.ndarray, least: int) -> bool:
    """A sample that has enough spares counting them all."""
    sample = patients[:: max(1, len(patients) // (4 * least))]
    return len(set(sample.tolist())) >= least or len(np.unique(patients)) >= least


def fit_bins(values: np.ndarray, patients: np.ndarray, least: int) -> tuple[np.ndarray, np.ndarray]:
    """The edges between the bins; and each bin's rank, then that of a missing value.

    Ranks are normal scores, scaled to between 0 and 1. A rank of 0 is not stored in a sparse matrix. It is
    given to a missing value or, where hardly any is missing, to a lowest bin that has most of the rows.
    """
    is_missing = np.isnan(values)
    order = np.flatnonzero(~is_missing)[np.argsort(values[~is_missing], kind="stable")]
    ordered, owners = values[order], patients[order]
    if not _has_enough(owners, least):
        return np.empty(0), np.zeros(2)
    quantiles = np.unique(ordered[(_SHARES * len(ordered)).astype(int)])
    ends = [0]
    for end in np.unique([np.searchsorted(ordered, quantiles, side) for side in ("left", "right")]):
        if _has_enough(owners[ends[-1] : end], least) and _has_enough(owners[end:], least):
            ends.append(end)
    bounds = np.array([*ends, len(ordered)]) / len(ordered)
    ranks = 0.5 + ndtri((bounds[:-1] + bounds[1:]) / 2).clip(-3.9, 3.9) / (2 * _LARGEST_SCORE)
    # Halfway between two values, so that an edge is nobody's.
    edges = np.array([(float(ordered[end - 1]) + float(ordered[end])) / 2 for end in ends[1:]])
    if _has_enough(patients[is_missing], least):
        return edges, np.append(ranks, 0)
    middle = np.searchsorted(bounds, 0.5) - 1
    ranks[0] *= middle > 0
    return edges, np.append(ranks, ranks[middle])


def ranks_of(values: np.ndarray, edges: np.ndarray, ranks: np.ndarray) -> np.ndarray:
    return np.where(np.isnan(values), ranks[-1], ranks[np.searchsorted(edges, values)])

"""Anderson's rule with reserved judgement, which DAMIP's two solvers and its classifier share.

Lee et al. 2012, "A clinical decision tool for predicting patient care characteristics: patients
returning within 72 hours in the emergency department". Matrices over pairs of groups are indexed
[true group, assigned group].
"""

import numpy as np
from numpy.typing import ArrayLike

RESERVED = -1

# On standardised columns: too small to move a rule, and enough for constant or repeated columns.
RIDGE = 1e-9


def discriminant_weights(covariance: np.ndarray, means: np.ndarray) -> np.ndarray:
    """Solve LDA for one pooled covariance, or a stack of them, with a column of `means` for each score."""
    return np.linalg.solve(covariance + RIDGE * np.eye(covariance.shape[-1]), means)


def allowed_errors(alpha: ArrayLike, group_sizes: np.ndarray) -> np.ndarray:
    """How many cases of each group may be put in each other group."""
    n_groups = len(group_sizes)
    shares = np.asarray(alpha, dtype=float)
    if shares.shape not in {(), (n_groups, n_groups)} or not np.all((shares >= 0) & (shares <= 1)):
        raise ValueError(
            f"alpha must be a share from 0 to 1, or a {n_groups} × {n_groups} table of them; got {alpha!r}."
        )
    # In floating point, 0.29 × 100 falls just short of 29.
    allowed = np.floor(shares * np.ones(n_groups) * group_sizes[:, None] + 1e-9).astype(int)
    np.fill_diagonal(allowed, group_sizes)
    return allowed


def apply_rule(densities: np.ndarray, priors: np.ndarray, lambdas: np.ndarray) -> np.ndarray:
    """Each case's group: the one with the largest positive L, or RESERVED if none is positive."""
    merits = densities * priors - densities @ lambdas
    return np.where(merits.max(axis=1) > 0, merits.argmax(axis=1), RESERVED)


def count_answers(truth: np.ndarray, answers: np.ndarray, n_groups: int) -> np.ndarray:
    """Cases by true group and answer. The last column counts the reserved."""
    counts = np.zeros((n_groups, n_groups + 1), dtype=int)
    np.add.at(counts, (truth, answers), 1)
    return counts

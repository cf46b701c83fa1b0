"""Cross-validated two-group DAMIP for any subset of columns, without refitting from the rows."""

from itertools import pairwise

import numpy as np
from numpy.typing import ArrayLike
from sklearn.preprocessing import StandardScaler

from readmit_dag.estimators._damip_rule import allowed_errors, discriminant_weights
from readmit_dag.estimators._damip_scan import best_thresholds

# BLAS may round the ragged edge of a product differently, which would split tied scores.
BLAS_BLOCK = 64


def deal_folds(
    truth: np.ndarray, groups: ArrayLike | None, n_folds: int, random_state: np.random.RandomState
) -> np.ndarray:
    """Each row's fold. A group stays whole, and groups are dealt in order of their positives and size.

    StratifiedGroupKFold does the same job in a Python loop, which takes longer than a small search.
    """
    unit = np.arange(len(truth)) if groups is None else np.unique(groups, return_inverse=True)[1]
    sizes = np.bincount(unit)
    order = np.lexsort((random_state.permutation(len(sizes)), sizes, np.bincount(unit, weights=truth)))
    return (order.argsort() % n_folds)[unit]


class SubsetFitness:
    """Counts the held-out cases that DAMIP gets right, from each fold's means and covariance."""

    def __init__(self, rows: np.ndarray, truth: np.ndarray, folds: np.ndarray, alpha: ArrayLike) -> None:
        n_folds = folds.max() + 1
        self.n_features = rows.shape[1]
        self.group_sizes = np.bincount(truth)
        held_sizes = np.bincount(truth * n_folds + folds, minlength=2 * n_folds).reshape(2, n_folds)
        train_sizes = self.group_sizes[:, None] - held_sizes
        if not train_sizes.all():
            raise ValueError(
                "Cross-validation needs each class in at least two folds, but one fold holds all of a class. "
                "Give it more rows of that class, from more than one group."
            )
        allowed = [allowed_errors(alpha, sizes) for sizes in train_sizes.T]
        self._limits = [(int(errors[0, 1]), int(errors[1, 0])) for errors in allowed]

        # In order of class, then fold, so that what a fold holds out is two slices.
        standard = rows[np.lexsort((folds, truth))].astype(float, copy=False)
        standard = StandardScaler(copy=False).fit_transform(standard)
        blocks = [slice(*edges) for edges in pairwise([0, *held_sizes.cumsum().tolist()])]
        self._held_out = list(zip(blocks[:n_folds], blocks[n_folds:], strict=True))

        sums = np.array([standard[block].sum(axis=0) for block in blocks]).reshape(2, n_folds, -1)
        means = (sums.sum(axis=1, keepdims=True) - sums) / train_sizes[..., None]
        products = np.array([sum(standard[b].T @ standard[b] for b in held) for held in self._held_out])
        scatter = products.sum(axis=0) - products - np.einsum("gf,gfi,gfj->fij", train_sizes, means, means)
        self._covariances = scatter / train_sizes.sum(axis=0)[:, None, None]
        self._mean_gaps = (means[1] - means[0])[..., None]

        self._columns = np.zeros((self.n_features, len(rows) + -len(rows) % BLAS_BLOCK), np.float32)
        self._columns[:, : len(rows)] = standard.T

    def count_right(self, subsets: np.ndarray) -> np.ndarray:
        """For each row of column numbers, the negatives and the positives judged right when held out."""
        covariances = self._covariances[:, subsets[:, :, None], subsets[:, None, :]]
        weights = discriminant_weights(covariances, self._mean_gaps[:, subsets])[..., 0].astype(np.float32)
        columns = np.empty((subsets.shape[1], self._columns.shape[1]), np.float32)
        loaded = [-1] * subsets.shape[1]
        judge = _Judge(self._held_out, self._limits, self._columns.shape[1])
        counts = np.empty((len(subsets), 2), dtype=int)
        # A swarm's subsets are much alike, so in order each needs few columns that the last did not.
        for index in np.lexsort(subsets.T).tolist():
            for place, column in enumerate(subsets[index].tolist()):
                if loaded[place] != column:
                    columns[place], loaded[place] = self._columns[column], column
            np.matmul(weights[:, index], columns, out=judge.scores)
            counts[index] = judge.count_right()
        return counts


class _Judge:
    """Room for one subset's `scores`: a row for each fold's model, and a column for each case.

    A call to numpy costs about as much as its arithmetic, so views are made once, and folds share calls.
    """

    def __init__(
        self, held_out: list[tuple[slice, slice]], limits: list[tuple[int, int]], width: int
    ) -> None:
        self.scores = np.empty((len(held_out), width), np.float32)
        last_negatives, last_positives = held_out[-1]
        negatives = self.scores[:, : last_negatives.stop]
        self._positives = self.scores[:, last_negatives.stop : last_positives.stop]
        self._problems = list(zip(negatives, self._positives, *zip(*limits, strict=True), strict=True))
        self._held, self._moves = [], []
        for blocks, mask in zip(zip(*held_out, strict=True), (-np.inf, np.inf), strict=True):
            views = [row[block] for row, block in zip(self.scores, blocks, strict=True)]
            # NaN is on neither side of a threshold.
            held = np.full((len(views), max(map(len, views))), np.nan, np.float32)
            self._held.append(held)
            self._moves += [(view, row[: len(view)], mask) for view, row in zip(views, held, strict=True)]

    def count_right(self) -> tuple[int, int]:
        """The held-out negatives and positives that their folds' rules get right. It overwrites `scores`."""
        for scores, aside, mask in self._moves:
            aside[...] = scores
            scores.fill(mask)
        self._positives.sort()
        found, met = [], True
        for negatives, positives, false_alarms, misses in self._problems:
            found.append(best_thresholds(negatives, positives, false_alarms, misses, may_meet=met))
            # Folds share most of their rows, so they mostly agree on whether to reserve.
            met = found[-1][0] == found[-1][1]
        thresholds = np.array(found)
        negatives, positives = self._held
        return (
            int(np.count_nonzero(negatives < thresholds[:, :1])),
            int(np.count_nonzero(positives > thresholds[:, 1:])),
        )

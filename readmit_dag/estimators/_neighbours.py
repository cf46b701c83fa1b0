"""Scikit-learn's nearest neighbours, found with float32 matrix products."""

from typing import Any

import numpy as np
from scipy.sparse import issparse
from sklearn.neighbors import NearestNeighbors

_BLOCK_CELLS = 2**23


class Neighbours:
    """Searches `points`. Calls that are too close for float32, ties among them, are left to scikit-learn."""

    def __init__(self, points: Any) -> None:
        self.points = points
        if not issparse(points):
            self.centre = points.mean(axis=0, dtype=float).astype(np.result_type(points, np.float32))
            self.centred = (points - self.centre).astype(np.float32, copy=False)
            self.half_norms = np.einsum("ij,ij->i", self.centred, self.centred) / 2

    def find(self, queries: Any, rank: int = 0) -> np.ndarray:
        """Each query's nearest point, or with rank 1 its second nearest."""
        found, is_sure = self.estimate(queries, rank)
        if not is_sure.all():
            exact = NearestNeighbors(n_neighbors=rank + 1).fit(self.points)
            found[~is_sure] = exact.kneighbors(queries[~is_sure], return_distance=False)[:, rank]
        return found

    def estimate(self, queries: Any, rank: int = 0) -> tuple[np.ndarray, np.ndarray]:
        """The answer in float32, and whether rounding leaves it beyond doubt."""
        found, is_sure = np.zeros(queries.shape[0], np.intp), np.zeros(queries.shape[0], bool)
        if not issparse(queries):
            step = max(1, _BLOCK_CELLS // max(self.points.shape))
            for start in range(0, len(queries), step):
                block = slice(start, start + step)
                found[block], is_sure[block] = self._estimate_block(queries[block], rank)
        return found, is_sure

    def _estimate_block(self, queries: np.ndarray, rank: int) -> tuple[np.ndarray, np.ndarray]:
        centred = (queries - self.centre).astype(np.float32, copy=False)
        closeness = centred @ self.centred.T
        closeness -= self.half_norms
        rows = np.arange(len(queries))
        places, best = [], []
        for _ in range(rank + 2):
            places.append(closeness.argmax(axis=1))
            best.append(closeness[rows, places[-1]])
            closeness[rows, places[-1]] = -np.inf
        # Rounding grows with the squared norms of the query and of the points, and any rival point has
        # |point|² ≤ 2 |query|² + 2 distance².
        norms = np.einsum("ij,ij->i", centred, centred)
        scale = 3 * norms + 2 * (norms - 2 * best[rank])
        rounding = (4 + np.sqrt(centred.shape[1])) * np.finfo(np.float32).eps * scale
        return places[rank], (-np.diff(best, axis=0) > rounding).all(axis=0)

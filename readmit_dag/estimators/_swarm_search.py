"""One cycle of the particle swarm: a search among subsets of one size. Also where cycles run."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any

import numpy as np
from joblib import Parallel, delayed

from readmit_dag.estimators._swarm_fitness import SubsetFitness
from readmit_dag.estimators._threads import one_thread

# The paper's 36 particles lie on a 6 × 6 torus. Row i lists particle i's four neighbours.
_TORUS = np.arange(36).reshape(6, 6)
NEIGHBOURS = np.column_stack([np.roll(_TORUS, step, axis).ravel() for axis in (0, 1) for step in (1, -1)])
N_PARTICLES = len(NEIGHBOURS)

# Like `itertools.starmap`: a function's result for each tuple of arguments, in order.
Starmap = Callable[[Callable[..., Any], Iterable[tuple[Any, ...]]], Iterator[Any]]
_starmap: ContextVar[Starmap | None] = ContextVar("starmap", default=None)


@contextmanager
def cycles_run_by(starmap: Starmap) -> Iterator[None]:
    """Within this, swarms give their cycles to `starmap`, such as a cluster's, and not to joblib."""
    before = _starmap.set(starmap)
    try:
        yield
    finally:
        _starmap.reset(before)


@dataclass(frozen=True)
class Swarm:
    n_iterations: int
    inertia: float
    own_pull: float
    neighbour_pull: float

    def cycles(
        self, fitness: SubsetFitness, sizes: Iterable[int], seeds: Iterable[int], n_jobs: int | None
    ) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """A search for each size and seed, in order."""
        tasks = [(fitness, size, seed) for size, seed in zip(sizes, seeds, strict=True)]
        if starmap := _starmap.get():
            return starmap(self.search, tasks)
        # With max_nbytes, joblib would write the rows to a shared temporary folder.
        parallel = Parallel(n_jobs, return_as="generator", max_nbytes=None)
        return parallel(delayed(self.search)(*task) for task in tasks)

    def search(self, fitness: SubsetFitness, size: int, seed: int) -> tuple[np.ndarray, np.ndarray]:
        """Every distinct subset visited, as a row of column numbers, and its cases right in each class."""
        rng = np.random.default_rng(seed)
        particles = np.arange(N_PARTICLES)
        velocity = rng.uniform(-1, 1, (N_PARTICLES, fitness.n_features))
        best_position = np.zeros_like(velocity)
        best_right = np.full(N_PARTICLES, -1)
        remembered: dict[tuple[int, ...], list[int]] = {}

        # More threads would slow products this small, and could round them differently in a worker.
        with one_thread():
            for _ in range(self.n_iterations):
                chosen = np.sort(velocity.argsort(axis=1, kind="stable")[:, -size:])
                subsets = [tuple(subset) for subset in chosen.tolist()]
                if new := [subset for subset in dict.fromkeys(subsets) if subset not in remembered]:
                    remembered.update(zip(new, fitness.count_right(np.array(new)).tolist(), strict=True))
                right = np.array([sum(remembered[subset]) for subset in subsets])

                position = np.zeros_like(velocity)
                position[particles[:, None], chosen] = 1
                # A tie moves the record too, or particles would swing between equal subsets for ever.
                improved = right >= best_right
                best_position[improved], best_right[improved] = position[improved], right[improved]
                leaders = NEIGHBOURS[particles, best_right[NEIGHBOURS].argmax(axis=1)]
                # With no pull left, velocities only shrink: every later iteration would repeat this one.
                if (position == best_position).all() and (position == best_position[leaders]).all():
                    break
                own, neighbour = rng.random((2, *velocity.shape))
                velocity *= self.inertia
                velocity += self.own_pull * own * (best_position - position)
                velocity += self.neighbour_pull * neighbour * (best_position[leaders] - position)

        return np.array(list(remembered), dtype=np.int32), np.array(list(remembered.values()), dtype=np.int32)

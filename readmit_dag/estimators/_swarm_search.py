"""One cycle of the particle swarm: a search among subsets of one size."""

from dataclasses import dataclass

import numpy as np

from readmit_dag.estimators._swarm_fitness import SubsetFitness
from readmit_dag.estimators._threads import one_thread

# The paper's 36 particles lie on a 6 × 6 torus. Row i lists particle i's four neighbours.
_TORUS = np.arange(36).reshape(6, 6)
NEIGHBOURS = np.column_stack([np.roll(_TORUS, step, axis).ravel() for axis in (0, 1) for step in (1, -1)])
N_PARTICLES = len(NEIGHBOURS)


@dataclass(frozen=True)
class Swarm:
    n_iterations: int
    inertia: float
    own_pull: float
    neighbour_pull: float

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

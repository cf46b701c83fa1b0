"""How much searching each level of effort buys. It scales the search, never the method."""

from dataclasses import dataclass
from typing import Literal

EffortName = Literal["quick", "standard", "paper"]


@dataclass(frozen=True)
class SwarmBudget:
    """For each size of subset. A swarm soon settles, so restarts buy more than iterations."""

    restarts: int
    iterations: int
    folds: int = 10


@dataclass(frozen=True)
class Effort:
    folds: int
    trees: int
    trials: int
    resamples: int
    max_training_rows: int | None
    max_wider_rows: int
    swarm: SwarmBudget
    # None: all that the study has.
    windows: tuple[int, ...] | None = None
    grid_cells: int | None = None

    def room_for_wider_rows(self, cohort_rows: int) -> int:
        """They take only what the cohort's training rows leave under the cap."""
        if self.max_training_rows is None:
            return self.max_wider_rows
        return max(0, min(self.max_wider_rows, self.max_training_rows - cohort_rows))


EFFORTS: dict[EffortName, Effort] = {
    "quick": Effort(
        folds=3,
        trees=50,
        trials=5,
        resamples=200,
        max_training_rows=50_000,
        max_wider_rows=5_000,
        windows=(30, 90),
        grid_cells=12,
        swarm=SwarmBudget(restarts=1, iterations=20, folds=3),
    ),
    "standard": Effort(
        folds=5,
        trees=200,
        trials=20,
        resamples=1000,
        max_training_rows=200_000,
        max_wider_rows=100_000,
        swarm=SwarmBudget(5, 100),
    ),
    "paper": Effort(
        folds=10,
        trees=500,
        trials=100,
        resamples=1000,
        max_training_rows=None,
        max_wider_rows=500_000,
        swarm=SwarmBudget(100, 1000),
    ),
}

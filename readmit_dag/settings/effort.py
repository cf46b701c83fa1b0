"""How much searching each level of effort buys. It scales the search, never the method."""

from dataclasses import dataclass
from typing import Literal

EffortName = Literal["quick", "standard", "paper"]


@dataclass(frozen=True)
class Effort:
    folds: int
    trees: int
    resamples: int
    max_training_rows: int | None
    windows: tuple[int, ...] | None = None  # None: all that the study has


EFFORTS: dict[EffortName, Effort] = {
    "quick": Effort(folds=3, trees=50, resamples=200, max_training_rows=50_000, windows=(30, 90)),
    "standard": Effort(folds=5, trees=200, resamples=1000, max_training_rows=200_000),
    "paper": Effort(folds=10, trees=500, resamples=1000, max_training_rows=None),
}

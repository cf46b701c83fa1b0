"""Seeded random draws as Polars expressions."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import polars as pl

Number = pl.Expr | float


@dataclass(frozen=True)
class Dice:
    """Each call makes one fresh draw for each of `rows` rows."""

    rng: np.random.Generator
    rows: int

    def uniform(self) -> pl.Expr:
        return pl.lit(pl.Series(self.rng.random(self.rows)))

    def chance(self, probability: Number) -> pl.Expr:
        return self.uniform() < probability

    def between(self, low: Number, high: Number) -> pl.Expr:
        """A whole number from `low` up to, but not including, `high`."""
        return (low + self.uniform() * (high - low)).floor().cast(pl.Int64)

    def normal(self, mean: Number, spread: Number) -> pl.Expr:
        return pl.lit(pl.Series(self.rng.standard_normal(self.rows))) * spread + mean

    def skewed(self, median: Number, log_spread: float) -> pl.Expr:
        return self.normal(0, log_spread).exp() * median

    def wait(self, mean: Number) -> pl.Expr:
        """An exponential waiting time, rounded down."""
        return (pl.lit(pl.Series(self.rng.standard_exponential(self.rows))) * mean).cast(pl.Int64)

    def pick(self, weights: Mapping[str, float]) -> pl.Expr:
        shares = np.array(list(weights.values()), dtype=float)
        picked = self.rng.choice(len(shares), self.rows, p=shares / shares.sum())
        return pl.lit(pl.Series(list(weights)).gather(picked))

    def pick_by_row(self, choices: pl.Series, weights: np.ndarray) -> pl.Expr:
        """`weights` has a row for each row, and a column for each choice."""
        totals = weights.cumsum(axis=1)
        picked = (totals <= self.rng.random((self.rows, 1)) * totals[:, -1:]).sum(axis=1)
        return pl.lit(choices.gather(picked))

    def one_of(self, choices: pl.Expr) -> pl.Expr:
        """One element of each row's list."""
        return choices.list.get(self.between(0, choices.list.len()))


def repeat_rows(frame: pl.DataFrame, rng: np.random.Generator, mean: pl.Expr) -> pl.DataFrame:
    """Each row a Poisson number of times."""
    counts = rng.poisson(frame.with_columns(mean=mean)["mean"].to_numpy())
    return frame[np.repeat(np.arange(frame.height), counts)]

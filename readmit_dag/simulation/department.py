"""The emergency departments: when patients come, and how full each one is."""

import numpy as np
import polars as pl
from polars import col

from readmit_dag.simulation.clock import DAY, END, HOUR
from readmit_dag.simulation.dice import Dice

SITES = ("central", "childrens", "north")
COUNT_INTERVAL = 4 * HOUR


def arrival_time(dice: Dice, day_start: pl.Expr) -> pl.Expr:
    """A minute of the day that begins at `day_start`, most often in the afternoon."""
    return day_start + dice.normal(15 * HOUR, 5.5 * HOUR).cast(pl.Int64) % DAY


def draw_census(rng: np.random.Generator) -> pl.DataFrame:
    """Counts at each site, fuller on winter evenings. They are the same for any number of patients."""
    times = np.arange(0, END, COUNT_INTERVAL)
    counts = pl.DataFrame({"site": np.repeat(SITES, len(times)), "counted_at": np.tile(times, len(SITES))})
    dice = Dice(rng, counts.height)
    evening = ((col("counted_at") - 18 * HOUR) * (2 * np.pi / DAY)).cos()
    winter = (col("counted_at") * (2 * np.pi / (365 * DAY))).cos()
    return counts.with_columns(
        beds_free=dice.normal(9 - 3 * evening - 2 * winter, 4).clip(0).cast(pl.Int64),
        physicians_on_duty=dice.normal(4.5 + 1.5 * evening, 0.7).clip(1).cast(pl.Int64),
    )


def beds_free_on_arrival(census: pl.DataFrame) -> pl.Expr:
    """The site's latest count."""
    first_row = col("site").replace_strict({site: census["site"].index_of(site) for site in SITES})
    return pl.lit(census["beds_free"]).gather(first_row + col("arrived_at") // COUNT_INTERVAL)

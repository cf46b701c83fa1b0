"""When a patient relapses after a stay, and the frailty that hastens it.

Frailty is fixed for life, shows in no column and acts on nothing else. So all that can be known of it is in
the patient's earlier relapses, and Bayes' rule keeps that exactly, as a `belief` in each level.
"""

from dataclasses import dataclass

import numpy as np
import polars as pl
from polars import col

from readmit_dag.simulation.clock import DAY, midnight
from readmit_dag.simulation.dice import Dice
from readmit_dag.simulation.risk import probability

SHAPE = 0.75  # days to a relapse are log-logistic; below 1, the hazard is highest at discharge
LAST_DAY = 365  # a later `relapse_day` means none


@dataclass(frozen=True)
class Frailty:
    """What each level adds to the log-odds of a relapse, and its share of patients."""

    effects: tuple[float, ...]
    shares: tuple[float, ...]

    def draw(self, dice: Dice) -> dict[str, pl.Expr]:
        levels = dice.rng.choice(np.array(self.effects), dice.rows, p=self.shares)
        beliefs = {f"belief_{level}": pl.lit(share) for level, share in enumerate(self.shares)}
        return {"frailty": pl.lit(pl.Series(levels)), **beliefs}

    def beliefs_after_relapse_day(self) -> dict[str, pl.Expr]:
        day = col("relapse_day")
        weights = [
            belief * (pl.when(day > LAST_DAY).then(1).otherwise(_by(day, effect)) - _by(day - 1, effect))
            for belief, effect in self._levels()
        ]
        return {f"belief_{level}": weight / sum(weights) for level, weight in enumerate(weights)}

    def risk_within(self, days: int) -> pl.Expr:
        """Of a relapse at most `days` calendar days after a stay, averaged over frailty."""
        # After a booked stay, the count runs on from the stay that booked it.
        waited = (midnight(col("ended_at")) - col("counted_from")) // DAY
        at_risk = sum(belief * (1 - _by(waited, effect)) for belief, effect in self._levels())
        relapsing = sum(
            belief * (_by(waited + days, effect) - _by(waited, effect)) for belief, effect in self._levels()
        )
        return pl.lit(1.0) * relapsing / at_risk

    def _levels(self) -> list[tuple[pl.Expr, float]]:
        return [(col(f"belief_{level}"), effect) for level, effect in enumerate(self.effects)]


FRAILTY = Frailty(effects=(-0.5, 0.2, 1.2), shares=(0.5, 0.35, 0.15))
NO_FRAILTY = Frailty(effects=(0.0,), shares=(1.0,))


def draw_relapse_day(dice: Dice, log_odds: pl.Expr) -> pl.Expr:
    quantile = dice.uniform()
    day = 30 * (((quantile / (1 - quantile)).log() - log_odds - col("frailty")) / SHAPE).exp()
    return day.ceil().clip(1, LAST_DAY + 1).cast(pl.Int64)


def _by(day: pl.Expr, effect: float) -> pl.Expr:
    """The probability of a relapse by that day, at one level of frailty."""
    return probability(col("relapse_log_odds") + effect + SHAPE * (day / 30).log())

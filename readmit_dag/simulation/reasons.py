"""Why patients are admitted. `reasons.csv` holds each reason's frequency, service, length and effects."""

from functools import cache

import numpy as np
import polars as pl
from polars import col

from readmit_dag.simulation.catalogue import about, catalogue, place
from readmit_dag.simulation.dice import Dice

OBSERVATION_SHARE = 0.2  # of admissions from a plain visit
SURGICAL_SERVICES = ("surgery", "orthopedics", "cardiac_surgery")

# What a reason `needs`, where that is not a condition.
_NEEDS: dict[str | None, pl.Expr] = {
    None: pl.lit(True),
    "infant": col("age") < 2,
    "childbearing": (col("sex") == "F") & (col("age") < 43),
    "colon_cancer": col("cancer") & (col("cancer_code") == "C18.9"),
    "recent_surgery": col("had_surgery") & (col("arrived_by") == "relapse"),
}


def about_reason(attribute: str) -> pl.Expr:
    return about("reason", attribute)


def with_reason(arrivals: pl.DataFrame, dice: Dice) -> pl.DataFrame:
    """The `reason` for a stay, should there be one, and a `complaint` that suits it."""
    is_visit = col("event") == "visit"
    return arrivals.with_columns(
        reason=pl.when(is_visit & dice.chance(OBSERVATION_SHARE))
        .then(pl.lit("observation"))
        .when((col("event") == "serious") & col("will_fall"))
        .then(pl.lit("hip_fracture"))
        .otherwise(
            pl.coalesce("booked_reason", dice.pick_by_row(catalogue("reason")["reason"], _weights(arrivals)))
        )
    ).with_columns(
        complaint=pl.when(is_visit).then("complaint").otherwise(dice.one_of(about_reason("complaints")))
    )


def _weights(arrivals: pl.DataFrame) -> np.ndarray:
    """A row for each arrival, and a column for each reason."""
    reasons = catalogue("reason")
    needs = reasons["needs"].unique(maintain_order=True).to_list()
    facts = arrivals.select(
        *(_NEEDS[need].alias(f"meets_{need}") if need in _NEEDS else col(need) for need in needs),
        stage=(col("age") >= 18).cast(pl.Int64) + (col("age") >= 65),
        is_planned=col("event") == "planned",
        is_visit=col("event") == "visit",
        complaint=place("complaint", col("complaint")),
        last=place("reason", col("last_reason")).cast(pl.Int64).fill_null(-1),
    )
    meets = facts[:, : len(needs)].to_numpy()[:, [needs.index(need) for need in reasons["needs"]]]
    stage, is_planned, is_visit, complaint, last = (fact.to_numpy() for fact in facts[:, len(needs) :])
    return (
        reasons.select("child", "adult", "senior").to_numpy().T[stage]
        * meets
        * (is_planned[:, None] == reasons["is_planned"].to_numpy())
        * np.where(is_visit[:, None], _suits_complaint()[complaint], 1)
        * np.where(last[:, None] == np.arange(reasons.height), reasons["recurs"].to_numpy(), 1)
    )


@cache
def _suits_complaint() -> np.ndarray:
    listed = catalogue("reason")["complaints"].fill_null([]).to_list()
    return np.array([[name in each for each in listed] for name in catalogue("complaint")["complaint"]])

"""Why patients come. `complaints.csv` holds each complaint's frequency, findings, effects and wordings."""

import polars as pl
from polars import col

from readmit_dag.simulation.catalogue import about, catalogue
from readmit_dag.simulation.dice import Dice


def about_complaint(attribute: str) -> pl.Expr:
    return about("complaint", attribute)


def draw_complaint(dice: Dice) -> pl.Expr:
    """That of a plain emergency visit. Other arrivals take theirs from the reason for the stay."""

    def among(group: str) -> pl.Expr:
        return dice.pick(dict(catalogue("complaint").select("complaint", group).iter_rows()))

    return (
        pl.when(col("heart_failure") & dice.chance(0.15))
        .then(pl.lit("heart_failure"))
        .when(col("age") < 18)
        .then(among("child"))
        .when(col("age") < 65)
        .then(among("adult"))
        .otherwise(among("senior"))
    )


def draw_visit_code(dice: Dice) -> pl.Expr:
    for_a_child = pl.when(col("age") < 18).then(about_complaint("child_codes"))
    return dice.one_of(pl.coalesce(for_a_child, about_complaint("codes")))

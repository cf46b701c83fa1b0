"""Why patients come. `complaints.csv` holds each reason's frequency, findings, effects and wordings."""

from functools import cache
from importlib.resources import files

import polars as pl
from polars import col

from readmit_dag.simulation.dice import Dice

HIP_FRACTURE_SHARE = 0.55  # of seniors' serious arrivals: far above life, so that a small demo has events


@cache
def catalogue() -> pl.DataFrame:
    table = pl.read_csv(files(__package__).joinpath("complaints.csv").read_bytes())
    return table.with_columns(col("spellings", "codes").str.split("|"))


def about_complaint(attribute: str) -> pl.Expr:
    """The catalogue's value for each row's `complaint`."""
    row = col("complaint").cast(pl.Enum(catalogue()["complaint"])).to_physical()
    return pl.lit(catalogue()[attribute]).gather(row)


def draw_complaint(dice: Dice) -> pl.Expr:
    def among(group: str) -> pl.Expr:
        return dice.pick(dict(catalogue().select("complaint", group).iter_rows()))

    is_serious = col("event") == "serious"
    return (
        pl.when(col("event") == "planned")
        .then(pl.lit("elective"))
        .when(is_serious & (col("age") >= 65) & ~col("had_hip_fracture") & dice.chance(HIP_FRACTURE_SHARE))
        .then(pl.lit("hip_fracture"))
        .when(col("heart_failure") & dice.chance(0.15 + 0.5 * is_serious))
        .then(pl.lit("heart_failure"))
        .when(is_serious)
        .then(among("serious"))
        .when(col("age") < 18)
        .then(among("child"))
        .when(col("age") < 65)
        .then(among("adult"))
        .otherwise(among("senior"))
    )

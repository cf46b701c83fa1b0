"""Where a stay is spent. The unit follows from site, age, history, diagnosis and chance."""

import polars as pl
from polars import col

from readmit_dag.simulation.dice import Dice
from readmit_dag.simulation.reasons import about_reason

# A medical ward with the same patients as its neighbours, and worse care.
WORSE_UNIT = "Central 5 West"
# A ward for the oldest and sickest medical patients, with the same care as any other.
SICKER_UNIT = "Central 7 East"

MEDICAL_WARDS = {"4 East": 1, "4 West": 1, "5 West": 1}
OWN_WARDS = {
    "cardiology": "3 East",
    "cardiac_surgery": "3 East",
    "surgery": "2 East",
    "orthopedics": "2 West",
    "oncology": "6 West",
}
CLOSED_WARDS = {"psychiatry": "Behavioral Health", "obstetrics": "Maternity", "pediatrics": "Pediatrics"}
OVERFLOW_SHARE = 0.25  # of stays that have a ward of their own, and get a medical one
TRANSFER_SHARE = 0.04  # of unplanned stays of four days or more


def with_ward(stays: pl.DataFrame, dice: Dice) -> pl.DataFrame:
    """`service`, `first_unit`, and the `last_site` and `unit` that the patient leaves from."""
    is_child = col("age") < 18
    other_site = (
        pl.when(col("site") != "north").then(pl.lit("north")).when(is_child).then(pl.lit("childrens"))
    )
    return (
        stays.with_columns(
            service=pl.when(is_child).then(pl.lit("pediatrics")).otherwise(about_reason("service")),
            is_moved=(col("stay_days") >= 4) & (col("event") != "planned") & dice.chance(TRANSFER_SHARE),
        )
        .with_columns(
            last_site=pl.when("is_moved").then(other_site.otherwise(pl.lit("central"))).otherwise("site"),
            first_unit=_draw_unit(dice, col("site")),
        )
        .with_columns(
            unit=pl.when("is_moved").then(_draw_unit(dice, col("last_site"))).otherwise("first_unit")
        )
    )


def unit_name(site: pl.Expr, ward: pl.Expr) -> pl.Expr:
    return site.str.to_titlecase() + " " + ward


def _draw_unit(dice: Dice, site: pl.Expr) -> pl.Expr:
    service = col("service")
    burden = (col("age") >= 85).cast(pl.Int64) + (col("conditions") >= 4) + (col("earlier_stays") >= 2)
    ward = pl.coalesce(
        service.replace_strict(CLOSED_WARDS, default=None),
        pl.when(~dice.chance(OVERFLOW_SHARE)).then(service.replace_strict(OWN_WARDS, default=None)),
        dice.pick(MEDICAL_WARDS),
    )
    return (
        pl.when(site == "central", service.is_in(["medicine", "cardiology"]), dice.chance(0.3 * burden))
        .then(pl.lit(SICKER_UNIT))
        .otherwise(unit_name(site, ward))
    )

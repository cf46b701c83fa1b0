"""The patients. The mix is enriched by who is in it, so that each one's own history stays believable."""

import numpy as np
import polars as pl
from polars import col

from readmit_dag.simulation.clock import DAY, END, YEAR
from readmit_dag.simulation.conditions import with_conditions
from readmit_dag.simulation.department import arrival_time
from readmit_dag.simulation.dice import Dice

# A faller is a senior whose first serious illness will be a hip fracture.
GROUP_SHARES = {"child": 0.29, "adult": 0.36, "senior": 0.24, "faller": 0.11}
FIRST_ARRIVAL_DAYS = 550  # first arrivals thin out as returns build up, which keeps the volume about level


def draw_patients(numbers: range, rng: np.random.Generator) -> pl.DataFrame:
    """One row per patient, with `arrived_at` for the first arrival."""
    dice = Dice(rng, len(numbers))
    is_child, is_adult, is_faller = (col("group") == group for group in ("child", "adult", "faller"))
    first_day = 1 + dice.wait(FIRST_ARRIVAL_DAYS) % (END // DAY - 1)
    years_old = (
        pl.when(is_child)
        .then(0.1 + 17 * dice.uniform() ** 1.7)
        .when(is_adult)
        .then(18.1 + 46 * dice.uniform())
        .otherwise(65.1 + 4 * is_faller + 14 * (dice.uniform() + dice.uniform()))
    )
    return (
        pl.DataFrame({"number": numbers})
        .with_columns(group=dice.pick(GROUP_SHARES), arrived_at=arrival_time(dice, first_day * DAY))
        .with_columns(years_old=years_old)
        .with_columns(
            patient_id="P" + col("number").cast(pl.String).str.zfill(7),
            born_at=col("arrived_at") - (col("years_old") * YEAR).cast(pl.Int64),
            sex=pl.when(dice.chance(0.51 + 0.19 * is_faller)).then(pl.lit("F")).otherwise(pl.lit("M")),
            race=dice.pick({"white": 58, "black": 22, "asian": 8, "other": 12}),
            ethnicity=dice.pick({"hispanic": 17, "not hispanic": 83}),
            marital_status=pl.when(is_child)
            .then(pl.lit("single"))
            .when(is_adult)
            .then(dice.pick({"married": 45, "single": 42, "divorced": 13}))
            .otherwise(dice.pick({"married": 48, "widowed": 30, "divorced": 12, "single": 10})),
            payer=pl.when(is_child)
            .then(dice.pick({"commercial": 50, "medicaid": 44, "self_pay": 6}))
            .when(is_adult)
            .then(dice.pick({"commercial": 48, "medicaid": 33, "self_pay": 13, "medicare": 6}))
            .otherwise(dice.pick({"medicare": 88, "commercial": 7, "medicaid": 5})),
            site=pl.when(is_child & dice.chance(0.55))
            .then(pl.lit("childrens"))
            .when(is_child)
            .then(pl.lit("north"))
            .otherwise(dice.pick({"central": 65, "north": 35})),
            usual_ejection_fraction=dice.normal(42, 13),
            will_fall=is_faller,
        )
        .pipe(with_conditions, dice)
        .with_columns(_circumstances(dice))
        .drop("number", "group", "years_old")
    )


def _circumstances(dice: Dice) -> list[pl.Expr]:
    """What a social-needs screen finds. It asks about housing, food, transport and utilities."""
    is_poor = col("payer").is_in(["medicaid", "self_pay"])
    hardship = (0.07 + 0.14 * is_poor + 0.12 * col("mental_illness")) * dice.skewed(1, 0.9)
    return [
        pl.sum_horizontal(dice.chance(hardship).alias(str(need)) for need in range(4)).alias("social_needs"),
        ((col("marital_status") != "married") & dice.chance(0.5)).alias("lives_alone"),
    ]

"""The patients, with a case mix enriched in children and in seniors with heart failure."""

from typing import NamedTuple

import numpy as np
import polars as pl
from polars import col

from readmit_dag.simulation.clock import DAY, END, YEAR
from readmit_dag.simulation.department import arrival_time
from readmit_dag.simulation.dice import Dice


class Condition(NamedTuple):
    code: str
    drug: str
    prevalence: dict[str, float]


CONDITIONS = {
    "heart_failure": Condition("I50.22", "carvedilol", {"child": 0.0, "adult": 0.03, "senior": 0.45}),
    "diabetes": Condition("E11.9", "metformin", {"child": 0.005, "adult": 0.12, "senior": 0.3}),
    "kidney_disease": Condition("N18.4", "calcitriol", {"child": 0.0, "adult": 0.04, "senior": 0.22}),
    "copd": Condition("J44.9", "tiotropium", {"child": 0.0, "adult": 0.05, "senior": 0.2}),
    "asthma": Condition("J45.909", "fluticasone", {"child": 0.14, "adult": 0.08, "senior": 0.04}),
    "cancer": Condition("C18.9", "capecitabine", {"child": 0.002, "adult": 0.04, "senior": 0.12}),
    "dementia": Condition("F03.90", "donepezil", {"child": 0.0, "adult": 0.0, "senior": 0.14}),
    "hypertension": Condition("I10", "lisinopril", {"child": 0.0, "adult": 0.2, "senior": 0.6}),
}
LIFE_STAGES = {"child": 0.31, "adult": 0.36, "senior": 0.33}
FIRST_ARRIVAL_DAYS = 550  # first arrivals thin out as returns build up, which keeps the volume about level


def draw_patients(numbers: range, rng: np.random.Generator) -> pl.DataFrame:
    """One row per patient, with `arrived_at` for the first arrival."""
    dice = Dice(rng, len(numbers))
    is_child, is_senior = col("stage") == "child", col("stage") == "senior"
    first_day = 1 + dice.wait(FIRST_ARRIVAL_DAYS) % (END // DAY - 1)
    years_old = (
        pl.when(is_child)
        .then(0.1 + 17 * dice.uniform() ** 1.7)
        .when(is_senior)
        .then(65.1 + 15 * (dice.uniform() + dice.uniform()))
        .otherwise(18.1 + 46 * dice.uniform())
    )
    return (
        pl.DataFrame({"number": numbers})
        .with_columns(stage=dice.pick(LIFE_STAGES), arrived_at=arrival_time(dice, first_day * DAY))
        .with_columns(
            patient_id="P" + col("number").cast(pl.String).str.zfill(7),
            born_at=col("arrived_at") - (years_old * YEAR).cast(pl.Int64),
            sex=dice.pick({"F": 53, "M": 47}),
            race=dice.pick({"white": 58, "black": 22, "asian": 8, "other": 12}),
            ethnicity=dice.pick({"hispanic": 17, "not hispanic": 83}),
            marital_status=pl.when(is_child)
            .then(pl.lit("single"))
            .when(is_senior)
            .then(dice.pick({"married": 48, "widowed": 30, "divorced": 12, "single": 10}))
            .otherwise(dice.pick({"married": 45, "single": 42, "divorced": 13})),
            payer=pl.when(is_senior)
            .then(dice.pick({"medicare": 82, "commercial": 10, "medicaid": 8}))
            .otherwise(dice.pick({"commercial": 50, "medicaid": 38, "self_pay": 12})),
            site=pl.when(is_child & dice.chance(0.55))
            .then(pl.lit("childrens"))
            .when(is_child)
            .then(pl.lit("north"))
            .otherwise(dice.pick({"central": 65, "north": 35})),
            **{
                name: dice.chance(col("stage").replace_strict(condition.prevalence))
                for name, condition in CONDITIONS.items()
            },
        )
        .with_columns(conditions=pl.sum_horizontal(*CONDITIONS), usual_ejection_fraction=dice.normal(42, 13))
        .drop("number", "stage")
    )

"""The course of a stay: vitals each morning and labs every second one, moving to the last day's values."""

import numpy as np
import polars as pl
from polars import col

from readmit_dag.simulation.clock import DAY, HOUR, midnight
from readmit_dag.simulation.complaints import about_complaint
from readmit_dag.simulation.dice import Dice
from readmit_dag.simulation.physiology import FURTHER_LABS
from readmit_dag.simulation.records import measured, stay_id_at

ROUND_AT = 5 * HOUR

# How far a value is from its last one for each unit of illness, its noise, and its decimals.
DAILY_VITALS = {
    "temperature": (0.15, 0.2, 1),
    "heart_rate": (7, 5, 0),
    "sbp": (-3, 7, 0),
    "spo2": (-1.3, 0.8, 0),
}
REPEATED_LABS = {
    "creatinine": (0.12, 0.06, 2),
    "sodium": (-0.8, 1.2, 0),
    "potassium": (0.05, 0.2, 1),
    "hematocrit": (0.6, 1, 1),
    "wbc": (1.8, 0.7, 1),
}
ON_ADMISSION = ("respiratory_rate", "dbp", "braden_total")
LABS_ON_ADMISSION = ("glucose", "bicarbonate", "ejection_fraction", *FURTHER_LABS)
_LIMITS = {"spo2": (60, 100), "heart_rate": (35, 220), "creatinine": (0.15, 20), "wbc": (0.5, 80)}


def stay_measurements(stays: pl.DataFrame, rng: np.random.Generator) -> list[pl.DataFrame]:
    # Those who die get worse; the others get better.
    recovery = pl.when(stay_disposition="died").then(-1.5).otherwise((1 + 0.6 * col("illness")).clip(0))
    has_fever = Dice(rng, stays.height).chance(about_complaint("fever"))
    slim = stays.select(
        *("patient_id", "turn", "admitted_at", "moved_at", "stay_days"),
        *(f"stay_{name}" for name in DAILY_VITALS | REPEATED_LABS),
        recovery=recovery,
        fever=1.5 * has_fever,
    )
    day, last_day = col("day"), col("stay_days")
    days = (
        slim[np.repeat(np.arange(slim.height), slim["stay_days"] + 1)]
        .with_columns(day=pl.int_range(pl.len()).over("patient_id", "turn"))
        .with_columns(
            at=pl.when(day == 0)
            .then(col("admitted_at") + 30)
            .otherwise(midnight(col("admitted_at")) + day * DAY + ROUND_AT),
            to_go=(1 - day / last_day) ** 1.5,
        )
        .with_columns(
            encounter_id=stay_id_at(col("at")),
            stay_temperature=col("stay_temperature") + col("fever") * col("to_go"),
        )
    )
    lab_days = days.filter((day % 2 == 0) | (day == last_day))
    first_hour = col("admitted_at") + 30
    return [
        *measured(stays, {name: col(f"stay_{name}") for name in ON_ADMISSION}, first_hour),
        *measured(stays, {name: col(f"stay_{name}") for name in LABS_ON_ADMISSION}, first_hour, 2 * HOUR),
        *measured(days, _on_the_way(Dice(rng, days.height), DAILY_VITALS), col("at")),
        *measured(lab_days, _on_the_way(Dice(rng, lab_days.height), REPEATED_LABS), col("at"), 50),
    ]


def _on_the_way(dice: Dice, measures: dict[str, tuple[float, float, int]]) -> dict[str, pl.Expr]:
    """The last day's values are exactly those that the true risk reads."""
    values = {}
    for name, (step, noise, decimals) in measures.items():
        last = col(f"stay_{name}")
        earlier = dice.normal(last + step * col("recovery") * col("to_go"), noise)
        earlier = earlier.clip(*_LIMITS[name]) if name in _LIMITS else earlier
        values[name] = pl.when(col("to_go") > 0).then(earlier.round(decimals)).otherwise(last)
    return values

"""The flaws of a real extract, each at a rate well below that at which a table is refused."""

import numpy as np
import polars as pl
from polars import col

from readmit_dag.simulation.clock import TIME_FORMAT
from readmit_dag.simulation.dice import Dice

UB04 = {"home": "01", "transferred": "02", "facility": "03", "home_health": "06", "against_advice": "07"}
UB04 |= {"admitted": "09", "died": "20", "hospice": "50"}
OTHER_UNITS = {
    "temperature": ("[degF]", (col("value") * 1.8 + 32).round(1)),
    "glucose": ("mmol/L", (col("value") / 18.016).round(2)),
    "creatinine": ("umol/L", (col("value") * 88.42).round()),
}


def soil(name: str, table: pl.DataFrame, rng: np.random.Generator) -> pl.DataFrame:
    if name in _FLAWS:
        table = _FLAWS[name](table, Dice(rng, table.height))
    copies = 1 + (rng.random(table.height) < 0.002)
    return table[np.repeat(np.arange(table.height), copies)]


def _blank(dice: Dice, rate: float, *columns: str) -> list[pl.Expr]:
    return [pl.when(~dice.chance(rate)).then(name) for name in columns]


def _patients(table: pl.DataFrame, dice: Dice) -> pl.DataFrame:
    return table.with_columns(
        *_blank(dice, 0.04, "race", "ethnicity", "marital_status"), *_blank(dice, 0.002, "sex")
    )


def _encounters(table: pl.DataFrame, dice: Dice) -> pl.DataFrame:
    complaint, style = col("chief_complaint"), dice.uniform()
    table = table.with_columns(
        chief_complaint=pl.when(style < 0.15)
        .then(complaint.str.to_uppercase())
        .when(style < 0.35)
        .then(complaint.str.to_titlecase())
        .when(style < 0.38)
        .then(complaint.str.replace(" ", "  ") + " ")
        .otherwise(complaint),
        disposition=pl.when(dice.chance(0.05))
        .then(col("disposition").replace(UB04))
        .otherwise("disposition"),
        # Stays are spared: losing a first one would make an index of a stay that has no true risk.
        slip=pl.when(
            col("kind").is_in(["emergency", "outpatient"]), col("ended_at") > col("started_at")
        ).then(dice.pick({"none": 993, "registered_twice": 5, "unreadable": 1, "reversed": 1})),
    ).with_columns(_blank(dice, 0.005, "payer", "arrival_mode", "acuity", "chief_complaint", "triaged_at"))
    second_registrations = table.filter(slip="registered_twice").with_columns(
        encounter_id=col("encounter_id") + "b"
    )
    started = col("started_at").dt.to_string(TIME_FORMAT)
    return (
        pl.concat([table, second_registrations])
        .sort("patient_id", "started_at", "encounter_id")
        .with_columns(
            started_at=pl.when(slip="unreadable").then(started.str.replace("20", "2O")).otherwise(started),
            ended_at=pl.when(slip="reversed")
            .then(col("started_at") - pl.duration(hours=1))
            .otherwise("ended_at"),
        )
        .select("encounter_id", pl.exclude("encounter_id", "slip"))
    )


def _diagnoses(table: pl.DataFrame, dice: Dice) -> pl.DataFrame:
    code = col("code")
    return table.with_columns(
        code=pl.when(dice.chance(0.1))
        .then(code.str.replace(".", "", literal=True))
        .when(dice.chance(0.01))
        .then(code.str.to_lowercase())
        .otherwise(code)
    )


def _measurements(table: pl.DataFrame, dice: Dice) -> pl.DataFrame:
    value, unit, luck = col("value"), col("unit"), dice.uniform()
    for measure, (other_unit, converted) in OTHER_UNITS.items():
        is_converted = (col("measure") == measure) & (luck < 0.08)
        table = table.with_columns(
            value=pl.when(is_converted).then(converted).otherwise(value),
            unit=pl.when(is_converted).then(pl.lit(other_unit)).otherwise(unit),
        )
    has_extra_digit = col("measure").is_in(["heart_rate", "sbp", "temperature"]) & (luck > 0.999)
    return table.with_columns(
        value=pl.when(has_extra_digit).then((value * 10).round()).otherwise(value),
        unit=pl.when((unit == "[degF]") & dice.chance(0.01))
        .then(pl.lit("Cel"))
        .when(dice.chance(0.0003))
        .then(pl.lit("see note"))
        .otherwise(unit),
    )


_FLAWS = {
    "patients": _patients,
    "encounters": _encounters,
    "diagnoses": _diagnoses,
    "measurements": _measurements,
}

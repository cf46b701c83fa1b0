"""How well a study's companions do: on each day of a stay, and before coding."""

import polars as pl

from readmit_dag.evaluation.bootstrap import estimate, resample
from readmit_dag.evaluation.disclosure import SMALLEST_COUNT
from readmit_dag.evaluation.metrics import Scored, accuracy, calibration, discrimination
from readmit_dag.registry.gate import compare
from readmit_dag.registry.records import SavedModel
from readmit_dag.settings.study import Study
from readmit_dag.training.files import PREDICTIONS_FILE, SIMPLE_RULE
from readmit_dag.training.rows import Rows, at_discharge, read_frame
from readmit_dag.training.skill import Skill, skill_of

UNCODED = "At discharge, without its codes"
_DAYS = {f"Day {day}": (day, day) for day in range(8)} | {"Days 8 to 14": (8, 14), "Day 15 on": (15, 10**6)}
_METRICS = ("event_rate", "mean_risk", "calibration_slope", "auroc")
_SCHEMA = {"moment": pl.String, "metric": pl.String} | dict.fromkeys(["value", "low", "high"], pl.Float64)
_OF_SKILL: dict[Skill, list[str]] = {
    "model": [],
    "rule": [
        "The model of mornings is no better than chance, so a simple rule of earlier stays ranks this list."
    ],
    "none": ["The model of mornings is no better than chance, so this ranking means little."],
}


def _figures(moment: str, predictions: pl.DataFrame, resamples: int, seed: int) -> list[tuple[object, ...]]:
    """None where few patients had the event, or few had none. No count is given, so none can be derived."""
    if min(predictions.filter(label=label)["patient_id"].n_unique() for label in (0, 1)) < SMALLEST_COUNT:
        return []
    rows = Rows(predictions)
    scored = Scored(rows.labels, predictions["risk"].to_numpy(), rows.patients, rows.patient_count)
    statistics = [
        discrimination(scored),
        accuracy(scored, predictions["is_flagged"].to_numpy()),
        calibration(scored),
    ]
    resampled = resample(dict(enumerate(statistics)), rows.patient_count, resamples, seed)
    found = {metric: values for each in resampled.values() for metric, values in each.items()}
    return [(moment, metric, *estimate(found[metric])) for metric in _METRICS]


def judge_companion(study: Study, model: SavedModel, resamples: int) -> tuple[pl.DataFrame, list[str]]:
    """Its rows of `results.moments`, and cautions for a list of inpatients.

    One day has too few held-out rows, so the out-of-fold ones count too.
    """
    skill = skill_of(model.folder, study.headline_window)
    scoring = SIMPLE_RULE if skill == "rule" else model.record["chosen"]
    predictions = read_frame(model.folder / PREDICTIONS_FILE).filter(
        at_discharge(study.headline_window), model=scoring
    )
    moments, cautions = {UNCODED: predictions}, []
    if study.role == "mornings":
        days = read_frame(model.training_set.file, ["encounter_id", "stay_day"])
        rows = predictions.join(days, "encounter_id", maintain_order="left")
        moments = {name: rows.filter(pl.col("stay_day").is_between(*span)) for name, span in _DAYS.items()}
        moments["All mornings"] = rows
        held_out = rows.filter(split="test")
        is_miscalibrated = skill != "none" and compare(Rows(held_out), held_out["risk"].to_numpy())
        cautions = _OF_SKILL[skill] + ["The model of mornings is poorly calibrated."] * bool(is_miscalibrated)
    lines = [line for name, rows in moments.items() for line in _figures(name, rows, resamples, study.seed)]
    # With every digit, a rate would give away the counts that it is the ratio of.
    return pl.DataFrame(lines, _SCHEMA, orient="row").with_columns(pl.col(pl.Float64).round(3)), cautions

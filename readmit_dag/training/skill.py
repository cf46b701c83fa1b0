"""Whether a saved model ranks better than chance and, if not, whether its simple rule does.

Both are judged out of fold. A small hospital has too few held-out events to show either.
"""

from pathlib import Path
from typing import Literal

import polars as pl
from scipy.special import ndtri

from readmit_dag.evaluation.bootstrap import resample, standard_error
from readmit_dag.evaluation.metrics import Scored, discrimination_within
from readmit_dag.storage.summaries import read_summary
from readmit_dag.training.files import PREDICTIONS_FILE, SIMPLE_RULE, SIMPLE_RULE_FOLDER
from readmit_dag.training.rows import Rows, read_frame

# What the worklist and the form can rely on.
Skill = Literal["model", "rule", "none"]

_RESAMPLES = 400


def _beats_chance(predictions: pl.DataFrame, best_of: int) -> bool:
    """The best of many candidates looks good by luck, so it must clear a higher bar (Bonferroni's)."""
    rows = Rows(predictions)
    scored = Scored(rows.labels, predictions["risk"].to_numpy(), rows.patients, rows.patient_count)
    statistic = discrimination_within(scored, rows.strata)
    aurocs = resample({"one": statistic}, rows.patient_count, _RESAMPLES, seed=0)["one"]["auroc"]
    return bool(aurocs[0] - 0.5 > ndtri(1 - min(0.025, 0.05 / best_of)) * standard_error(aurocs))


def skill_of(model: Path, window: int | None) -> Skill:
    """`model` is its folder. A study with windows is judged in `window`, over all its checkpoints."""
    record = read_summary(model)
    chosen, competing = record["chosen"], sum(each["competes"] for each in record["candidates"].values())
    rows = read_frame(model / PREDICTIONS_FILE).filter(pl.col("window_days").eq_missing(window), split="cv")
    if _beats_chance(rows.filter(model=chosen), 1 if chosen == SIMPLE_RULE else competing):
        return "model"
    is_saved = (model / SIMPLE_RULE_FOLDER).exists()
    return "rule" if is_saved and _beats_chance(rows.filter(model=SIMPLE_RULE), 1) else "none"

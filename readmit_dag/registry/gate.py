"""The checks that a new model must pass to take over. Both models are scored on the same rows."""

import numpy as np
import polars as pl

from readmit_dag.database import connect, parquet, sql
from readmit_dag.evaluation.bootstrap import estimate, resample
from readmit_dag.evaluation.metrics import Scored, calibration, discrimination
from readmit_dag.features.table import FeatureTable
from readmit_dag.registry.records import SavedModel
from readmit_dag.training.parallel import one_thread_per_fit
from readmit_dag.training.risk_model import RiskModel
from readmit_dag.training.rows import Rows

EVENTS_TO_COMPARE_ON = 100
# A model fails only when the whole 95% interval lies outside these, so that chance alone rarely fails one.
CALIBRATION_LIMITS = {"calibration_slope": (0.8, 1.2), "calibration_intercept": (-0.2, 0.2)}
_RESAMPLES = 1000

# By metric: its value, and then that of each resample.
Figures = dict[str, np.ndarray]


def failed_checks(features: FeatureTable, new: SavedModel, serving: SavedModel | None) -> list[str]:
    """Without a model in service, every check of calibration that the new one fails."""
    models = [new, serving] if serving else [new]
    rows = _recent_unseen_rows(features, models)
    if rows["label"].n_unique() < 2:
        return []
    with one_thread_per_fit():
        risks = [RiskModel.load(model.folder).risks(rows) for model in models]
    return compare(Rows(rows), *risks)


def compare(rows: Rows, new: np.ndarray, serving: np.ndarray | None = None) -> list[str]:
    """The checks that the new risks fail, in words."""
    of_new = _figures(rows, new)
    faults = _calibration_faults(of_new)
    if serving is None:
        return list(faults.values())
    of_serving = _figures(rows, serving)
    shared = _calibration_faults(of_serving)
    failed = [fault for metric, fault in faults.items() if metric not in shared]
    gain = estimate(of_new["auroc"] - of_serving["auroc"])
    if gain.value is not None and gain.high is not None and gain.high < 0:
        failed.insert(0, f"its AUROC is {-gain.value:.3f} lower on the same recent rows")
    return failed


def _recent_unseen_rows(features: FeatureTable, models: list[SavedModel]) -> pl.DataFrame:
    variables = {"headline_window": features.study.headline_window, "events": EVENTS_TO_COMPARE_ON}
    with connect(features.cohort.project, variables) as database:
        database.view("model_rows", features.model_rows())
        files = [parquet(*model.training_set.files) for model in models]
        has_ids = not features.study.table or features.study.table.id
        return database.frame(sql("registry/unseen_rows", training_sets=files, has_ids=has_ids))


def _figures(rows: Rows, risks: np.ndarray) -> Figures:
    """The seed is fixed, so the resamples of two models are paired."""
    scored = Scored(rows.labels, risks, rows.patients, rows.patient_count)
    statistics = {"ranking": discrimination(scored), "calibration": calibration(scored)}
    found = resample(statistics, rows.patient_count, _RESAMPLES, seed=0)
    return found["ranking"] | found["calibration"]


def _calibration_faults(figures: Figures) -> dict[str, str]:
    faults = {}
    for metric, (least, most) in CALIBRATION_LIMITS.items():
        value, low, high = estimate(figures[metric])
        if low is None or high is None or high < least or low > most:
            shown = "not estimable" if value is None else f"{value:.2f}"
            faults[metric] = f"its {metric.replace('_', ' ')} on recent rows is {shown}"
    return faults

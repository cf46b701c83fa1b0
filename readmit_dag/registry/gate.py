"""The fixed checks that a new model must pass to take over."""

from readmit_dag.evaluation.bootstrap import estimate, resample
from readmit_dag.evaluation.metrics import Scored, calibration
from readmit_dag.registry.records import SavedModel
from readmit_dag.settings.study import Study
from readmit_dag.training.files import PREDICTIONS_FILE
from readmit_dag.training.rows import Rows, at_discharge, read_frame

MAX_AUROC_LOSS = 0.02
# A model fails only when the whole 95% interval lies outside these, so that chance alone rarely fails one.
CALIBRATION_LIMITS = {"calibration_slope": (0.8, 1.2), "calibration_intercept": (-0.2, 0.2)}


def failed_checks(study: Study, new: SavedModel, serving: SavedModel | None) -> list[str]:
    failed = []
    loss = serving.record["out_of_fold_auroc"] - new.record["out_of_fold_auroc"] if serving else 0
    if loss > MAX_AUROC_LOSS:
        failed.append(f"its out-of-fold AUROC is {loss:.3f} lower")
    predictions = read_frame(new.folder / PREDICTIONS_FILE)
    rows = Rows(
        predictions.filter(at_discharge(study.headline_window), model=new.record["chosen"], split="test")
    )
    scored = Scored(rows.labels, rows.frame["risk"].to_numpy(), rows.patients, rows.patient_count)
    found = resample({"new": calibration(scored)}, rows.patient_count, 1000, study.seed)["new"]
    for metric, (least, most) in CALIBRATION_LIMITS.items():
        value, low, high = estimate(found[metric])
        if low is None or high is None or high < least or low > most:
            shown = "not estimable" if value is None else f"{value:.2f}"
            failed.append(f"its held-out {metric.replace('_', ' ')} is {shown}")
    return failed

"""Accuracy on public data, at standard effort, through `readmit run`."""

import pytest

from tests.acceptance import baselines
from tests.support import example, readmit

pytestmark = pytest.mark.acceptance


@pytest.mark.parametrize(
    ("name", "study", "inputs"),
    [
        ("nhamcs", "triage_admission", baselines.nhamcs_inputs),
        ("diabetes-130", "diabetes", baselines.diabetes_inputs),
    ],
)
def test_the_chosen_model_is_calibrated_and_matches_a_plain_xgboost(tmp_path, name, study, inputs):
    project = example(name, tmp_path)
    print(readmit("run", project, "--study", study))
    rows = baselines.training_rows(project, study)
    ours, plain = (
        baselines.product_auroc(project, study, rows),
        baselines.plain_xgboost(rows, inputs(project)),
    )
    slope = baselines.held_out(project, study, "calibration_slope")
    print(f"{study}: cross-validated AUROC {ours:.4f}, plain XGBoost {plain:.4f}, held-out slope {slope:.3f}")
    assert ours >= plain - 0.005
    assert 0.8 <= slope <= 1.2

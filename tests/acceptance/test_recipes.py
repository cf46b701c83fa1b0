"""The abdominal-pain and heart-failure recipes on Diabetes-130, and calibration after balancing."""

import polars as pl
import pytest

from tests.acceptance import baselines
from tests.support import example, readmit, warehouse
from tests.training.tables import predictions, trained, visits

pytestmark = pytest.mark.acceptance


def test_the_heart_failure_grid_matches_a_plain_xgboost(tmp_path):
    project, study = example("diabetes-130", tmp_path), "diabetes_heart_failure"
    print(readmit("run", project, "--study", study))
    assert warehouse(project, f"SELECT count(*) FROM cohorts.{study}") == [(16_912,)]
    rows = baselines.training_rows(project, study)
    ours = baselines.product_auroc(project, study, rows)
    plain = baselines.plain_xgboost(rows, baselines.diabetes_inputs(project))
    print(f"{study}: cross-validated AUROC {ours:.4f}, plain XGBoost {plain:.4f}")
    assert ours >= plain - 0.005


def test_the_abdominal_recipe_runs_on_all_stays_and_every_model_is_calibrated(tmp_path):
    project = example("diabetes-130", tmp_path)
    print(readmit("run", project, "--study", "diabetes_rebalanced", "--effort", "quick"))
    ratios = dict(
        warehouse(
            project,
            "SELECT model, avg(risk) / avg(label) FROM results.predictions WHERE split = 'test' GROUP BY 1",
        )
    )
    print(f"mean held-out risk over observed rate: {min(ratios.values()):.3f} to {max(ratios.values()):.3f}")
    assert {"full_vote", "reduced_vote"} <= set(ratios)
    assert all(0.9 <= ratio <= 1.1 for ratio in ratios.values())


@pytest.mark.parametrize("strength", [0.0, 1.0])
def test_after_any_balancing_the_mean_risk_is_the_observed_rate(tmp_path, strength):
    study = """
        recipe = "yardsticks"
        grids.one.balance = ["over", "under", "bootstrap"]
        grids.one.model = ["logistic", "naive_bayes", "svm"]
        grids.two.balance = ["over", "under", ["one_sided", "bootstrap"]]
        grids.two.model = ["xgboost", "forest"]
    """
    steps = trained(tmp_path, visits(100_000, strength=strength, intercept=-2.95), study)
    ratios = predictions(steps).filter(split="test").group_by("model").agg(pl.mean("risk") / pl.mean("label"))
    print(f"signal {strength}: mean risk / rate {ratios['risk'].min():.3f} to {ratios['risk'].max():.3f}")
    assert ratios.height == 17
    assert ratios["risk"].is_between(0.9, 1.1).all()

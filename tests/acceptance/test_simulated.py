"""Accuracy on the simulated hospital, whose true risks are known."""

import numpy as np
import polars as pl
import pytest
from sklearn.metrics import roc_auc_score

from readmit_dag.settings.study_files import built_in_studies
from tests.support import build, graph_of, readmit

pytestmark = pytest.mark.acceptance


def held_out_risks(steps):
    """The chosen model's, at discharge and in the headline window."""
    model = build(steps.model)
    return pl.read_parquet(model.output.folder / "predictions.parquet").filter(
        pl.col("window_days").eq_missing(model.study.headline_window),
        pl.col("checkpoint_days").fill_null(0) == 0,
        split="test",
        model=model.summary["chosen"],
    )


@pytest.mark.parametrize("study", built_in_studies())
def test_the_chosen_model_comes_near_the_true_risk(large_hospital, study):
    truth = pl.read_parquet(large_hospital.run.project.folder / "truth/true_risk.parquet").filter(study=study)
    rows = held_out_risks(large_hospital.studies[study])
    joined = rows.join(
        truth.cast({"window_days": pl.Int32}), ["encounter_id", "window_days"], nulls_equal=True
    )
    ours, true = (roc_auc_score(joined["label"], joined[name]) for name in ("risk", "risk_right"))
    print(
        f"{study} (simulated): held-out AUROC {ours:.3f}, true risk's {true:.3f}, on {joined.height:,} rows"
    )
    assert joined.height >= 0.98 * rows.height
    assert ours >= true - 0.04


def test_on_noise_the_chosen_models_find_nothing(tmp_path):
    aurocs = {study: [] for study in built_in_studies()}
    for seed in range(10):
        readmit("simulate", tmp_path / str(seed), "--patients", 20_000, "--seed", seed, "--noise")
        for study, steps in graph_of(tmp_path / str(seed)).studies.items():
            rows = held_out_risks(steps)
            aurocs[study].append(roc_auc_score(rows["label"], rows["risk"]))
    for study, found in aurocs.items():
        print(f"{study} (noise): mean AUROC {np.mean(found):.3f} ± {np.std(found, ddof=1) / 10**0.5:.3f}")
    assert all(abs(np.mean(found) - 0.5) <= 0.02 for found in aurocs.values())

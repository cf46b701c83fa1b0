"""What the days after discharge add, on the simulated hospital."""

import numpy as np
import polars as pl
import pytest

from readmit_dag.scoring.any_day import risks_on_any_day
from readmit_dag.training.risk_model import RiskModel
from readmit_dag.training.rows import STRATUM
from tests.support import build, graph_of, readmit, write_files

pytestmark = pytest.mark.acceptance

STUDY = "heart_failure_windows"
OTHER_DAYS = f'extends = "{STUDY}"\nfeatures.checkpoints = [1, 5, 10, 21, 27, 45, 75]'


def gains_on_day_7_of_30(graph):
    table = pl.read_parquet(build(graph.studies[STUDY].model).output.folder / "results/landmarks.parquet")
    gains = table.filter(model="bdam_minus_adm", window_days=30, checkpoint_days=7, has_gap=False)
    return {row["split"]: row for row in gains.to_dicts()}


def test_with_signal_bdam_beats_adm(large_hospital):
    gains = gains_on_day_7_of_30(large_hospital)
    for split, gain in gains.items():
        print(
            f"BDAM - ADM (simulated, {split}): {gain['value']:.3f}, {gain['low']:.3f} to {gain['high']:.3f}"
        )
    assert min(gains["cv"]["low"], gains["test"]["low"]) > 0


def test_without_signal_it_gains_nothing(tmp_path):
    gains = {"cv": [], "test": []}
    for seed in range(10):
        readmit(
            "simulate", tmp_path / str(seed), "--patients", 12_000, "--seed", seed, "--noise-after-discharge"
        )
        for split, gain in gains_on_day_7_of_30(graph_of(tmp_path / str(seed))).items():
            gains[split].append(gain["value"])
    for split, found in gains.items():
        print(
            f"BDAM - ADM (no signal, {split}): {np.mean(found):.4f} ± {np.std(found, ddof=1) / 10**0.5:.4f}"
        )
    assert all(len(found) == 10 and np.mean(found) < 0.01 for found in gains.values())


def test_risks_between_checkpoints_are_calibrated(large_hospital):
    model = RiskModel.load(build(large_hospital.studies[STUDY].model).output.folder)
    folder = write_files(large_hospital.run.project.folder, {"studies/other_days.toml": OTHER_DAYS})
    steps = graph_of(folder).studies["other_days"]
    features = pl.read_parquet(build(steps.features).output.file)
    held_out = pl.read_parquet(steps.cohort.output.file).filter(split="test").drop_nulls("label")
    risks = risks_on_any_day(model, features.join(held_out, "encounter_id", "semi"))
    totals = (
        risks.join(held_out, ["encounter_id", "window_days"]).group_by(STRATUM).agg(pl.sum("label", "risk"))
    )
    for day, window, observed, expected in totals.sort(STRATUM).rows():
        print(f"day {day} of {window} (simulated): {observed} events, {expected:.0f} expected")
    assert totals.height == 14
    assert ((totals["label"] - totals["risk"]).abs() < 3 * totals["risk"].sqrt()).all()

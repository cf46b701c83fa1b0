"""Whether the comparison of the arms can be believed."""

from datetime import date

import numpy as np
import polars as pl
import pytest
from scipy.special import expit
from statsmodels.stats.contingency_tables import StratifiedTable

from readmit_dag.database import connect, sql
from readmit_dag.evaluation.trial import patients_needed, risk_ratio
from readmit_dag.nightly.monitoring import performance_warnings
from readmit_dag.nightly.performance import performance
from readmit_dag.outreach.impact import compare_arms
from readmit_dag.registry.flags import arm_of
from readmit_dag.settings.project import load_project
from tests.support import write_project


def test_the_ratio_is_mantel_and_haenszels_and_in_one_stratum_has_the_textbook_interval():
    events, patients = np.array([[30, 12], [9, 20]]), np.array([[200, 50], [100, 110]])
    tables = [np.column_stack([some, of - some]) for some, of in zip(events, patients, strict=True)]
    assert risk_ratio(events, patients)[0] == pytest.approx(StratifiedTable(tables).riskratio_pooled)
    margin = 1.959964 * np.sqrt(1 / 30 - 1 / 200 + 1 / 12 - 1 / 50)
    assert risk_ratio(events[:1], patients[:1]) == pytest.approx(0.625 * np.exp([0, -margin, margin]))
    assert risk_ratio(np.array([[3, 0]]), np.array([[20, 5]])) is None
    assert risk_ratio(np.array([[1, 1]]), np.array([[1, 1]])) is None


def test_the_patients_needed_show_the_effect_four_times_in_five():
    needed, random = patients_needed(0.3, 0.75, 0.2), np.random.default_rng(0)
    patients = np.array([[round(0.8 * needed), round(0.2 * needed)]])
    shown = [risk_ratio(random.binomial(patients, [0.225, 0.3]), patients)[2] < 1 for _ in range(2000)]
    assert np.mean(shown) == pytest.approx(0.8, abs=0.03)


@pytest.mark.slow
@pytest.mark.parametrize("truth", [0.75, 1])
def test_the_interval_covers_the_truth_95_times_in_100(tmp_path, truth):
    """Each trial is a study. Flags come up to five days late, and risks and `hold_back` change half way."""
    trials, size, random = 600, 800, np.random.default_rng(1)
    count = trials * size
    is_later = np.arange(count) % size >= size / 2
    shares, risks = np.where(is_later, 0.5, 0.2), expit(random.normal(-0.8 - 0.6 * is_later, 0.7))
    arms = np.array([arm_of(b"secret", f"{truth}:{number}", share) for number, share in enumerate(shares)])
    flagged, returned = random.uniform(0, 5, count), 30 * random.beta(1, 2, count)
    is_prevented = (arms == "listed") & (returned > flagged) & (random.random(count) > truth)
    labels = (random.random(count) < risks) & ~is_prevented
    people = pl.DataFrame(
        {"arm": arms, "hold_back": shares, "risk": risks, "flagged_at": flagged, "label": labels.astype(int)}
    ).with_columns(
        study=pl.int_range(count) // size,
        encounter_id=pl.int_range(count),
        patient_id=pl.int_range(count),
        discharged_at=0,
        window_days=30,
        is_tried=False,
        outcome_at=pl.when(pl.col("label") == 1).then(returned),
    )
    with connect(load_project(write_project(tmp_path))) as database:
        database.connection.register("flags", people.drop("label", "outcome_at"))
        database.connection.register(
            "labels", people.rename({"discharged_at": "predicted_at"}).drop("arm", "flagged_at")
        )
        flags = database.frame(sql("outreach/outcomes"))
    ratios, lows, highs = np.array([compare_arms(trial)["ratio"] for trial in flags.partition_by("study")]).T
    covered = np.mean((lows <= truth) & (truth <= highs))
    print(f"Simulated, ratio {truth}: median {np.median(ratios):.3f}, covered {covered:.1%} of {trials}")
    assert covered == pytest.approx(0.95, abs=0.025)
    assert np.median(ratios) == pytest.approx(truth, abs=0.02)


@pytest.mark.parametrize(
    ("called", "factor", "warns"), [(0, 0.6, True), (0.9, 0.6, False), (0.9, 0.2, True), (0.9, 1.6, True)]
)
def test_a_programme_that_works_is_not_taken_for_a_broken_model(called, factor, warns):
    random = np.random.default_rng(0)
    risks = random.uniform(0, 0.5, 3000)
    rows = pl.DataFrame({"risk": risks, "expected": risks}).with_columns(
        day=date(2024, 1, 15),
        patient_id=pl.int_range(pl.len()),
        label=(random.random(3000) < factor * risks).astype(int),
        is_called=pl.int_range(pl.len()) < called * 3000,
    )
    found = performance_warnings(performance(rows), 0.6)
    assert ["90% of these patients were called" in text for text in found] == [bool(called)] * warns

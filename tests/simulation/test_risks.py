import numpy as np
import polars as pl
import pytest
from polars import col
from scipy.stats import mannwhitneyu
from sklearn.metrics import roc_auc_score

from readmit_dag.simulation import DEMO_PATIENTS, simulate
from tests.simulation.labeller import labelled

RATES = {
    "ed_revisit_72h": (0.04, 0.06),
    "pediatric_revisit_72h": (0.04, 0.06),
    "abdominal_revisit_72h": (0.05, 0.07),
    "triage_admission": (0.14, 0.18),
    "readmission_30d": (0.13, 0.18),
    "heart_failure_30d": (0.17, 0.23),
    "heart_failure_windows": (0.15, 0.3),
    "hip_fracture_windows": (0.15, 0.3),
}


@pytest.fixture(scope="module")
def demo_rows(demo_hospital):
    return labelled(demo_hospital)


def at_30_days(rows, study):
    return rows.filter(col("window_days").fill_null(30) == 30, study=study)


def assert_calibrated(rows):
    """In each third of risk, events are within four standard errors of the number expected."""
    assert rows["risk"].null_count() == 0
    third = (col("risk").rank("ordinal") - 1) * 3 // pl.len()
    groups = rows.with_columns(third=third.over("study", "window_days")).group_by(
        "study", "window_days", "third"
    )
    errors = groups.agg(z=(col("label") - col("risk")).sum() / (col("risk") * (1 - col("risk"))).sum().sqrt())
    assert errors.filter(col("z").abs() > 4).to_dicts() == []


def p_value(rows, fact):
    return mannwhitneyu(rows.filter("label")[fact], rows.filter(~col("label"))[fact]).pvalue


def first_week_at_home(folder, rows):
    """Those still without an event on day 7, with their contacts and mean sodium until then."""
    at_home = rows.filter(col("days") > 7, window_days=30)

    def since_discharge(table, time):
        facts = pl.read_csv(folder / "extract" / f"{table}.csv", schema_overrides={time: pl.Datetime})
        in_week = col(time).is_between(col("ended_at"), col("ended_at") + pl.duration(days=7), closed="right")
        return at_home.join(facts, on="patient_id").filter(in_week).group_by("study", "encounter_id")

    contacts = since_discharge("contacts", "occurred_at").agg(contacts=pl.len())
    sodium = since_discharge("measurements", "resulted_at").agg(
        sodium=col("value").filter(measure="sodium").mean()
    )
    return (
        at_home.join(contacts, on=["study", "encounter_id"], how="left")
        .join(sodium, on=["study", "encounter_id"], how="left")
        .with_columns(col("contacts").fill_null(0))
    )


@pytest.mark.parametrize("study", RATES)
def test_the_demo_has_enough_events_at_a_likely_rate(demo_rows, study):
    rows = at_30_days(demo_rows, study)
    assert rows["label"].sum() >= 350
    assert RATES[study][0] < rows["label"].mean() < RATES[study][1]
    assert 0.72 < roc_auc_score(rows["label"], rows["risk"]) < 0.83


def test_true_risk_is_the_probability_of_the_label(demo_rows):
    assert_calibrated(demo_rows)


def test_the_first_week_at_home_warns_of_an_event(demo_hospital, demo_rows):
    rows = first_week_at_home(demo_hospital, demo_rows).filter(study="heart_failure_windows")
    with_contacts = np.log(rows["risk"] / (1 - rows["risk"])) + 0.5 * rows["contacts"]
    assert roc_auc_score(rows["label"], with_contacts) > roc_auc_score(rows["label"], rows["risk"]) + 0.03


@pytest.mark.slow
def test_without_post_discharge_signal_the_first_week_says_nothing(tmp_path):
    simulate(tmp_path, patients=DEMO_PATIENTS, post_discharge_signal=False)
    rows = labelled(tmp_path)
    assert_calibrated(rows)
    week = first_week_at_home(tmp_path, rows).filter(study="heart_failure_windows")
    assert p_value(week, "contacts") > 0.001
    assert p_value(week.drop_nulls("sodium"), "sodium") > 0.001


@pytest.mark.slow
def test_without_signal_labels_are_noise(tmp_path):
    simulate(tmp_path, patients=DEMO_PATIENTS, signal=False)
    rows = labelled(tmp_path).with_columns(calendar_time=col("ended_at").dt.epoch())
    assert_calibrated(rows)
    assert p_value(first_week_at_home(tmp_path, rows), "contacts") > 0.001
    for study in RATES:
        cohort = at_30_days(rows, study)
        assert cohort["risk"].n_unique() == 1
        for fact in ("age", "earlier", "calendar_time"):
            assert p_value(cohort, fact) > 0.001, (study, fact)


@pytest.mark.acceptance
@pytest.mark.parametrize("signal", [True, False])
def test_true_risk_is_calibrated_on_a_large_hospital(tmp_path, signal):
    simulate(tmp_path, patients=120_000, seed=1, signal=signal)
    assert_calibrated(labelled(tmp_path))

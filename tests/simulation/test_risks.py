import numpy as np
import polars as pl
import pytest
from polars import col
from scipy.stats import mannwhitneyu
from sklearn.metrics import roc_auc_score

from readmit_dag.simulation import DEMO_PATIENTS, SICKER_UNIT, WORSE_UNIT, simulate
from readmit_dag.simulation.course import draw_arrivals
from readmit_dag.simulation.department import draw_census
from readmit_dag.simulation.population import draw_patients
from readmit_dag.simulation.relapse import FRAILTY
from tests.simulation.labeller import labelled
from tests.support import readmit

pytestmark = pytest.mark.slow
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
PEER_UNITS = ["Central 4 East", "Central 4 West"]


@pytest.fixture(scope="module")
def demo_rows(demo_hospital):
    return labelled(demo_hospital)


def at_30_days(rows, study):
    return rows.filter(col("window_days").fill_null(30) == 30, study=study)


def assert_calibrated(rows, within=None):
    """In each group, or else each third of risk, events are within four standard errors of the expected."""
    assert rows["risk"].null_count() == 0
    third = ((col("risk").rank("ordinal") - 1) * 3 // pl.len()).over("study", "window_days")
    groups = rows.with_columns(group=third if within is None else within).group_by(
        "study", "window_days", "group"
    )
    errors = groups.agg(z=(col("label") - col("risk")).sum() / (col("risk") * (1 - col("risk"))).sum().sqrt())
    assert errors.filter(col("z").abs() > 4).to_dicts() == []


def all_cause(folder, rows):
    """The all-cause study's rows, with their stays' columns and what the patient's earlier stays led to."""
    stays = (
        pl.read_csv(folder / "extract/encounters.csv", infer_schema=False).filter(kind="inpatient").unique()
    )
    return (
        rows.filter(study="readmission_30d")
        .join(stays.select("encounter_id", "unit", "planned", "disposition"), on="encounter_id")
        .sort("ended_at")
        .with_columns(
            readmissions=(col("label").cum_sum() - col("label")).over("patient_id"),
            days_home=col("days").shift().over("patient_id"),
            days_since=(col("ended_at") - col("ended_at").shift().over("patient_id")).dt.total_days(),
        )
        .with_columns(is_planned_return=(col("planned") == "true") & (col("days_since") < 45))
        # The next unplanned stay after the one that booked a return is still to come.
        .with_columns(pl.when(col("planned") == "false").then(col("readmissions", "days_home")).name.keep())
    )


def assert_calibrated_by_history(rows):
    assert_calibrated(rows, within=col("readmissions").clip(0, 2))
    assert_calibrated(rows, within=col("days_home") > 180)
    assert_calibrated(rows, within=col("is_planned_return"))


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


def test_true_risk_allows_for_earlier_outcomes_and_planned_returns(demo_hospital, demo_rows):
    rows = all_cause(demo_hospital, demo_rows)
    assert rows["is_planned_return"].sum() > 100
    assert rows.filter("is_planned_return")["label"].any()
    assert_calibrated_by_history(rows)


def test_earlier_relapses_tell_of_frailty_as_much_as_the_true_risk_believes():
    rng = np.random.default_rng(0)
    patients, census = draw_patients(range(6000), rng), draw_census(rng)
    arrivals = draw_arrivals(patients, census, rng, signal=True, equal_care=False)
    last = arrivals.filter(col("patient_id").is_last_distinct()).select(
        study=0, window_days=0, risk="belief_2", label=col("frailty") == FRAILTY.effects[2]
    )
    assert last.filter(col("risk") > 0.3)["label"].mean() > 2 * FRAILTY.shares[2]
    assert_calibrated(last, within=(col("risk") * 10).floor())


def test_one_unit_is_worse_with_the_same_patients_and_another_has_sicker_ones(demo_hospital, demo_rows):
    rows = all_cause(demo_hospital, demo_rows)
    worse, sicker, peers = (
        rows.filter(col("unit").is_in(units)) for units in ([WORSE_UNIT], [SICKER_UNIT], PEER_UNITS)
    )
    assert min(worse["label"].mean(), sicker["label"].mean()) > 1.3 * peers["label"].mean()
    assert worse["age"].mean() == pytest.approx(peers["age"].mean(), abs=2)
    assert sicker["age"].mean() > peers["age"].mean() + 8


def test_with_equal_care_the_worse_unit_is_like_its_neighbours(tmp_path):
    readmit("simulate", tmp_path, "--patients", 8000, "--equal-care")
    truth = pl.read_parquet(tmp_path / "truth/true_risk.parquet").filter(study="readmission_30d")
    rows = truth.join(pl.read_csv(tmp_path / "extract/encounters.csv", infer_schema=False), on="encounter_id")
    worse, peers = rows.filter(unit=WORSE_UNIT), rows.filter(col("unit").is_in(PEER_UNITS))
    assert worse["risk"].mean() == pytest.approx(peers["risk"].mean(), rel=0.15)


def test_the_screen_has_signal_and_the_vendors_score_is_mediocre(demo_hospital, demo_rows):
    facts = pl.read_csv(
        demo_hospital / "extract/facts.csv", schema_overrides={"value": pl.String}, try_parse_dates=True
    )

    def at_discharge(name):
        known = (
            facts.filter(name=name).select("patient_id", "known_at", col("value").cast(int)).sort("known_at")
        )
        return all_cause(demo_hospital, demo_rows).join_asof(
            known, left_on="ended_at", right_on="known_at", by="patient_id", check_sortedness=False
        )

    screened, scored = at_discharge("social_needs"), at_discharge("vendor_score").drop_nulls("value")
    assert screened["value"].null_count() == 0
    assert p_value(screened, "value") < 1e-6
    assert 0.58 < roc_auc_score(scored["label"], scored["value"]) < 0.68


def test_the_first_week_at_home_warns_of_an_event(demo_hospital, demo_rows):
    rows = first_week_at_home(demo_hospital, demo_rows).filter(study="heart_failure_windows")
    with_contacts = np.log(rows["risk"] / (1 - rows["risk"])) + 0.5 * rows["contacts"]
    assert roc_auc_score(rows["label"], with_contacts) > roc_auc_score(rows["label"], rows["risk"]) + 0.03


@pytest.mark.scenario
def test_without_post_discharge_signal_the_first_week_says_nothing(tmp_path):
    simulate(tmp_path, patients=DEMO_PATIENTS, post_discharge_signal=False)
    rows = labelled(tmp_path)
    assert_calibrated(rows)
    week = first_week_at_home(tmp_path, rows).filter(study="heart_failure_windows")
    assert p_value(week, "contacts") > 0.001
    assert p_value(week.drop_nulls("sodium"), "sodium") > 0.001


@pytest.mark.scenario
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
    rows = labelled(tmp_path)
    assert_calibrated(rows)
    assert_calibrated_by_history(all_cause(tmp_path, rows))

"""What a clinician or a coder would check."""

import polars as pl
import pytest
from polars import col

from readmit_dag.simulation.catalogue import catalogue
from tests.support import ROOT

pytestmark = pytest.mark.slow
HEART_FAILURE, HIP_FRACTURE = "^I50", "^S72"


@pytest.fixture(scope="module")
def diagnoses(demo_hospital):
    rows = pl.read_csv(demo_hospital / "extract/diagnoses.csv", infer_schema=False).unique()
    return rows.with_columns(
        col("code").str.to_uppercase().str.replace(".", "", literal=True),
        col("recorded_at").str.to_datetime(),
    )


@pytest.mark.parametrize(
    ("among", "code", "low", "high"),
    [
        (HEART_FAILURE, HIP_FRACTURE, 0.02, 0.12),
        (HEART_FAILURE, "^E11", 0.3, 0.5),
        (HEART_FAILURE, "^I48", 0.25, 0.5),
        (HEART_FAILURE, "^N18", 0.2, 0.5),
        (HEART_FAILURE, "^I10", 0, 0),
        (HIP_FRACTURE, HEART_FAILURE, 0.08, 0.2),
        (HIP_FRACTURE, "^(F0[13]|G30)", 0.2, 0.35),
        ("^M1[67]", HEART_FAILURE, 0.01, 0.1),
    ],
)
def test_conditions_overlap_as_in_life(diagnoses, among, code, low, high):
    patients = diagnoses.group_by("patient_id").agg(
        among=col("code").str.contains(among).any(), has=col("code").str.contains(code).any()
    )
    assert low <= patients.filter("among")["has"].mean() <= high


def test_there_are_many_codes_and_each_has_a_ccs_category(diagnoses):
    assert diagnoses["code"].n_unique() > 250
    for kind, codes in (("diagnoses", diagnoses["code"]), ("procedures", catalogue("bill")["procedure"])):
        prefixes = tuple(
            pl.read_csv(ROOT / f"sql/codes/cms/ccs_{kind}_icd10.csv", infer_schema=False)["prefix"]
        )
        assert [code for code in codes.drop_nulls().unique() if not code.startswith(prefixes)] == []


def test_no_code_contradicts_the_patients_sex_or_age(demo_hospital, diagnoses):
    rows = diagnoses.join(pl.read_csv(demo_hospital / "extract/patients.csv"), on="patient_id")
    assert set(rows.filter(col("code").str.contains("^(O|C50)"))["sex"].drop_nulls()) == {"F"}
    assert set(rows.filter(code="C61")["sex"].drop_nulls()) == {"M"}
    assert rows.filter(col("code").str.contains("^(I2|I50|J44|M1|S72|O)"))["birth_date"].max() < "2007"


def test_every_complaint_can_lead_to_a_stay_at_any_age_that_has_it():
    reasons = catalogue("reason").filter(col("needs").is_null(), col("recurs") > 0)
    for stage in ("child", "adult", "senior"):
        served = reasons.filter(col(stage) > 0)["complaints"].to_list()
        complaints = {"elective", *catalogue("complaint").filter(col(stage) > 0)["complaint"]}
        assert complaints <= set().union(*served), stage


def test_a_stay_is_billed_days_after_it_ends_and_has_working_diagnoses_before(demo_stays, diagnoses):
    stays = demo_stays.drop_nulls("ended_at")
    rows = diagnoses.join(stays, on="encounter_id").with_columns(
        lag=(col("recorded_at").dt.date() - col("ended_at").dt.date()).dt.total_days()
    )
    principal, working = rows.filter(rank="1"), rows.filter(col("rank").is_null())
    assert principal["lag"].min() >= 1
    assert 3 <= principal["lag"].median() <= 7
    assert (working["recorded_at"] < working["ended_at"]).all()
    assert working["encounter_id"].n_unique() > 0.8 * stays.height
    uncoded = stays.join(principal, on="encounter_id", how="anti")
    assert uncoded.height > 20
    assert uncoded["ended_at"].dt.date().cast(str).min() > "2024-12-01"


@pytest.mark.parametrize(("measure", "least_fall"), [("heart_rate", 5), ("wbc", 1)])
def test_those_who_leave_alive_get_better_and_those_who_die_worse(
    demo_hospital, demo_stays, measure, least_fall
):
    values = pl.scan_csv(demo_hospital / "extract/measurements.csv", infer_schema=False).filter(
        measure=measure
    )
    value = col("value").cast(float).sort_by("measured_at")
    courses = values.group_by("encounter_id").agg(fall=value.first() - value.last(), count=pl.len()).collect()
    stays = courses.join(demo_stays.filter(planned="false"), on="encounter_id")
    assert stays["count"].mean() > 3
    assert stays.filter(disposition="home")["fall"].median() > least_fall
    assert stays.filter(disposition="died")["fall"].median() < -least_fall


def test_planned_stays_begin_on_weekday_mornings_and_every_stay_has_a_unit(demo_stays):
    started = demo_stays.filter(planned="true")["started_at"].dt
    assert started.weekday().max() == 5
    assert started.hour().is_between(6, 9).all()
    assert demo_stays.drop_nulls(["unit", "service"]).height == demo_stays.height
    assert (demo_stays["unit"].str.to_lowercase().str.starts_with(demo_stays["site"])).all()

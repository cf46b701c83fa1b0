"""Take each patient back to a morning of a stay. Who is in hospital, and their features, stay the same."""

import random

import polars as pl
import pytest

from readmit_dag.cohorts.mornings import find_mornings, find_points
from readmit_dag.simulation import AS_OF, TIMEZONE, simulate
from tests.cohorts import histories
from tests.cohorts.histories import DAY, as_text
from tests.features.test_time_travel import with_events
from tests.features.time_travel import (
    Cut,
    changed_features,
    cut_extract,
    features_for,
    read_extract,
)
from tests.support import build, graph_of, write_project

pytestmark = pytest.mark.slow

STUDIES = {
    "first": """
        extends = "heart_failure_windows"
        mornings = true
        cohort.without_diagnoses.icd10 = ["S72"]
    """
}
FINAL_VALUES = ("unit", "service", "payer")


def dense_histories(folder):
    tables = with_events(histories.random_histories(seed=5, patients=1200), random.Random(5))
    for number, row in enumerate(tables["encounters"]):
        row.update({name: f"{name} {number % 3}" for name in FINAL_VALUES})
    for number, row in enumerate(tables["procedures"]):
        row.update({"system": "icd10", "code": "0210093"} if number % 2 else {"system": "local"})
    settings = f'timezone = "{histories.ZONE}"\n{histories.AS_OF_SETTING}'
    write_project(folder, settings, studies=STUDIES, **histories.shuffled_files(tables, seed=5))
    return settings


def simulated_hospital(folder):
    simulate(folder, patients=1500)
    settings = f'timezone = "{TIMEZONE}"\nas_of = {AS_OF}'
    write_project(folder, settings, studies=STUDIES)
    return settings


def every_morning(graph, study):
    step = graph.studies[study].mornings.cohort
    with build(step.episodes).output.connect() as database:
        find_mornings(database)
        database.view("asked", "FROM mornings")
        find_points(database, step.study)
        database.view("days", "SELECT encounter_id, day - started_at::DATE AS day FROM asked")
        return database.frame("FROM points JOIN days USING (encounter_id) ORDER BY encounter_id")


def without_what_the_end_brings(tables):
    """An open record may yet change its unit, service and payer, and has no billed procedures."""
    still_open = {row["encounter_id"] for row in tables["encounters"] if not row["ended_at"]}
    for row in tables["encounters"]:
        if row["encounter_id"] in still_open:
            row.update({name: "for now" for name in FINAL_VALUES if name in row})
    billed = (row for row in tables["procedures"] if row.get("system") == "icd10")
    for row in billed:
        row["code"] = "0DTJ4ZZ" if row["encounter_id"] in still_open else row["code"]
    return tables


@pytest.fixture(
    scope="module", params=[dense_histories, pytest.param(simulated_hospital, marks=pytest.mark.acceptance)]
)
def journey(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("whole")
    settings = request.param(folder)
    whole = graph_of(folder)
    mornings = every_morning(whole, "readmission_30d").sample(fraction=1, shuffle=True, seed=0)
    chosen = mornings.unique("patient_id", keep="first", maintain_order=True)
    cuts = {patient: Cut(at, False) for patient, at in chosen.select("patient_id", "known_by").rows()}
    tables = without_what_the_end_brings(cut_extract(read_extract(folder / "extract"), cuts))
    files = {name: as_text(rows) for name, rows in tables.items()}
    cut = graph_of(write_project(tmp_path_factory.mktemp("cut"), settings, studies=STUDIES, **files))
    return whole, cut, chosen.select("patient_id", "known_by")


@pytest.mark.parametrize(("study", "days"), [("readmission_30d", range(11)), ("first", range(1, 4))])
def test_each_morning_is_the_same_without_the_future(journey, study, days):
    whole, cut, moments = journey
    original, rebuilt = (
        every_morning(graph, study).join(moments, ["patient_id", "known_by"], "semi")
        for graph in (whole, cut)
    )
    assert set(original["day"]) >= set(days)
    assert rebuilt.sort("encounter_id").equals(original.sort("encounter_id"))
    features = [features_for(graph, study, original, "mornings") for graph in (whole, cut)]
    assert features[0].height == original.height
    assert changed_features(*features) == {}
    days_given = features[0].join(original, "encounter_id")
    assert days_given["stay_day"].to_list() == days_given["day"].to_list()


def test_a_morning_that_looks_a_week_ahead_is_caught(journey):
    whole, cut, moments = journey
    rows = every_morning(whole, "readmission_30d").join(moments, ["patient_id", "known_by"], "semi")
    too_late = rows.with_columns(pl.col("predicted_at") + 7 * DAY)
    features = (features_for(graph, "readmission_30d", too_late, "mornings") for graph in (whole, cut))
    assert changed_features(*features).keys() >= {"diagnosis_codes", "heart_rate_last", "procedure_codes"}

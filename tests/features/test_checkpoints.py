"""Who is in at a checkpoint, and the features of each period."""

from datetime import date

import polars as pl
import pytest

from readmit_dag.database import connect
from readmit_dag.errors import ReadmitError
from tests.cohorts.reading import extract_of
from tests.features.on_day import features_on_day
from tests.support import as_csv, build, graph_of, write_project

ENCOUNTERS = """
    id        kind        started_at        ended_at          disposition  planned  died        codes
    well1     outpatient  2022-12-01 09:00  2022-12-01 09:30  home         true     -           E11.9 I10
    well2     inpatient   2023-03-05 08:00  2023-03-10 15:00  home         -        -           I50.9 I10 N18
    well3     outpatient  2023-03-15 09:00  2023-03-15 09:30  home         -        -           R06.02
    well4     inpatient   2023-03-20 08:00  2023-03-21 08:00  home         true     -           -
    late1     inpatient   2023-03-05 08:00  2023-03-10 15:00  home         -        -           I50.9
    late2     emergency   2023-03-17 23:59  2023-03-18 04:00  home         -        -           -
    early1    inpatient   2023-03-05 08:00  2023-03-10 15:00  home         -        -           I50.9
    early2    emergency   2023-03-18 00:00  2023-03-18 04:00  home         -        -           -
    dead1     inpatient   2023-03-05 08:00  2023-03-10 15:00  home         -        2023-03-13  I50.9
    recent1   inpatient   2024-12-10 08:00  2024-12-17 15:00  home         -        -           I50.9
    back1     inpatient   2024-12-10 08:00  2024-12-17 15:00  home         -        -           I50.9
    back2     emergency   2024-12-27 08:00  2024-12-27 15:00  home         -        -           -
"""
CONTACTS = """
    patient_id  encounter_id  kind         type     occurred_at
    well        well1         appointment  -        2022-12-01 09:00
    well        -             appointment  -        2021-12-01 09:00
    well        well2         document     Consult  2023-03-06 09:00
    well        well2         document     consult  2023-03-07 09:00
    well        well2         document     -        2023-03-07 09:00
    well        -             message      portal   2023-03-10 16:00
    well        -             message      portal   2023-03-13 23:59
    well        -             message      portal   2023-03-14
    well        well3         appointment  -        2023-03-15 09:00
"""
MEASUREMENTS = """
    patient_id  encounter_id  measure       value  unit     measured_at       resulted_at
    well        well1         sodium        120    mmol/L   2022-12-01 09:00  -
    well        well2         sodium        130    mmol/L   2023-03-06 09:00  -
    well        well2         sodium        135    mmol/L   2023-03-07 09:00  -
    well        well2         braden_total  14     {score}  2023-03-07 09:00  -
    well        well2         sodium        140    mmol/L   2023-03-10 14:00  2023-03-10 18:00
    well        -             sodium        150    mmol/L   2023-03-13 09:00  2023-03-14 09:00
"""
PROCEDURES = """
    patient_id  encounter_id  code   category          performed_at
    well        well2         93005  ECG               2023-03-06 09:00
    well        well2         93005  ecg               -
    well        well2         94640  Respiratory care  2023-03-06 09:00
"""


@pytest.fixture(scope="module")
def steps(tmp_path_factory):
    events = {"contacts": CONTACTS, "measurements": MEASUREMENTS, "procedures": PROCEDURES}
    files = extract_of(ENCOUNTERS) | {name: as_csv(table) for name, table in events.items()}
    found = graph_of(write_project(tmp_path_factory.mktemp("periods"), **files)).studies[
        "heart_failure_windows"
    ]
    build(found.features)
    return found


@pytest.fixture(scope="module")
def features(steps):
    return pl.read_parquet(steps.features.output.file)


def test_a_checkpoint_has_those_without_an_event_by_its_end_whom_follow_up_has_reached(features):
    assert dict(features.group_by("encounter_id").agg("checkpoint_days").rows()) == {
        "well2": [0, 3, 7, 14, 30, 60, 90, 180],  # a planned stay is no event
        "late1": [0, 3],  # back in the last minute of day 7
        "early1": [0, 3, 7],  # back in the first minute of day 8
        "dead1": [0],
        "recent1": [0, 3, 7, 14],
        "back1": [0, 3, 7],  # out although the 30-day label is still unknown
    }


def test_a_label_is_an_event_after_the_checkpoint_and_within_the_window(steps):
    with connect(steps.training.project) as database:
        rows = database.connection.sql(steps.features.output.model_rows()).pl()

    def labels(episode, checkpoint):
        found = rows.filter(
            encounter_id=episode, checkpoint_days=checkpoint, window_days=pl.col("window_days").clip(0, 30)
        )
        return dict(found.select("window_days", "label").rows())

    assert rows.filter(encounter_id="well2").height == 39
    assert labels("late1", 3) == {7: 1, 14: 1, 21: 1, 30: 1}
    assert labels("early1", 3) == {7: 0, 14: 1, 21: 1, 30: 1}
    assert labels("early1", 7) == {14: 1, 21: 1, 30: 1}
    assert labels("back1", 7) == {14: 1, 21: None, 30: None}
    assert rows.filter(encounter_id="early1")["_outcome_days"].drop_nulls().unique().to_list() == [8]


def test_before_and_during_are_as_known_at_discharge_at_every_checkpoint(features):
    expected = {
        "before_lab_tests": 1,
        "before_appointments": 1,
        "before_chapter_circulatory": 1,
        "during_lab_tests": 2,
        "during_mean_sodium": 132.5,
        "during_mean_glucose": None,
        "during_chapter_circulatory": 2,
        "during_mean_braden": 14,
        "during_ecgs": 2,
        "during_respiratory_care": 1,
        "during_documents": 3,
        "during_document_types": ["consult>=1", "consult>=2"],
    }
    assert features.filter(encounter_id="well2").select(list(expected)).to_dicts() == [expected] * 8


def test_after_holds_what_became_known_by_the_end_of_the_day(features):
    expected = {
        "checkpoint_days": [0, 3, 7, 14, 30],
        "after_messages": [0, 2, 3, 3, 3],
        "recent_messages": [0, 2, 3, 2, 0],
        "after_appointments": [0, 0, 1, 1, 1],
        "recent_unplanned_visits": [0, 0, 1, 1, 0],
        "after_lab_tests": [0, 1, 2, 2, 2],
        "after_mean_sodium": [None, 140, 145, 145, 145],
        "after_diagnosis_deviation": [None, None, 0.5, 0.5, 0.5],
    }
    assert (
        features.filter(encounter_id="well2").select(list(expected)).head(5).to_dict(as_series=False)
        == expected
    )


def on_day(steps, day):
    with steps.cohort.output.connect() as database:
        return features_on_day(database, steps.cohort.output, day)


def test_any_day_that_is_a_checkpoint_gives_the_checkpoints_rows(steps, features):
    at_checkpoint = features.filter(pl.col("encounter_id").is_in(["well2", "early1"]), checkpoint_days=7)
    assert on_day(steps, date(2023, 3, 17)).to_dicts() == at_checkpoint.to_dicts()


def test_any_day_for_given_episodes(steps):
    rows = on_day(steps, date(2023, 3, 14)).filter(
        pl.col("encounter_id").is_in(["well2", "dead1", "recent1"])
    )
    assert rows.select("encounter_id", "checkpoint_days", "after_messages").rows() == [("well2", 4, 3)]


def test_a_day_after_the_extract_is_refused(steps):
    assert on_day(steps, date(2024, 12, 31))["encounter_id"].to_list() == ["recent1"]
    with pytest.raises(ReadmitError, match="2025-01-01 is after as_of"):
        on_day(steps, date(2025, 1, 1))

"""Deaths that `death_at` doesn't give."""

import pytest

from readmit_dag.cohorts.outcomes import outcome_of
from readmit_dag.database import sql
from tests.cohorts.reading import cohort_of, extract_of, labels
from tests.support import as_csv, build, graph_of, write_project

PATIENTS = """
    patient_id  birth_date  death_at    deceased  merged_into  earliest_death_at
    alive       1950-01-01  -           no        -            -
    undated     1950-01-01  -           yes       -            -
    dated       1950-01-01  2023-03-20  yes       -            -
    seen        1950-01-01  -           yes       -            -
    fatal       1950-01-01  -           -         -            -
    merged      1950-01-01  -           -         -            -
    old         1950-01-01  -           yes       merged       -
    month       1950-01-01  2023-03-31  -         -            2023-03-01
    april       1950-01-01  2023-04-30  -         -            2023-04-01
    year        1950-01-01  -           -         -            -
    former      1950-01-01  2023-12-31  -         year         2023-01-01
"""
STAYS = """
    id        kind         started_at        ended_at          disposition  codes
    alive1    inpatient    2023-03-01 08:00  2023-03-10 12:00  home         I50.9
    undated1  inpatient    2023-03-01 08:00  2023-03-10 12:00  home         I50.9
    dated1    inpatient    2023-03-01 08:00  2023-03-10 12:00  home         I50.9
    merged1   inpatient    2023-03-01 08:00  2023-03-10 12:00  home         I50.9
    seen1     inpatient    2023-03-01 08:00  2023-03-10 12:00  home         I50.9
    seen2     observation  2023-03-20 08:00  2023-03-21 12:00  home         -
    month1    inpatient    2023-03-01 08:00  2023-03-10 12:00  home         I50.9
    april1    inpatient    2023-03-01 08:00  2023-03-10 12:00  home         I50.9
    year1     inpatient    2023-03-01 08:00  2023-03-10 12:00  home         I50.9
    fatal1    inpatient    2023-03-01 08:00  2023-03-10 12:00  facility     I50.9
    fatal2    post_acute   2023-03-10 14:00  2023-03-20 12:00  died         -
"""


@pytest.fixture(scope="module")
def graph(tmp_path_factory):
    tables = extract_of(STAYS) | {"patients": as_csv(PATIENTS)}
    return graph_of(write_project(tmp_path_factory.mktemp("deaths"), **tables))


def test_a_window_that_an_undated_death_could_fall_in_has_no_label(graph):
    cohort = cohort_of(graph, "heart_failure_windows").sort("window_days")
    found = cohort.group_by("patient_id").agg("label")
    assert {patient: windows[:2] for patient, windows in found.rows()} == {
        "alive": [0, 0],
        "undated": [None, None],
        "merged": [None, None],
        "dated": [0, 1],
        "seen": [0, None],
        "fatal": [0, 1],
        "month": [None, None],
        "april": [0, 0],
        "year": [None, None],
    }
    assert dict(found.rows())["april"][2:5] == [0, None, 1]
    step = graph.studies["heart_failure_windows"].cohort
    notes = outcome_of(step.study).notes(step.summary["_notes"])
    assert any(note.startswith("Some deaths have no exact date") for note in notes)


def test_where_death_is_no_outcome_its_date_changes_no_label(graph):
    assert list(labels(graph, "heart_failure_30d").values()) == [0] * 9


def test_a_patient_who_died_at_an_unknown_time_is_on_no_worklist(graph):
    with build(graph.checked).output.connect() as database:
        database.set(scored_at="2023-03-11", kind="inpatient")
        listed = (
            "SELECT *, ended_at AS discharged_at FROM encounters WHERE patient_id IN ('alive', 'undated')"
        )
        database.view("open_windows", listed)
        assert database.rows(sql("nightly/left_out")) == [{"encounter_id": "undated1", "reason": "died"}]


def test_a_year_of_death_that_as_of_cuts_short_is_a_death_without_a_date(tmp_path):
    patients = "patient_id,birth_date,earliest_death_at,death_at\nann,1950-01-01,2023-01-01,2023-12-31\n"
    stay = "id  kind  started_at  ended_at  codes\nann1  inpatient  2023-03-01  2023-03-10  I50.9"
    graph = graph_of(
        write_project(tmp_path, "as_of = 2023-10-01", **extract_of(stay) | {"patients": patients})
    )
    assert cohort_of(graph, "heart_failure_windows")["label"].to_list() == [None] * 8

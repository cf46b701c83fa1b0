"""Rules of labels and cohorts, each as a small table. The tables share one extract."""

import hashlib

import polars as pl
import pytest

from tests.cohorts.reading import cohort_of, extract_of, labels
from tests.support import build, graph_of, write_project

FAULTS = """
    id        kind       started_at        ended_at          disposition  acuity  codes
    order100  inpatient  2024-01-20 08:00  2024-01-22 08:00  home         -       I50.9
    order900  inpatient  2024-01-01 08:00  2024-01-05 08:00  home         -       I50.9
    fan1      inpatient  2024-01-01 08:00  2024-01-05 08:00  home         -       I50.23 I50.23 I11.0
    fan2      inpatient  2024-01-10 08:00  2024-01-11 08:00  home         -       -
    fan3      inpatient  2024-01-20 08:00  2024-01-21 08:00  home         -       -
    many1     emergency  2024-03-01 08:00  2024-03-01 10:00  home         3       -
    many2     emergency  2024-03-01 10:00  2024-03-01 13:00  home         2       -
    many3     emergency  2024-03-01 13:00  2024-03-01 15:00  admitted     1       -
    bare1     inpatient  2024-01-01 08:00  2024-01-05 08:00  home         -       I50.9
    bare2     inpatient  2024-01-10 08:00  2024-01-11 08:00  -            -       -
    chain1    inpatient  2024-03-01 08:00  2024-03-03 08:00  transferred  -       I50.9
    chain2    inpatient  2024-03-04 08:00  2024-03-20 08:00  home         -       -
"""
# The second encounter of each is rejected: it ends before it starts, or its start is unreadable.
REJECTED = """
    id          kind        started_at        ended_at          disposition  planned  codes
    within1     inpatient   2024-01-01 08:00  2024-01-05 08:00  home         -        I50.9
    within2     inpatient   2024-01-20 08:00  2024-01-19 08:00  home         -        -
    undated1    inpatient   2024-01-01 08:00  2024-01-05 08:00  home         -        I50.9
    undated2    inpatient   soon              -                 home         -        -
    beyond1     inpatient   2024-01-01 08:00  2024-01-05 08:00  home         -        I50.9
    beyond2     inpatient   2024-06-20 08:00  2024-06-19 08:00  home         -        -
    clinic1     inpatient   2024-01-01 08:00  2024-01-05 08:00  home         -        I50.9
    clinic2     outpatient  2024-01-20 08:00  2024-01-19 08:00  home         -        -
    elective1   inpatient   2024-01-01 08:00  2024-01-05 08:00  home         -        I50.9
    elective2   inpatient   2024-01-20 08:00  2024-01-19 08:00  home         true     -
    proved1     inpatient   2024-01-01 08:00  2024-01-05 08:00  home         -        I50.9
    proved2     inpatient   2024-01-20 08:00  2024-01-19 08:00  home         -        -
    proved3     inpatient   2024-01-25 08:00  2024-01-26 08:00  home         -        -
"""
PNEUMONIA = """
    id        kind       started_at        ended_at          disposition  site   born        codes
    kept1     inpatient  2024-02-01 00:30  2024-02-03 08:00  home         North  1964-02-01  J18.9
    kept2     emergency  2024-02-10 23:00  2024-02-10 23:30  home         South  -           -
    kept3     inpatient  2024-06-30 23:30  2024-07-02 08:00  home         NORTH  -           J15.0 I10
    second1   inpatient  2024-03-01 08:00  2024-03-03 08:00  home         North  1950-01-01  I10 J18.9
    open1     inpatient  2024-03-01 08:00  -                 -            North  1950-01-01  J18.9
    early1    inpatient  2024-01-31 23:30  2024-02-03 08:00  home         North  1950-01-01  J18.9
    late1     inpatient  2024-07-01 00:30  2024-07-03 08:00  home         North  1950-01-01  J18.9
    south1    inpatient  2024-03-01 08:00  2024-03-03 08:00  home         South  1950-01-01  J18.9
    nowhere1  inpatient  2024-03-01 08:00  2024-03-03 08:00  home         -      1950-01-01  J18.9
    young1    inpatient  2024-03-01 08:00  2024-03-03 08:00  home         North  1964-03-02  J18.9
    eighty1   inpatient  2024-03-01 08:00  2024-03-03 08:00  home         North  1943-03-02  J18.9
    old1      inpatient  2024-03-01 08:00  2024-03-03 08:00  home         North  1943-03-01  J18.9
    dead1     inpatient  2024-03-01 08:00  2024-03-03 08:00  died         North  1950-01-01  J18.9
    dead2     inpatient  2024-03-02 08:00  2024-03-02 09:00  home         North  -           -
"""
DEATHS = """
    id       kind       started_at        ended_at          disposition  died
    night1   emergency  2024-03-01 08:00  2024-03-01 10:00  home         2024-03-01
    later1   emergency  2024-03-01 08:00  2024-03-01 10:00  home         2024-03-03
"""
STUDIES = {
    "pneumonia": """
        extends = "heart_failure_30d"
        [cohort]
        condition = "pneumonia"
        diagnoses = { icd10 = ["J12-J18"] }
        principal_only = true
        sites = ["north"]
        from_date = 2024-02-01
        to_date = 2024-06-30
        min_age = 60
        max_age = 80
        [outcome]
        days = 7
        kinds = ["emergency"]
    """,
    "any_stay": 'extends = "heart_failure_30d"\n[cohort]\ndiagnoses = {}',
    "reseeded": 'extends = "any_stay"\nseed = 1',
    "by_transfer": 'extends = "heart_failure_30d"\ntransfers = "readmission"',
    "return_or_death": 'extends = "ed_revisit_72h"\n[outcome]\ndeath = true',
}


@pytest.fixture(scope="module")
def graph(tmp_path_factory):
    tables = extract_of(FAULTS, REJECTED, PNEUMONIA, DEATHS)
    return graph_of(write_project(tmp_path_factory.mktemp("rules"), studies=STUDIES, **tables))


def result(graph, study, name):
    return pl.read_parquet(build(graph.studies[study].cohort).folder / "results" / f"{name}.parquet")


def test_stays_are_ordered_by_time_not_by_id_or_line(graph):
    assert labels(graph, "heart_failure_30d", "order") == {"order900": 1, "order100": 0}


def test_many_codes_and_returns_give_one_row_with_the_first_return(graph):
    rows = cohort_of(graph, "heart_failure_30d").filter(patient_id="fan")
    assert rows.select("encounter_id", "label", "outcome_encounter_id").rows() == [("fan1", 1, "fan2")]


def test_the_records_of_one_visit_have_the_first_triage_and_the_last_disposition(graph):
    assert labels(graph, "triage_admission", "many") == {"many1": 1}
    assert labels(graph, "ed_revisit_72h", "many") == {}


def test_a_return_needs_no_diagnosis_or_disposition(graph):
    assert labels(graph, "heart_failure_30d", "bare") == {"bare1": 1}


def test_a_transfer_is_a_readmission_only_when_a_study_says_so(graph):
    assert labels(graph, "heart_failure_30d", "chain") == {"chain1": 0}
    assert labels(graph, "by_transfer", "chain") == {"chain1": 1}


def test_a_rejected_encounter_that_could_be_a_return_turns_a_0_into_unknown(graph):
    expected = {"within1": None, "undated1": None, "beyond1": 0, "clinic1": 0, "elective1": 0, "proved1": 1}
    assert labels(graph, "heart_failure_30d", *(name[:-1] for name in expected)) == expected


def test_a_rejected_encounter_leaves_the_windows_before_it_known(graph):
    rows = cohort_of(graph, "heart_failure_windows").filter(patient_id="within").sort("window_days")
    assert rows["label"].to_list()[:4] == [0, None, None, None]


def test_a_death_dated_on_the_day_of_the_visit_is_not_before_it(graph):
    assert labels(graph, "ed_revisit_72h", "night", "later") == {"night1": 0, "later1": 0}
    assert labels(graph, "return_or_death", "night", "later") == {"night1": 1, "later1": 1}
    assert graph.studies["return_or_death"].cohort.failures() == []


def test_a_study_that_extends_another_has_its_own_codes_limits_and_outcome(graph):
    assert labels(graph, "pneumonia") == {"kept1": 1, "kept3": 0, "eighty1": 0}


def test_each_encounter_names_the_first_criterion_that_it_fails(graph):
    decisions = result(graph, "pneumonia", "decisions")
    failed = dict(decisions.select("encounter_id", "failed_criterion").rows())
    expected = {
        "kept1": None,
        "second1": "With pneumonia as principal diagnosis",
        "open1": "Has ended",
        **dict.fromkeys(["early1", "late1"], "Started from 2024-02-01 up to 2024-06-30"),
        **dict.fromkeys(["south1", "nowhere1"], "At north"),
        **dict.fromkeys(["young1", "old1"], "Age 60 to 80"),
        **dict.fromkeys(["dead1", "dead2"], "Left alive, not against advice and not by transfer"),
    }
    assert {name: failed[name] for name in expected} == expected
    assert decisions.filter(encounter_id="dead2")["episode_id"].item() == "dead1"


def test_attrition_counts_the_episodes_and_patients_left_after_each_criterion(graph):
    assert result(graph, "pneumonia", "attrition").select("criterion", "episodes", "patients").rows() == [
        ("All inpatient stays", 27, 21),
        ("With pneumonia as principal diagnosis", 11, 10),
        ("Has ended", 10, 9),
        ("Started from 2024-02-01 up to 2024-06-30", 8, 7),
        ("At north", 6, 5),
        ("Age 60 to 80", 4, 3),
        ("Left alive, not against advice and not by transfer", 3, 2),
    ]


@pytest.mark.parametrize(("study", "seed"), [("any_stay", 0), ("reseeded", 1)])
def test_a_patients_side_depends_only_on_their_id_and_the_seed(graph, study, seed):
    def side(patient):
        return "train" if int(hashlib.md5(f"{seed}:{patient}".encode()).hexdigest()[:8], 16) % 5 else "test"

    sides = cohort_of(graph, study).select("patient_id", "split").rows()
    assert sides == [(patient, side(patient)) for patient, _ in sides]
    assert {split for _, split in sides} == {"train", "test"}


@pytest.fixture(scope="module")
def sparse(tmp_path_factory):
    """No as_of and no dispositions. A visit is open, no stay is, and observation stays have only dates."""
    tables = extract_of("""
        id        kind         started_at        ended_at          acuity  died              codes
        home1     emergency    2024-03-01 08:00  2024-03-01 10:00  3       -                 -
        stayed1   emergency    2024-03-01 08:00  2024-03-01 10:00  3       -                 -
        stayed2   inpatient    2024-03-01 10:00  2024-03-03 10:00  -       -                 -
        dead1     emergency    2024-03-01 08:00  2024-03-01 10:00  3       2024-03-01 10:00  -
        night1    emergency    2024-03-01 08:00  2024-03-01 10:00  3       2024-03-01 22:00  -
        night2    inpatient    2024-03-01 09:30  2024-03-01 22:00  -       -                 I50.9
        dated1    emergency    2024-03-01 08:00  2024-03-01 10:00  3       -                 -
        dated2    observation  2024-03-01        2024-03-02        -       -                 -
        edge1     emergency    2024-06-27 10:00  2024-06-27 12:00  -       -                 -
        over1     emergency    2024-06-27 10:00  2024-06-27 12:01  -       -                 -
        last1     emergency    2024-06-30 12:00  -                 -       -                 -
        known1    inpatient    2024-05-26 12:00  2024-05-28 12:00  -       -                 I50.9
        unknown1  inpatient    2024-05-27 12:00  2024-05-29 12:00  -       -                 I50.9
        final1    inpatient    2024-06-30 12:00  2024-07-02 12:00  -       -                 -
    """)
    return graph_of(write_project(tmp_path_factory.mktemp("sparse"), 'timezone = "Asia/Kolkata"', **tables))


def notes(graph, study):
    return build(graph.studies[study].cohort).summary["_notes"]


@pytest.mark.slow
def test_without_as_of_follow_up_ends_at_the_latest_start(sparse):
    assert labels(sparse, "ed_revisit_72h", "edge", "over") == {"edge1": 0, "over1": None}
    assert notes(sparse, "ed_revisit_72h")["follow_up_ends"] == "2024-06-30"


@pytest.mark.slow
def test_when_no_stay_is_open_follow_up_ends_a_long_stay_earlier(sparse):
    assert labels(sparse, "heart_failure_30d") == {"known1": 0, "unknown1": None}
    assert notes(sparse, "heart_failure_30d")["follow_up_ends"] == "2024-06-28"


@pytest.mark.slow
def test_dispositions_are_derived_for_a_source_that_has_none(sparse):
    assert labels(sparse, "triage_admission") == {"home1": 0, "stayed1": 1, "night1": 1, "dated1": 1}
    assert not notes(sparse, "triage_admission")["has_dispositions"]


@pytest.mark.slow
def test_a_stay_on_the_day_of_a_visit_that_has_only_a_date_is_no_return(tmp_path):
    tables = extract_of("""
        id      kind       started_at        ended_at          disposition
        same1   emergency  2024-03-01        2024-03-01        home
        same2   inpatient  2024-03-01 14:00  2024-03-04 10:00  home
        third1  emergency  2024-03-01        2024-03-01        home
        third2  inpatient  2024-03-04 23:00  2024-03-06 10:00  home
    """)
    assert labels(graph_of(write_project(tmp_path, **tables)), "ed_revisit_72h") == {"third1": 1}

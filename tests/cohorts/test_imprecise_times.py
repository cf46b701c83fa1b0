"""Labels where a time is only a date, or a disposition is missing. The tables share one extract."""

import pytest

from tests.cohorts.reading import cohort_of, extract_of, features_of, labels
from tests.support import graph_of, write_project

VISITS = """
    id         kind         started_at        ended_at          disposition  acuity  died
    six1       emergency    2024-03-01 14:00  2024-03-01 19:00  -            3       -
    six2       inpatient    2024-03-02 01:00  2024-03-05 10:00  home         -       -
    late1      emergency    2024-03-01 14:00  2024-03-01 19:00  -            3       -
    late2      inpatient    2024-03-02 01:01  2024-03-05 10:00  home         -       -
    dated1     emergency    2024-03-01 08:00  2024-03-01        -            3       -
    dated2     observation  2024-03-01 22:00  2024-03-02 10:00  home         -       -
    equal1     emergency    2024-03-01 08:00  2024-03-01 08:00  -            3       -
    equal2     inpatient    2024-03-01 22:00  2024-03-05 10:00  home         -       -
    midnight1  emergency    2024-03-01 14:00  2024-03-01 19:00  -            3       -
    midnight2  inpatient    2024-03-01 00:00  2024-03-05 10:00  home         -       -
    morrow1    emergency    2024-03-01 20:00  2024-03-01 23:00  -            3       -
    morrow2    inpatient    2024-03-02        2024-03-05        home         -       -
    alone1     emergency    2024-03-01 14:00  2024-03-01 19:00  -            3       -
    dead1      emergency    2024-03-01 14:00  2024-03-01 19:00  -            3       2024-03-01 22:00
    said1      emergency    2024-03-01 14:00  2024-03-01 19:00  home         3       -
    said2      inpatient    2024-03-01 21:00  2024-03-05 10:00  home         -       -
    other1     emergency    2024-03-01 14:00  2024-03-01 19:00  other        3       -
    third1     emergency    2024-03-01 08:00  2024-03-01        home         -       -
    third2     emergency    2024-03-04 23:00  2024-03-04 23:30  died         -       -
    fourth1    emergency    2024-03-01 22:00  2024-03-02        home         -       -
    fourth2    emergency    2024-03-06 00:01  2024-03-06 02:00  died         -       -
    timed1     emergency    2024-03-01 08:00  2024-03-01 09:00  home         -       -
    timed2     emergency    2024-03-04 09:01  2024-03-04 23:30  died         -       -
    bounce1    emergency    2024-03-01        2024-03-01        home         -       -
    bounce2    inpatient    2024-03-01        2024-03-05        home         -       -
    watched1   emergency    2024-03-01        2024-03-01        home         -       -
    watched2   observation  2024-03-01        2024-03-01        home         -       -
"""
STAYS = """
    id        kind       started_at        ended_at          disposition      codes
    home1     inpatient  2024-01-02        2024-01-06        home             I50.9
    home2     inpatient  2024-01-06        2024-01-09        home             I50.9
    nursed1   inpatient  2024-01-02        2024-01-06        home_health      I50.9
    nursed2   inpatient  2024-01-06        -                 -                -
    brief1    inpatient  2024-01-02        2024-01-06        home             I50.9
    brief2    inpatient  2024-01-06        2024-01-06        home             I50.9 C78.0
    short2    inpatient  2024-01-06        2024-01-06        home             I50.9
    short1    inpatient  2024-01-06        2024-01-09        home             -
    twice1    inpatient  2024-01-06        2024-01-06        home             I50.9
    twice2    inpatient  2024-01-06        2024-01-06        home             I50.9
    moved1    inpatient  2024-01-02        2024-01-06        facility         I50.9
    moved2    inpatient  2024-01-06        2024-01-09        home             I50.9
    blank1    inpatient  2024-01-02        2024-01-06        -                I50.9
    blank2    inpatient  2024-01-06 15:00  2024-01-09 10:00  home             I50.9
    mixed1    inpatient  2024-01-02 08:00  2024-01-06 11:00  home             I50.9
    mixed2    inpatient  2024-01-06        2024-01-06        home             I50.9 C78.0
    billed1   inpatient  2024-01-20        2024-01-31        still_a_patient  I50.9
    billed2   inpatient  2024-02-01        2024-02-29        still_a_patient  -
    billed3   inpatient  2024-02-29        2024-03-10        home             -
    billed4   inpatient  2024-04-09        2024-04-10        home             -
    lapsed1   inpatient  2024-01-20        2024-01-31        still_a_patient  I50.9
    lapsed2   inpatient  2024-02-02        2024-02-10        home             I50.9
    waiting1  inpatient  2024-01-02        2024-01-06        home             I50.9
    waiting2  inpatient  2024-01-20        2024-01-31        still_a_patient  I50.9
"""
STUDIES = {
    "by_transfer": 'extends = "heart_failure_30d"\ntransfers = "readmission"',
    "any_visit": 'extends = "ed_revisit_72h"\n[cohort]\nleaving = "left_alive"',
    "any_stay": 'extends = "heart_failure_30d"\n[cohort]\ndiagnoses = {}',
}


@pytest.fixture(scope="module")
def graph(tmp_path_factory):
    folder = tmp_path_factory.mktemp("imprecise")
    return graph_of(write_project(folder, studies=STUDIES, **extract_of(VISITS, STAYS)))


def test_a_visit_without_a_disposition_was_admitted_if_a_stay_starts_within_six_hours(graph):
    admitted = dict.fromkeys(["six1", "dated1", "equal1", "midnight1"], 1)
    assert labels(graph, "triage_admission") == admitted | {"late1": 0, "morrow1": 0, "alone1": 0, "said1": 0}


def test_an_admission_is_no_return_but_a_later_stay_is(graph):
    patients = ["six", "late", "dated", "equal", "midnight", "morrow", "alone", "dead", "said", "other"]
    assert labels(graph, "ed_revisit_72h", *patients) == {"late1": 1, "morrow1": 1, "alone1": 0, "said1": 1}


def test_72_hours_are_three_calendar_days_for_a_row_whose_end_is_a_date(graph):
    expected = {"third1": 1, "fourth1": 0, "timed1": 0}
    assert labels(graph, "ed_revisit_72h", "third", "fourth", "timed") == expected


def test_a_stay_on_the_date_of_a_discharge_home_is_a_return(graph):
    found = labels(graph, "heart_failure_30d", "home", "nursed", "brief", "short", "mixed")
    returned = dict.fromkeys(["home1", "nursed1", "brief1", "short2", "mixed1"], 1)
    assert found == returned | {"home2": 0, "brief2": 0, "mixed2": 0}
    assert labels(graph, "ed_revisit_72h", "bounce", "watched") == {"bounce1": 1}
    cohort = cohort_of(graph, "heart_failure_30d")
    assert (cohort["outcome_at"] >= cohort["predicted_at"]).all()


def test_a_stay_on_the_date_of_any_other_discharge_or_with_the_same_dates_continues_it(graph):
    expected = {"twice1": 0, "moved1": 0, "blank1": 0}
    assert labels(graph, "heart_failure_30d", "twice", "moved", "blank") == expected


@pytest.mark.parametrize("study", ["heart_failure_30d", "by_transfer"])
def test_still_a_patient_joins_a_stay_by_the_next_day_and_else_stays_open(graph, study):
    assert labels(graph, study, "billed", "lapsed", "waiting") == {"billed1": 1, "lapsed2": 0, "waiting1": 1}


def test_earlier_stays_are_counted_as_episodes_are(graph):
    features = features_of(graph, "any_stay")
    expected = {"home1": 0, "home2": 1, "brief1": 0, "brief2": 1, "mixed1": 0, "mixed2": 1, "billed4": 1}
    assert {name: features[name]["inpatient_stays_365d"] for name in expected} == expected


def test_the_visit_that_led_to_a_stay_is_no_earlier_visit(graph):
    features = features_of(graph, "any_stay")
    expected = {"six2": 0, "equal2": 0, "late2": 1, "morrow2": 1, "said2": 1}
    assert {name: features[name]["emergency_visits_30d"] for name in expected} == expected


@pytest.mark.parametrize("patient", ["brief", "mixed"])
def test_nothing_of_a_same_day_return_is_known_at_the_discharge_before_it(graph, patient):
    features = features_of(graph, "heart_failure_30d")
    assert not features[f"{patient}1"]["has_cancer_metastatic"]
    assert features[f"{patient}2"]["has_cancer_metastatic"]


def test_a_derived_disposition_is_no_feature(graph):
    features = features_of(graph, "any_visit")
    assert [features[name]["disposition"] for name in ("six1", "alone1", "said1")] == [None, None, "home"]

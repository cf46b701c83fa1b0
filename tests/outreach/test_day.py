"""One row for each patient, where their calls stand, and the day's list."""

from dataclasses import replace
from datetime import UTC, date, datetime, timedelta

import pytest

from readmit_dag.nightly.published import PublishedList
from readmit_dag.outreach.browsing import View, matching
from readmit_dag.outreach.day import day_of
from readmit_dag.outreach.roster import Person, roster_of
from readmit_dag.registry.calls import CorrectionError, NewCall, calls_to, record_call
from readmit_dag.settings.project import load_project
from tests.support import write_project

# Noon in New York.
NOW = datetime(2025, 1, 10, 17, tzinfo=UTC)
TODAY, YESTERDAY = date(2025, 1, 10), NOW - timedelta(days=1)


@pytest.fixture(scope="module")
def settings(tmp_path_factory):
    return load_project(write_project(tmp_path_factory.mktemp("day")))


@pytest.fixture
def hospital(settings, tmp_path):
    (tmp_path / "output").mkdir()
    return replace(settings, folder=tmp_path)


def with_places(project, places):
    worklist = project.settings.worklist.model_copy(update={"calls_per_day": places})
    return replace(project, settings=project.settings.model_copy(update={"worklist": worklist}))


def row(name, risk, study="readmission_30d", **others):
    usual = {"encounter_id": f"stay {name}", "is_flagged": False, "discharged_at": "2025-01-05 10:00"}
    return {"patient_id": name, "risk": risk, "study": study, "site": "north", "contact": {}} | usual | others


def roster(project, *rows):
    studies = {each["study"] for each in rows}
    lists = [
        PublishedList(name, {}, {}, False, [], [each for each in rows if each["study"] == name])
        for name in studies
    ]
    return roster_of(project, project.folder, lists)


def call(project, name, outcome, at=NOW, **others):
    new = NewCall(name, outcome, "nurse", **{"encounter_id": f"stay {name}"} | others)
    return record_call(project.output, new, at)["call_id"]


def shown(project, listed, now=NOW, **view):
    day = day_of(project, listed.people.values(), now)
    return "".join(person.patient_id for person in matching(listed, View(**view), day))


def test_a_patient_has_one_row_led_by_any_stay_then_by_a_condition_then_by_a_visit(hospital):
    listed = roster(
        hospital,
        row("a", 0.02, "ed_revisit_72h", is_flagged=True),
        row("a", 0.04, "heart_failure_30d"),
        row("a", 0.22),
        row("a", 0.05, "heart_failure_windows"),
        row("b", 0.5, "ed_revisit_72h"),
        row("b", 0.3, "hip_fracture_windows"),
    )
    assert [
        (name, each.row["risk"], each.is_flagged, each.conditions) for name, each in listed.people.items()
    ] == [
        ("b", 0.3, False, ["Hip fracture", "ED revisit"]),
        ("a", 0.22, True, ["Readmission", "Heart failure", "ED revisit"]),
    ]


def test_the_days_list_has_the_calls_back_and_then_the_highest_risks_not_yet_reached(hospital):
    project = with_places(hospital, 3)
    listed = roster(project, *(row(name, 0.9 - place / 10) for place, name in enumerate("abcdefgh")))
    call(project, "a", "reached", YESTERDAY)
    call(project, "b", "declined", YESTERDAY)
    call(project, "c", "no_answer", YESTERDAY)
    call(project, "d", "call_back", YESTERDAY, call_back_on=TODAY + timedelta(days=1))
    call(project, "h", "call_back", YESTERDAY, call_back_on=TODAY)
    assert shown(project, listed) == "hce"
    # Work sinks to the end, and brings nobody new until tomorrow.
    call(project, "h", "reached")
    call(project, "c", "no_answer")
    assert shown(project, listed) == "ech"
    assert shown(project, listed, NOW + timedelta(hours=11)) == "ech"
    assert shown(project, listed, NOW + timedelta(hours=12)) == "dce"
    assert [shown(project, listed, status=name) for name in ("reached", "not_called", "call_back")] == [
        "ah",
        "efg",
        "d",
    ]


def test_without_a_number_of_calls_the_day_has_those_who_are_flagged(hospital):
    listed = roster(hospital, row("a", 0.5), row("b", 0.3, is_flagged=True), row("c", 0.1))
    assert shown(hospital, listed) == "b"
    call(hospital, "c", "call_back", call_back_on=TODAY)
    assert shown(hospital, listed) == "cb"


@pytest.mark.parametrize(
    "earlier",
    [
        {"at": datetime(2025, 1, 5, 14, 59, tzinfo=UTC)},
        {"at": YESTERDAY, "encounter_id": "an earlier stay", "listed_at": datetime(2025, 1, 2, tzinfo=UTC)},
    ],
)
def test_a_call_in_hospital_or_for_an_earlier_stay_leaves_a_patient_to_be_called(hospital, earlier):
    listed = roster(hospital, row("a", 0.5, is_flagged=True))
    call(hospital, "a", "reached", **earlier)
    assert shown(hospital, listed) == shown(hospital, listed, status="not_called") == "a"


def test_a_call_stands_when_a_late_record_gives_its_episode_another_id(hospital):
    listed = roster(hospital, row("a", 0.5, is_flagged=True, encounter_id="the stay before a transfer"))
    call(hospital, "a", "declined", YESTERDAY, listed_at=YESTERDAY)
    assert (shown(hospital, listed), shown(hospital, listed, status="declined")) == ("", "a")


def test_a_call_under_an_id_from_before_a_merge_counts(hospital):
    person = Person([row("a", 0.5)], [], ("a", "old"), False)
    call(hospital, "old", "reached", encounter_id="stay a")
    assert day_of(hospital, [person], NOW).status(person) == "reached"


def test_a_correction_takes_the_place_and_the_time_of_its_entry_and_erases_nothing(hospital):
    listed = roster(hospital, row("a", 0.5, is_flagged=True))
    call(hospital, "a", "no_answer", YESTERDAY - timedelta(days=1))
    wrong = call(hospital, "a", "reached", YESTERDAY)
    assert shown(hospital, listed) == ""
    call(hospital, "a", "withdrawn", corrects=wrong)
    assert shown(hospital, listed) == shown(hospital, listed, status="no_answer") == "a"
    _, first, second = calls_to(hospital.output, ["a"])
    assert (first["is_corrected"], second["called_at"]) == (True, first["called_at"])
    for name, problem in (("a", "already been corrected"), ("b", "no call with that id")):
        with pytest.raises(CorrectionError, match=problem):
            call(hospital, name, "declined", corrects=wrong)


def test_filters_search_and_orders(hospital):
    listed = roster(
        hospital,
        row("c", 0.5, contact={"street": "12 Église Road"}, unit="3 East"),
        row("a", 0.4, site="south", discharged_at="2025-01-09 10:00", unit="2 West"),
        row("a", 0.4, "heart_failure_30d"),
        row("b", 0.3, discharged_at="2025-01-01 10:00", unit="2 West"),
    )
    for view, expected in (
        ({"site": "north"}, "cb"),
        ({"unit": "2 West"}, "ab"),
        ({"condition": "Heart failure"}, "a"),
        ({"q": " ROAD eglise", "status": ""}, "c"),
        ({"sort": "newest"}, "acb"),
        ({"sort": "oldest"}, "bca"),
        ({"sort": "unit"}, "bca"),
        ({"sort": "patient"}, "abc"),
    ):
        assert shown(hospital, listed, **{"status": "all"} | view) == expected, view

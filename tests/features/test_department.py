"""The department's state at arrival: by example, against a count in Python, and without the future."""

import random
from collections import defaultdict
from datetime import UTC, datetime
from statistics import fmean

import polars as pl
import pytest

from readmit_dag.simulation import simulate
from tests.cohorts.histories import HOUR, MINUTE, as_text
from tests.cohorts.reading import extract_of, features_of
from tests.features.time_travel import (
    Cut,
    changed_features,
    cut_extract,
    features_for,
    index_rows,
    read_extract,
    read_time,
)
from tests.support import NEW_YORK, as_csv, graph_of, write_project

STUDY = {"own": 'extends = "ed_revisit_72h"\n[features]\nfamilies = ["department"]'}
STEPS = {"triaged_at": "triage", "roomed_at": "bed", "seen_at": "provider"}
VISITS = """
    id      kind       site   started_at        roomed_at         seen_at           ended_at
    stale1  emergency  North  2024-03-01 11:00  -                 -                 -
    open1   emergency  North  2024-03-02 06:00  -                 -                 -
    gone1   emergency  North  2024-03-02 09:00  2024-03-02 09:20  2024-03-02 09:30  2024-03-02 11:00
    bed1    emergency  north  2024-03-02 11:10  2024-03-02 11:50  2024-03-02 12:30  2024-03-02 15:00
    ward1   inpatient  North  2024-03-02 11:30  -                 -                 2024-03-04 15:00
    away1   emergency  South  2024-03-02 11:40  -                 -                 2024-03-02 15:00
    ann1    emergency  North  2024-03-02 12:00  2024-03-02 12:45  2024-03-02 13:00  2024-03-02 14:00
"""
CENSUS = """
    site   counted_at        Beds free  nurses  on_call
    North  2024-03-01 11:00  1          1       1
    North  2024-03-02 08:00  5          7       -
    North  2024-03-02 11:00  3          -       -
    North  2024-03-02 12:01  0          0       0
    -      2024-03-02 10:00  9          -       -
"""


def department_of(folder, visits=VISITS, census=CENSUS, source=""):
    tables = extract_of(visits) | ({"census": as_csv(census)} if census else {})
    return features_of(graph_of(write_project(folder, source=source, studies=STUDY, **tables)), "own")


@pytest.mark.slow
def test_the_state_is_that_of_the_site_just_before_arrival(tmp_path):
    found = department_of(tmp_path)
    assert found["ann1"] == {
        "encounter_id": "ann1",
        "patients_present": 2,
        "patients_waiting_for_triage": None,
        "patients_waiting_for_bed": 1,
        "patients_waiting_for_provider": 2,
        "arrivals_last_hour": 1,
        "arrivals_last_4_hours": 2,
        "recent_door_to_bed_minutes": 30,
        "recent_bed_to_provider_minutes": 10,
        "door_to_triage_minutes": None,
        "door_to_bed_minutes": 45,
        "bed_to_provider_minutes": 15,
        "census_beds_free": 3,
        "census_nurses": 7,
        "census_on_call": None,
    }
    assert (found["away1"]["patients_present"], found["away1"]["census_beds_free"]) == (0, 9)


@pytest.mark.scenario
def test_shifted_dates_leave_only_the_patients_own_waits(tmp_path):
    found = department_of(tmp_path, source='dates = "shifted"')["ann1"]
    known = {name for name, value in found.items() if value is not None}
    assert known == {"encounter_id", "door_to_bed_minutes", "bed_to_provider_minutes"}


@pytest.mark.slow
def test_dates_without_times_give_no_state_and_yesterdays_census(tmp_path):
    visits = """
        id    kind       started_at  ended_at    disposition
        bob1  emergency  2024-03-01  2024-03-03  home
        ann1  emergency  2024-03-02  2024-03-02  home
    """
    found = department_of(tmp_path, visits, "counted_at  beds\n2024-03-01  4\n2024-03-02  6")["ann1"]
    assert (found["patients_present"], found["census_beds"]) == (None, 4)


def busy_sites(folder):
    """Times lie on a coarse grid, so that many fall on an arrival. Steps may be missing or out of order."""
    rng, opening = random.Random(0), datetime(2024, 3, 9, 1, 7, tzinfo=UTC)

    def after(moment, steps, share=0.8):
        return moment + rng.randrange(-1, steps) * 30 * MINUTE if rng.random() < share else None

    encounters, census = [], []
    for site in range(30):
        for number in range(40):
            start = after(opening, 80, share=1)
            encounters.append(
                dict.fromkeys(["encounter_id", "patient_id"], f"{site}-{number}")
                | {"kind": "emergency", "site": f"s{site}", "started_at": start, "disposition": "home"}
                | {step: after(start, 4 * order) for order, step in enumerate(STEPS, 1)}
                | {"ended_at": after(start + HOUR, rng.choice([8, 8, 70]), share=0.9)}
            )
            census.append(
                {"site": f"s{site}", "counted_at": after(opening, 80, share=1), "beds_free": number}
            )
    patients = [{"patient_id": row["patient_id"], "birth_date": "2020-01-01"} for row in encounters]
    tables = {"patients": patients, "encounters": encounters, "census": census}
    write_project(folder, studies=STUDY, **{name: as_text(rows) for name, rows in tables.items()})
    return encounters


def counted_by_looking(now, visits):
    def done(visit, step):
        """When the step ended a wait, if that was before now."""
        later = [*list(STEPS)[list(STEPS).index(step) + 1 :], "ended_at"]
        at, start = visit[step], visit["started_at"]
        ends = [start + 24 * HOUR, *(visit[name] for name in later if visit[name] and visit[name] >= start)]
        return at if at and start <= at <= min(ends) and at < now else None

    def has_passed(visit, steps):
        return any(visit[step] and visit["started_at"] <= visit[step] < now for step in steps)

    def recent_mean(first, step):
        waits = [(visit[first], done(visit, step), visit["started_at"]) for visit in visits]
        recent = [(b - a) / MINUTE for a, b, start in waits if a and b and start <= a <= b >= now - 4 * HOUR]
        return pytest.approx(fmean(recent)) if recent else None

    def arrived(hours):
        return [visit for visit in visits if now - hours * HOUR <= visit["started_at"] < now]

    present = [visit for visit in arrived(24) if not has_passed(visit, ["ended_at"])]
    return {
        "patients_present": len(present),
        "arrivals_last_hour": len(arrived(1)),
        "arrivals_last_4_hours": len(arrived(4)),
        "recent_door_to_bed_minutes": recent_mean("started_at", "roomed_at"),
        "recent_bed_to_provider_minutes": recent_mean("roomed_at", "seen_at"),
    } | {
        f"patients_waiting_for_{words}": sum(not has_passed(visit, list(STEPS)[order:]) for visit in present)
        if any(done(visit, step) for visit in visits)
        else None
        for order, (step, words) in enumerate(STEPS.items())
    }


@pytest.fixture(scope="module")
def busy(tmp_path_factory):
    folder = tmp_path_factory.mktemp("busy")
    return folder, busy_sites(folder)


@pytest.mark.slow
def test_running_totals_equal_a_look_at_every_visit(busy):
    folder, visits = busy
    found = features_of(graph_of(folder), "own")
    compared = [visit for visit in visits[:400] if visit["encounter_id"] in found]
    assert len(compared) > 300
    for visit in compared:
        expected = counted_by_looking(visit["started_at"], [v for v in visits if v["site"] == visit["site"]])
        assert {name: found[visit["encounter_id"]][name] for name in expected} == expected


def rebuilt_at(moments, folder, new_folder):
    """The project with each site, its patients and its census, taken back to that site's moment."""
    tables = read_extract(folder / "extract", ["patients", "encounters", "census"])
    cuts = {row["patient_id"]: Cut(moments[row["site"]], False) for row in tables["encounters"]}
    census = [row for row in tables.pop("census") if read_time(row["counted_at"]) <= moments[row["site"]]]
    files = {name: as_text(rows) for name, rows in (cut_extract(tables, cuts) | {"census": census}).items()}
    return graph_of(write_project(new_folder, studies=STUDY, **files))


@pytest.mark.slow
def test_the_state_is_the_same_without_all_that_followed_the_arrival(busy, tmp_path):
    folder, visits = busy
    whole, site = graph_of(folder), pl.col("encounter_id").str.extract(r"(\d+)-")
    rows = index_rows(whole, "own").sort("encounter_id").filter(site.is_first_distinct())
    rows = rows.with_columns(predicted_at="started_at")
    cut = rebuilt_at(dict(rows.select("s" + site, "started_at").rows()), folder, tmp_path)
    assert rows.height == len({visit["site"] for visit in visits})
    assert changed_features(*(features_for(graph, "own", rows) for graph in (whole, cut))) == {}

    # The same comparison notices a look ahead.
    late = rows.with_columns(pl.col("started_at", "predicted_at") + 2 * HOUR)
    leaks = changed_features(*(features_for(graph, "own", late) for graph in (whole, cut)))
    assert leaks.keys() >= {"patients_present", "patients_waiting_for_bed", "census_beds_free"}


@pytest.mark.scenario
def test_the_simulated_hospital_cut_at_one_moment_keeps_its_earlier_features(tmp_path):
    simulate(tmp_path / "whole", patients=1500)
    whole = graph_of(write_project(tmp_path / "whole", NEW_YORK, studies=STUDY))
    rows = index_rows(whole, "own").sort("predicted_at").head(1000)
    moment = rows["predicted_at"].max()
    cut = rebuilt_at(defaultdict(lambda: moment), tmp_path / "whole", tmp_path / "cut")
    original, rebuilt = (features_for(graph, "own", rows) for graph in (whole, cut))
    assert original["patients_present"].sum() > 0
    assert changed_features(original, rebuilt) == {}

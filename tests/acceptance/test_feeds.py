"""Ninety simulated nights: the feed checks' false alarms, and how soon they see a fault."""

from copy import copy
from datetime import timedelta

import pytest

from tests.feeds.replay import FIRST_NIGHT, replay_of, staged_hospital

pytestmark = pytest.mark.acceptance
NIGHTS = [FIRST_NIGHT + timedelta(number) for number in range(90)]
BREAKS_ON = FIRST_NIGHT + timedelta(33)
IS_NEW = f"_day >= '{BREAKS_ON}'"


def blank(column, where):
    return f"SELECT * REPLACE (if({where}, NULL, {column}) AS {column}) FROM sound"


# Each has the check that should find it, and what `Replay.profile` takes.
FAULTS = {
    "no deaths at all": ("blank", {"faults": {"patients": blank("death_at", "true")}}),
    "no new ends": ("blank", {"faults": {"encounters": blank("ended_at", IS_NEW)}}),
    "no new dispositions": ("blank", {"faults": {"encounters": blank("disposition", IS_NEW)}}),
    "new stays rejected": ("rejected", {"rejects": {"encounters": f"kind = 'inpatient' AND {IS_NEW}"}}),
    "a past week gone": (
        "gone",
        {"faults": {"encounters": "FROM sound WHERE _day NOT BETWEEN '2024-03-01' AND '2024-03-07'"}},
    ),
    "no new measurements": ("quiet", {"faults": {"measurements": f"FROM sound WHERE NOT {IS_NEW}"}}),
    "a site silent": (
        "quiet",
        {"faults": {"encounters": f"FROM sound WHERE NOT (site = 'central' AND {IS_NEW})"}},
    ),
}


@pytest.fixture(scope="module", params=[3000, 50_000])
def hospital(request, tmp_path_factory):
    return request.param, staged_hospital(tmp_path_factory.mktemp("feeds"), request.param)


@pytest.mark.parametrize(("seed", "rolls"), [(0, "nightly"), (1, "monthly")])
def test_ordinary_nights_raise_no_stop_and_at_most_one_warning(hospital, seed, rolls):
    patients, staged = hospital
    with replay_of(staged, seed, rolls) as replay:
        verdicts = [replay.judge(replay.profile(night)) for night in NIGHTS]
    stops = [found.text for verdict in verdicts for found in verdict.stops]
    warnings = [found.text for verdict in verdicts for found in verdict.news]
    print(f"\nSimulated, {patients:,} patients, cut {rolls}: stops {stops}, warnings {warnings}")
    assert not stops
    assert len(warnings) <= 1


def nights_until_found(sound, check, fault):
    replay = copy(sound)
    replay.nights = list(sound.nights)
    for number in range(21):
        verdict = replay.judge(replay.profile(BREAKS_ON + timedelta(number), **fault))
        if check in {found.check for found in (*verdict.stops, *verdict.news)}:
            return number + 1
    return None


def test_each_fault_is_found_within_three_weeks(hospital):
    patients, staged = hospital
    with replay_of(staged) as replay:
        for night in NIGHTS[: NIGHTS.index(BREAKS_ON)]:
            replay.judge(replay.profile(night))
        nights = {name: nights_until_found(replay, *fault) for name, fault in FAULTS.items()}
    print(f"\nSimulated, {patients:,} patients, nights until found: {nights}")
    assert all(nights.values())

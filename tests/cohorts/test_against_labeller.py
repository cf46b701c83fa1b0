"""The cohort SQL agrees with the plain-Python labeller on dense random histories."""

import random
from collections import Counter
from dataclasses import dataclass, replace
from functools import cache
from itertools import pairwise

import pytest

from tests.cohorts import histories
from tests.cohorts.histories import AS_OF, AS_OF_SETTING, HOUR, MINUTE, ZONE, midnight
from tests.cohorts.labeller import Labeller
from tests.cohorts.reading import BUILT_IN, assert_agreement, cohort_of
from tests.support import graph_of, write_project

PATIENTS = 1500
SPLIT_AT_TRANSFERS = {
    f"{study}_split": f'extends = "{study}"\ntransfers = "readmission"'
    for study in ("heart_failure_30d", "heart_failure_windows", "hip_fracture_windows")
}


@dataclass(frozen=True)
class Extract:
    seed: int
    open_share: float = 0.04
    dates_only: bool = False
    marks_planned: bool = True


@dataclass(frozen=True)
class Scenario:
    extract: Extract
    has_as_of: bool = False
    shifted: bool = False


SCENARIOS = {
    "as_of": Scenario(Extract(1), has_as_of=True),
    "cut_by_start": Scenario(Extract(1)),
    "shifted": Scenario(Extract(1), shifted=True),
    "cut_by_discharge": Scenario(Extract(2, open_share=0)),
    "dates_as_of": Scenario(Extract(3, dates_only=True), has_as_of=True),
    "dates_cut_by_start": Scenario(Extract(3, dates_only=True)),
    "planned_by_codes": Scenario(Extract(4, marks_planned=False), has_as_of=True),
}


@cache
def patients_of(extract):
    patients = histories.random_histories(extract.seed, PATIENTS, extract.open_share)
    patients.append(histories.late_rows())
    if not extract.marks_planned:
        rng = random.Random(extract.seed)
        patients = [histories.with_codes_for_marks(patient, rng) for patient in patients]
    return list(map(histories.without_times, patients)) if extract.dates_only else patients


@cache
def labeller_of(scenario, transfers_merge=True):
    return Labeller(
        patients_of(scenario.extract),
        ZONE,
        as_of=AS_OF if scenario.has_as_of else None,
        shifted=scenario.shifted,
        transfers_merge=transfers_merge,
    )


@pytest.fixture(scope="module")
def graphs(tmp_path_factory):
    @cache
    def files_of(extract):
        """Scenarios with one extract share a folder, and so its staged tables."""
        tables = histories.with_merges(histories.as_tables(patients_of(extract)), extract.seed)
        return tmp_path_factory.mktemp("histories"), histories.shuffled_files(tables, extract.seed)

    @cache
    def graph(scenario):
        folder, files = files_of(scenario.extract)
        settings = f'timezone = "{ZONE}"\n{AS_OF_SETTING * scenario.has_as_of}'
        source = 'dates = "shifted"' * scenario.shifted
        return graph_of(write_project(folder, settings, source, SPLIT_AT_TRANSFERS, **files))

    return graph


@pytest.mark.parametrize("study", [*BUILT_IN, *SPLIT_AT_TRANSFERS])
@pytest.mark.parametrize(
    "name", [name if name == "as_of" else pytest.param(name, marks=pytest.mark.slow) for name in SCENARIOS]
)
def test_the_sql_agrees_with_the_labeller(graphs, name, study):
    scenario = SCENARIOS[name]
    cohort = cohort_of(graphs(scenario), study)
    expected = labeller_of(scenario, study in BUILT_IN).rows(study.removesuffix("_split"))
    labels = assert_agreement(cohort, expected)
    assert set(cohort["patient_id"]) <= {patient.id for patient in patients_of(scenario.extract)}
    assert (labels[None] > 0) == (study != "triage_admission" and not scenario.shifted)


def merging_situations(labeller, patient):
    for visit in filter(lambda each: each.is_derived, patient.encounters):
        yield f"derived as {visit.disposition}", True
        for stay in filter(lambda each: each.kind == "inpatient", patient.encounters):
            yield "admitted after six hours", stay.start - visit.end == 6 * HOUR
            yield "admitted a minute too late", stay.start - visit.end == 6 * HOUR + MINUTE
    for episode in labeller.episodes(patient, "emergency", "inpatient"):
        yield "open with a closed record", episode.is_open and any(each.end for each in episode.members)
        for position, new in enumerate(episode.members[1:], 1):
            before = episode.members[position - 1]
            reach = max(each.end or each.start for each in episode.members[:position])
            end = new.end or new.start
            yield "after an interim bill", new.start > reach and before.disposition == "still_a_patient"
            yield "overlapping", new.start < reach < end
            yield "nested", before.start < new.start and end < reach
            yield "joined past a nested record", (before.end or before.start) < new.start <= reach
            yield "touching", before.start < new.start == reach
            yield "same start", new.start == before.start
            yield "same start, ids in text order", new.start == before.start and len(before.id) > len(new.id)
            yield "same end, other disposition", end == before.end and new.disposition != before.disposition
            yield (
                "transfer on the same day",
                new.start > reach and labeller.days_between(reach, new.start) == 0,
            )
            yield (
                "transfer on the next day",
                new.start > reach and labeller.days_between(reach, new.start) == 1,
            )
    for stay, later in pairwise(labeller.episodes(patient, "inpatient")):
        days = labeller.days_between(stay.end, later.first.start)
        yield "too late for a transfer", stay.last.disposition == "transferred" and days == 2
        yield "a stay after one never closed", stay.is_open
        yield "still a patient, and never continued", stay.last.disposition == "still_a_patient"
        yield "back on a date of discharge", later.first.start <= stay.end
        yield "back and gone again on that date", later.end == later.not_before


def labelling_situations(labeller, patient, indexes):
    for index in labeller.episodes(patient, "emergency", "inpatient"):
        if index.first.id not in indexes:
            continue
        end, is_visit = index.end, index.first.kind == "emergency"
        yield "derived to have gone home", index.last.is_derived
        yield "72 hours end with the extract", is_visit and end + 72 * HOUR == AS_OF
        yield "30 days end with the extract", not is_visit and midnight(end, 31) == AS_OF
        yield "30 days end a day too late", not is_visit and midnight(end, 30) == AS_OF
        yield (
            "on the 18th birthday",
            labeller.day(index.first.start)
            == patient.born.replace(year=patient.born.year + 18, day=min(patient.born.day, 28)),
        )
        yield "death within 30 days", not is_visit and patient.died and patient.died < midnight(end, 31)
        for later in labeller.episodes(patient, index.first.kind):
            start = later.first.start
            shift = start.astimezone(ZONE).utcoffset() - end.astimezone(ZONE).utcoffset()
            is_near_72_hours = is_visit and abs(start - end - 72 * HOUR) <= HOUR
            yield "back at 72 hours", is_visit and start - end == 72 * HOUR
            yield "back a minute late", is_visit and start - end == 72 * HOUR + MINUTE
            yield "clocks went forward", is_near_72_hours and shift == HOUR
            yield "clocks went back", is_near_72_hours and shift == -HOUR
            yield "back as day 30 ends", not is_visit and start == midnight(end, 31) - MINUTE
            yield "back as day 31 begins", not is_visit and start == midnight(end, 31)
            yield "a planned return", later.first.planned and end < start <= end + 72 * HOUR
            yield "an open return", later.is_open and end < start <= end + 72 * HOUR


def extract_situations(labeller, patient):
    for each in patient.encounters:
        yield (
            "a timed start and a dated end",
            each.end and each.start != midnight(each.start) < midnight(each.end) == each.end,
        )
        yield "starts after as_of", each.start > AS_OF
        yield "ends after as_of", each.end and each.start < AS_OF < each.end
        yield "ends at as_of", each.end == AS_OF
        yield (
            "dies on the day of leaving",
            patient.died and each.end and midnight(patient.died) == midnight(each.end),
        )
        yield "in the repeated hour", "-04:00" in histories.written(each.start)


def test_the_histories_reach_every_awkward_situation():
    scenario = SCENARIOS["as_of"]
    labeller = labeller_of(scenario)
    indexes = {id for study in ("ed_revisit_72h", "heart_failure_30d") for id, _ in labeller.rows(study)}
    reached = Counter()
    for whole, seen in zip(patients_of(scenario.extract), labeller.patients, strict=True):
        for situation, holds in [
            *merging_situations(labeller, seen),
            *labelling_situations(labeller, seen, indexes),
            *extract_situations(labeller, whole),
        ]:
            reached[situation] += bool(holds)
    assert {situation: count for situation, count in reached.items() if count < 2} == {}


def test_each_scenario_changes_some_label():
    base = SCENARIOS["as_of"]
    others = [replace(base, has_as_of=False), replace(base, has_as_of=False, shifted=True)]
    labellers = [labeller_of(base), labeller_of(base, transfers_merge=False), *map(labeller_of, others)]
    assert len({frozenset(labeller.rows("heart_failure_30d").items()) for labeller in labellers}) == 4

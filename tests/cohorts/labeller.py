"""The seven studies in slow, plain Python, written from the rules and sharing nothing with the SQL.

Times are aware and in UTC, so that Python subtracts and compares them as elapsed time.
"""

import re
from dataclasses import dataclass, field, replace
from datetime import UTC, date, datetime, time, timedelta
from typing import NamedTuple
from zoneinfo import ZoneInfo

import numpy as np

WINDOWS = (7, 14, 21, 30, 60, 90, 180, 365)
WENT_HOME = ("home", "home_health", "facility")
HEART_FAILURE = {
    "icd9": r"428|402\d1|404\d[13]",
    "icd10": r"I50|I110|I130|I132",
    "snomed": r"(88805009|84114007)$",
}
HIP_FRACTURE = {"icd9": r"820", "icd10": r"S72[012](.{0,2}|..[ABC])$", "snomed": r"359817006$"}
ABDOMINAL_PAIN = {"icd9": r"7890", "icd10": r"R10", "snomed": r"21522001$"}
INJURY = {"icd9": r"8\d\d|9[0-5]\d", "icd10": r"S\d\d|T[012]\d|T3[0-4]|T79"}


@dataclass(frozen=True)
class Encounter:
    id: str
    kind: str
    start: datetime
    end: datetime | None
    disposition: str | None = None
    planned: bool | None = None
    acuity: int | None = None
    complaint: str | None = None
    triaged_at: datetime | None = None
    diagnoses: tuple[tuple[str, str], ...] = ()


@dataclass
class Patient:
    id: str
    born: date
    died: datetime | None = None
    encounters: list[Encounter] = field(default_factory=list)


@dataclass
class Episode:
    members: list[Encounter]

    @property
    def first(self):
        return self.members[0]

    @property
    def last(self):
        """The encounter that ends last; of several, the later in order."""
        return max(reversed(self.members), key=lambda member: member.end or member.start)

    @property
    def end(self):
        return self.last.end or self.last.start

    @property
    def is_open(self):
        return any(member.end is None for member in self.members)

    def has(self, patterns):
        return any(
            system in patterns and re.match(patterns[system], code.replace(".", "").upper())
            for member in self.members
            for system, code in member.diagnoses
        )


class Row(NamedTuple):
    predicted_at: datetime
    label: int | None
    outcome_encounter: str | None = None
    outcome_at: datetime | None = None


@dataclass
class Labeller:
    patients: list[Patient]
    zone: ZoneInfo
    as_of: datetime | None = None
    shifted: bool = False
    dates_only: bool = False
    transfers_merge: bool = True

    def __post_init__(self):
        self.patients = [self.as_seen(patient) for patient in self.patients]

    def as_seen(self, patient):
        def is_seen(moment, is_date=self.dates_only):
            """As a date, the midnight that ends the extract stands for the day after it."""
            if moment is None or self.as_of is None:
                return moment is not None
            return moment < self.as_of if is_date else moment <= self.as_of

        return replace(
            patient,
            died=patient.died if is_seen(patient.died, is_date=True) else None,
            encounters=[
                encounter if is_seen(encounter.end) else replace(encounter, end=None, disposition=None)
                for encounter in patient.encounters
                if is_seen(encounter.start)
            ],
        )

    def day(self, moment):
        return moment.astimezone(self.zone).date()

    def days_between(self, earlier, later):
        return (self.day(later) - self.day(earlier)).days

    def episodes(self, patient, *kinds):
        episodes = []
        for kind in kinds:
            running = None
            for encounter in sorted(patient.encounters, key=lambda each: (each.start, each.id)):
                if encounter.kind != kind:
                    continue
                if running and (encounter.start <= running.end or self.is_transfer(running, encounter)):
                    running.members.append(encounter)
                else:
                    episodes.append(running := Episode([encounter]))
        return sorted(episodes, key=lambda episode: (episode.first.start, episode.first.id))

    def is_transfer(self, running, encounter):
        return (
            self.transfers_merge
            and encounter.kind == "inpatient"
            and running.last.disposition == "transferred"
            and self.days_between(running.end, encounter.start) <= 1
        )

    def follow_up_end(self, kind):
        if self.shifted:
            return datetime.max.replace(tzinfo=UTC)
        if self.as_of:
            return self.as_of
        of_kind = [each for patient in self.patients for each in patient.encounters if each.kind == kind]
        latest_start = max(each.start for each in of_kind)
        if any(each.end is None for each in of_kind):
            return latest_start
        lengths = [(each.end - each.start).total_seconds() for each in of_kind]
        return latest_start - timedelta(seconds=np.percentile(lengths, 99))

    def age(self, patient, episode):
        day, born = self.day(episode.first.start), patient.born
        return day.year - born.year - ((day.month, day.day) < (born.month, born.day))

    def left_alive(self, patient, episode):
        barred = ["died", "against_advice"] + ["transferred"] * self.transfers_merge
        is_dead = patient.died and self.day(patient.died) <= self.day(episode.end)
        return not episode.is_open and episode.last.disposition not in barred and not is_dead

    def outcomes(self, patient, index, kinds, death=False):
        """What follows an index, as (time, encounter), earliest first."""
        found = [
            (later.first.start, later.first.id)
            for later in self.episodes(patient, *kinds)
            if later.first.start > index.end and not later.first.planned
        ]
        found += [(patient.died, None)] if death and patient.died else []
        return sorted(found, key=lambda outcome: outcome[0])

    def row_for_days(self, index, outcomes, days, follow_up_end):
        closes = datetime.combine(self.day(index.end) + timedelta(days + 1), time(), self.zone)
        inside = [(at, encounter) for at, encounter in outcomes if self.days_between(index.end, at) <= days]
        return self.row(index, inside, closes <= follow_up_end)

    def row_for_72_hours(self, index, outcomes, follow_up_end):
        if self.dates_only:
            return self.row_for_days(index, outcomes, 3, follow_up_end)
        closes = index.end + timedelta(hours=72)
        return self.row(
            index, [outcome for outcome in outcomes if outcome[0] <= closes], closes <= follow_up_end
        )

    @staticmethod
    def row(index, inside, is_known):
        """An event that has already happened is named even while the label is unknown."""
        at, encounter = inside[0] if inside else (None, None)
        return Row(index.end, int(bool(inside)) if is_known else None, encounter, at)

    def revisits(self, qualifies):
        follow_up_end = self.follow_up_end("emergency")
        for patient in self.patients:
            stays = [each for each in patient.encounters if each.kind in ("inpatient", "observation")]
            for visit in self.episodes(patient, "emergency"):
                if visit.is_open or visit.first.planned or visit.last.disposition not in WENT_HOME:
                    continue
                if any(visit.first.start <= stay.start <= visit.end for stay in stays):
                    continue
                if qualifies(self.age(patient, visit), visit):
                    outcomes = self.outcomes(patient, visit, ["emergency", "observation", "inpatient"])
                    yield (visit.first.id, None), self.row_for_72_hours(visit, outcomes, follow_up_end)

    def ed_revisit_72h(self):
        return self.revisits(lambda age, visit: True)

    def pediatric_revisit_72h(self):
        return self.revisits(lambda age, visit: age < 18)

    def abdominal_revisit_72h(self):
        def qualifies(age, visit):
            complains = re.search(r"(abdominal|abd\.?) pain", visit.first.complaint or "", re.IGNORECASE)
            return age >= 18 and (complains or visit.has(ABDOMINAL_PAIN)) and not visit.has(INJURY)

        return self.revisits(qualifies)

    def heart_failure_30d(self):
        follow_up_end = self.follow_up_end("inpatient")
        for patient in self.patients:
            for stay in self.episodes(patient, "inpatient"):
                if (
                    stay.has(HEART_FAILURE)
                    and self.age(patient, stay) >= 18
                    and self.left_alive(patient, stay)
                ):
                    outcomes = self.outcomes(patient, stay, ["inpatient"])
                    yield (stay.first.id, None), self.row_for_days(stay, outcomes, 30, follow_up_end)

    def first_stays(self, codes):
        follow_up_end = self.follow_up_end("inpatient")
        for patient in self.patients:
            stay = next((each for each in self.episodes(patient, "inpatient") if each.has(codes)), None)
            if stay and self.age(patient, stay) >= 65 and self.left_alive(patient, stay):
                outcomes = self.outcomes(patient, stay, ["inpatient", "emergency"], death=True)
                for days in WINDOWS:
                    yield (stay.first.id, days), self.row_for_days(stay, outcomes, days, follow_up_end)

    def heart_failure_windows(self):
        return self.first_stays(HEART_FAILURE)

    def hip_fracture_windows(self):
        return self.first_stays(HIP_FRACTURE)

    def triage_admission(self):
        for patient in self.patients:
            for visit in self.episodes(patient, "emergency"):
                disposition = visit.last.disposition
                if not visit.is_open and visit.first.acuity == 3 and disposition in (*WENT_HOME, "admitted"):
                    triaged_at = visit.first.triaged_at or visit.first.start + timedelta(minutes=30)
                    admitted_at = visit.end if disposition == "admitted" else None
                    row = Row(min(triaged_at, visit.end), int(bool(admitted_at)), None, admitted_at)
                    yield (visit.first.id, None), row

    def rows(self, study):
        """A study's rows by (encounter, window). The window is None in a study that has only one."""
        return dict(getattr(self, study)())

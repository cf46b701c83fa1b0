"""The seven studies in slow, plain Python, written from the rules and sharing nothing with the SQL.

Times are aware and in UTC, so that Python subtracts and compares them as elapsed time.
"""

import re
from collections import Counter
from dataclasses import dataclass, field, replace
from datetime import UTC, date, datetime, time, timedelta
from math import ceil
from typing import NamedTuple
from zoneinfo import ZoneInfo

import numpy as np

INSTANT = timedelta(microseconds=1)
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
STAYS = ("inpatient", "observation", "post_acute")
ACUTE_KINDS = ("emergency", "inpatient", "observation")
# The places on CMS's lists of the codes that the histories use.
ALWAYS_PLANNED = {"Z51.11", "V58.11", "0TY00Z0", "55.69"}
POTENTIALLY_PLANNED = {"0SRC0J9", "81.54"}
ACUTE = {"A41.9", "038.9"}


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
    # The first is the principal one, unless the record awaits it.
    diagnoses: tuple[tuple[str, str], ...] = ()
    has_principal: bool = True
    procedures: tuple[tuple[str, str], ...] = ()
    is_derived: bool = False
    is_end_dated: bool | None = None

    @property
    def principal(self):
        is_coded = self.has_principal and self.diagnoses and self.diagnoses[0][0] != "snomed"
        return self.diagnoses[0][1] if is_coded else None


@dataclass
class Patient:
    id: str
    born: date
    died: datetime | None = None
    encounters: list[Encounter] = field(default_factory=list)


@dataclass
class Episode:
    members: list[Encounter]
    last: Encounter
    # A return can't end before, or with, the stay that it follows.
    not_before: datetime | None = None

    @property
    def first(self):
        return self.members[0]

    @property
    def end(self):
        end = max(member.end or member.start for member in self.members)
        return max(end, self.not_before or end)

    @property
    def is_open(self):
        return any(each.end is None for each in self.members) or self.last.disposition == "still_a_patient"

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
    transfers_merge: bool = True

    def __post_init__(self):
        self.patients = [self.as_seen(patient) for patient in self.patients]
        self.patients = [
            replace(patient, encounters=[self.with_disposition(patient, each) for each in patient.encounters])
            for patient in self.patients
        ]
        self.encounters = [each for patient in self.patients for each in patient.encounters]
        self.stays = [each for each in self.encounters if each.kind == "inpatient"]
        self.plans_by_codes = all(stay.planned is None for stay in self.stays)

    def as_seen(self, patient):
        def is_seen(moment, is_date=False):
            """As a date, the midnight that ends the extract stands for the day after it."""
            if moment is None or self.as_of is None:
                return moment is not None
            return moment < self.as_of if is_date or self.is_date(moment) else moment <= self.as_of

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

    def midnight(self, day):
        return datetime.combine(day, time(), self.zone).astimezone(UTC)

    def is_date(self, moment):
        return moment == self.midnight(self.day(moment))

    def has_dated_end(self, record):
        if record.is_end_dated is not None:
            return record.is_end_dated
        return record.end is not None and (self.is_date(record.end) or record.end == record.start)

    def latest_end(self, record):
        if not self.has_dated_end(record):
            return record.end
        return self.midnight(self.day(record.end) + timedelta(1)) - INSTANT

    def starts_with(self, visit, stay, hours):
        if self.is_date(stay.start):
            return self.day(visit.start) <= self.day(stay.start) <= self.day(visit.end)
        return visit.start <= stay.start <= self.latest_end(visit) + timedelta(hours=hours)

    def with_disposition(self, patient, visit):
        if visit.kind != "emergency" or visit.disposition or not visit.end:
            return visit
        stays = [each for each in patient.encounters if each.kind in ("inpatient", "observation")]
        died_in_visit = patient.died and patient.died <= self.latest_end(visit)
        if not died_in_visit and any(self.starts_with(visit, stay, hours=6) for stay in stays):
            disposition = "admitted"
        else:
            disposition = (
                "died" if patient.died and self.days_between(visit.end, patient.died) <= 0 else "home"
            )
        return replace(visit, disposition=disposition, is_derived=True)

    def whole(self, episode):
        """An episode as one record, whose end is a date if that of its last record is."""
        end = None if episode.is_open else episode.end
        return replace(
            episode.last, start=episode.first.start, end=end, is_end_dated=self.has_dated_end(episode.last)
        )

    def came_back(self, earlier, later):
        """Whether `later` is a return on the day that `earlier` went home, where times can't tell."""
        if earlier.disposition not in ("home", "home_health") or earlier.is_derived:
            return False
        if self.day(later.start) != self.day(earlier.end):
            return False
        if later.start <= earlier.end and not self.is_date(later.start):
            return False
        if later.end is None:
            return True
        dates = [(self.day(each.start), self.day(each.end)) for each in (earlier, later)]
        return dates[0] != dates[1] and self.latest_end(later) >= earlier.end

    def is_back_that_day(self, index, later):
        return self.came_back(self.whole(index), self.whole(later))

    def began_during(self, visit, stay):
        is_return = stay.start == visit.end and self.came_back(self.whole(visit), stay)
        return self.starts_with(self.whole(visit), stay, hours=0) and not is_return

    def continues(self, record, later):
        if record.end is None:
            return later.start <= record.start
        days = self.days_between(record.end, later.start)
        is_transfer = self.transfers_merge and (record.kind, record.disposition) == (
            "inpatient",
            "transferred",
        )
        if is_transfer or record.disposition == "still_a_patient":
            return days <= 1
        if record.kind not in STAYS:
            return later.start <= record.end
        return later.start <= self.latest_end(record) and not self.came_back(record, later)

    def has_one_date(self, record):
        return record.kind in STAYS and self.is_date(record.start) and record.end == record.start

    def last_of(self, records):
        """The record that ends last; of several, the later in order, unless that is an interim bill."""

        def ending(record):
            end = self.latest_end(record) if self.has_one_date(record) else record.end or record.start
            return end, record.disposition != "still_a_patient"

        return max(reversed(records), key=ending)

    def episodes(self, patient, *kinds):
        episodes = []
        for kind in kinds:
            records = [each for each in patient.encounters if each.kind == kind]
            records.sort(key=lambda each: (each.start, not self.has_one_date(each), each.id))
            for position, record in enumerate(records):
                earlier = records[:position]
                if earlier and self.continues(self.last_of(earlier), record):
                    episodes[-1].members.append(record)
                    episodes[-1].last = self.last_of(episodes[-1].members)
                else:
                    ends = [each.end + INSTANT for each in earlier if each.end]
                    episodes.append(Episode([record], record, max(ends, default=None)))
        return sorted(episodes, key=lambda episode: episode.first.start)

    def is_planned(self, episode):
        if not (self.plans_by_codes and episode.first.kind == "inpatient"):
            return episode.first.planned
        records = []
        for record in episode.members:
            records.append(record)
            if record.disposition == "transferred":
                break
        principal = next((each.principal for each in records if each.principal), None)
        done = {code for each in records for _, code in each.procedures}
        if principal is None:
            return False
        return bool(
            ALWAYS_PLANNED & {principal, *done} or (POTENTIALLY_PLANNED & done and principal not in ACUTE)
        )

    def extract_end(self):
        if self.as_of:
            return self.as_of
        starts = sorted(
            each.start for each in self.encounters if each.kind in ACUTE_KINDS and not each.planned
        )
        days, total = [self.day(start) for start in starts], len(starts)
        rate = total / 2 / ((days[ceil(total * 0.75) - 1] - days[ceil(total * 0.25) - 1]).days + 1)
        last_busy, arrivals = days[-1 - max(3, total // 20)], Counter(days)
        for day in sorted(day for day in arrivals if day > last_busy):
            since = sum(count for other, count in arrivals.items() if last_busy < other <= day)
            if since >= rate / 4 * (day - last_busy).days:
                last_busy = day
        return max(start for start in starts if (self.day(start) - last_busy).days <= 1)

    def coded_until(self, end):
        """The first start of the day from which the stays fall furthest short of their usual coding."""
        stays = [each for each in self.stays if each.start <= end and each.disposition != "still_a_patient"]
        usual = np.mean([bool(stay.principal) for stay in stays if stay.end])
        worst, until, later = 0, end, []
        for age in range(181):
            day = self.day(end) - timedelta(age)
            later += [stay for stay in stays if self.day(stay.start) == day]
            uncoded = [stay for stay in later if not stay.principal]
            shortfall = 0.8 * usual * len(later) - (len(later) - len(uncoded))
            if shortfall > worst and any(
                self.days_between(each.end or each.start, end) <= 45 for each in uncoded
            ):
                worst, until = shortfall, min(stay.start for stay in later)
        return until

    def follow_up_end(self, kind):
        if self.shifted:
            return datetime.max.replace(tzinfo=UTC)
        end = shortened = self.extract_end()
        of_kind = [each for each in self.encounters if each.kind == kind and each.start <= end]
        if not self.as_of and all(each.end for each in of_kind):
            lengths = [(each.end - each.start).total_seconds() for each in of_kind]
            shortened -= timedelta(seconds=np.percentile(lengths, 99))
        return min(shortened, self.coded_until(end)) if self.plans_by_codes else shortened

    def age(self, patient, episode):
        day, born = self.day(episode.first.start), patient.born
        return day.year - born.year - ((day.month, day.day) < (born.month, born.day))

    def left_alive(self, patient, episode, against_advice=False):
        barred = ["died"] + ["against_advice"] * (not against_advice) + ["transferred"] * self.transfers_merge
        is_dead = patient.died and self.day(patient.died) <= self.day(episode.end)
        return not episode.is_open and episode.last.disposition not in barred and not is_dead

    def outcomes(self, patient, index, kinds, death=False):
        """What follows an index, as (time, encounter), earliest first."""
        found = [
            (later.first.start, later.first.id)
            for later in self.episodes(patient, *kinds)
            if (later.first.start > index.end or self.is_back_that_day(index, later))
            and not self.is_planned(later)
        ]
        found = [(max(at, index.end), id) for at, id in sorted(found)]
        fatal_ends = [each.end for each in patient.encounters if each.disposition == "died"]
        died = patient.died or min((end for end in fatal_ends if end > index.end), default=None)
        found += [(died, None)] if death and died else []
        return sorted(found, key=lambda outcome: outcome[0])

    def row_for_days(self, index, outcomes, days, follow_up_end):
        closes = datetime.combine(self.day(index.end) + timedelta(days + 1), time(), self.zone)
        inside = [(at, encounter) for at, encounter in outcomes if self.days_between(index.end, at) <= days]
        return self.row(index, inside, closes <= follow_up_end)

    def row_for_72_hours(self, index, outcomes, follow_up_end):
        if self.has_dated_end(index.last):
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
                if any(self.began_during(visit, stay) for stay in stays):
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

    def readmission_30d(self):
        follow_up_end = self.follow_up_end("inpatient")
        for patient in self.patients:
            for stay in self.episodes(patient, "inpatient"):
                if self.age(patient, stay) >= 18 and self.left_alive(patient, stay, against_advice=True):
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
                    predicted_at = min(max(triaged_at, visit.first.start), self.latest_end(self.whole(visit)))
                    admitted_at = max(visit.end, predicted_at) if disposition == "admitted" else None
                    row = Row(predicted_at, int(bool(admitted_at)), None, admitted_at)
                    yield (visit.first.id, None), row

    def rows(self, study):
        """A study's rows by (encounter, window). The window is None in a study that has only one."""
        return dict(getattr(self, study)())

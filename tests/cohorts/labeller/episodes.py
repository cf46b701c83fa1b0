"""The extract as it is seen, and its episodes."""

from dataclasses import dataclass, replace
from datetime import UTC, datetime, time, timedelta
from zoneinfo import ZoneInfo

from tests.cohorts.labeller.records import Episode, Patient

INSTANT = timedelta(microseconds=1)
STAYS = ("inpatient", "observation", "post_acute")


@dataclass
class Episodes:
    patients: list[Patient]
    zone: ZoneInfo
    as_of: datetime | None = None
    shifted: bool = False
    transfers_merge: bool = True
    asks_for_codes: bool = False

    def __post_init__(self):
        self.patients = [self.as_seen(patient) for patient in self.patients]
        self.patients = [
            replace(patient, encounters=[self.with_disposition(patient, each) for each in patient.encounters])
            for patient in self.patients
        ]
        self.encounters = [each for patient in self.patients for each in patient.encounters]
        self.stays = [each for each in self.encounters if each.kind == "inpatient"]
        self.plans_by_codes = self.asks_for_codes or not any(stay.planned for stay in self.stays)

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

    def age(self, patient, episode):
        day, born = self.day(episode.first.start), patient.born
        return day.year - born.year - ((day.month, day.day) < (born.month, born.day))

    def left_alive(self, patient, episode, against_advice=False):
        barred = ["died"] + ["against_advice"] * (not against_advice) + ["transferred"] * self.transfers_merge
        is_dead = patient.died and self.day(patient.died) <= self.day(episode.end)
        return not episode.is_open and episode.last.disposition not in barred and not is_dead

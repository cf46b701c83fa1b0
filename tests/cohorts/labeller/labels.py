"""Which returns were planned, when follow-up ends, and the label of a window."""

from collections import Counter
from datetime import UTC, datetime, time, timedelta
from math import ceil

import numpy as np

from tests.cohorts.labeller.episodes import Episodes
from tests.cohorts.labeller.records import Row

ACUTE_KINDS = ("emergency", "inpatient", "observation")
# The places on CMS's lists of the codes that the histories use.
ALWAYS_PLANNED = {"Z51.11", "V58.11", "V57.89", "O80", "0TY00Z0", "55.69"}
POTENTIALLY_PLANNED = {"0SRC0J9", "81.54", "02HA0QZ", "37.66"}
ACUTE = {"A41.9", "038.9", "I21.4", "410.71", "I22.0", "I50.23", "428.0", "J18.9", "507.0", "J12.82"}
ACUTE |= {"J44.1", "491.21", "J96.01", "518.81"}


class Labels(Episodes):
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

    def returns(self, patient, index, kinds):
        episodes = self.episodes(patient, *kinds)
        return [
            each for each in episodes if each.first.start > index.end or self.is_back_that_day(index, each)
        ]

    def first_return(self, patient, index, kinds):
        """As `outcomes`, but a planned return hides all after it. An unplanned one wins a tie."""
        found = [
            (each.first.start, bool(self.is_planned(each)), each.first.id)
            for each in self.returns(patient, index, kinds)
        ]
        return [(max(at, index.end), id) for at, is_planned, id in sorted(found)[:1] if not is_planned]

    def outcomes(self, patient, index, kinds, death=False):
        """What follows an index, as (time, encounter), earliest first."""
        found = [
            (later.first.start, later.first.id)
            for later in self.returns(patient, index, kinds)
            if not self.is_planned(later)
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

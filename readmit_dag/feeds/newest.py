"""What a table's newest days are compared with: its older days tonight, and its newest on earlier nights."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from functools import cached_property

import numpy as np

from readmit_dag.feeds.chance import WINDOWS
from readmit_dag.feeds.profile import DEATHS, RECENT_DAYS, Profile, Series, TableProfile

_FEWEST_USUAL_DAYS = 7
# Rows are still being filled in at lower ages.
_SETTLED_AGE = 14
# People enter these in office hours, unless a week of nights shows otherwise.
_ENTERED_LATER = ("diagnoses", "procedures", DEATHS)
# A feed that lags may lag by this much more: over a holiday, and over a weekend that has not been seen yet.
_HOLIDAY_DELAY, _UNSEEN_WEEKEND_DELAY = 2, 3


@dataclass(frozen=True)
class Reference:
    """The earlier nights to compare a window with, by position, and the days of delay to allow for."""

    nights: np.ndarray
    delay: int


@dataclass(frozen=True)
class Newest:
    name: str
    tonight: Profile
    # Oldest first, and one for each day.
    earlier: Sequence[Profile]
    # By subject, the day on which a change was accepted. Only later days count.
    accepted: Mapping[str, date]

    @property
    def table(self) -> TableProfile:
        return self.tonight.tables[self.name]

    def now(self, series: Series) -> np.ndarray:
        """By age."""
        return np.array(self.table.counts(series), dtype=float)

    def then(self, series: Series) -> np.ndarray:
        """By earlier night and age."""
        counts = [night.tables[self.name].counts(series) for night in self.earlier]
        return np.array(counts, dtype=float).reshape(-1, RECENT_DAYS)

    @cached_property
    def nights_ago(self) -> np.ndarray:
        return np.array(
            [(self.tonight.day_at(0) - night.day_at(0)).days for night in self.earlier], dtype=int
        )

    def windows(self, subject: str) -> dict[int, slice]:
        """By a window's length, the ages that tell what is usual. A window with too few is left out."""
        dated = self.table if self.table.by_day else self.tonight.tables["encounters"]
        start = max(dated.first_day, self.accepted.get(subject, date.min))
        end = min(RECENT_DAYS, (self.tonight.day_at(0) - start).days)
        # The days since the last night that passed may all be bad.
        unseen = int(self.nights_ago[-1]) if self.earlier else 0
        settled = _SETTLED_AGE if end >= 3 * _SETTLED_AGE else 0
        ages = {days: slice(max(days, unseen, settled), end) for days in WINDOWS}
        return {days: usual for days, usual in ages.items() if end - usual.start >= _FEWEST_USUAL_DAYS}

    def before(self, days: int) -> np.ndarray:
        """The nights from before a window began, or else the first night."""
        nights = np.flatnonzero(self.nights_ago >= days)
        return nights if len(nights) else np.arange(len(self.earlier))[:1]

    def reference(self, days: int, first_counts: np.ndarray, settled_counts: np.ndarray) -> Reference:
        """Given each night's count at age 0, and what that would come to in the end.

        A feed that is there at once can be compared with any night. How far behind a lagging one is depends
        on the weekday.
        """
        nights = self.before(days)
        weekdays = self.nights_ago[nights] % 7
        first, settled = (np.bincount(weekdays, each[nights], 7) for each in (first_counts, settled_counts))
        has_late_weekday = ((settled >= 5) & (first < settled / 4)).any()
        is_unproved = self.name in _ENTERED_LATER and len(set(weekdays)) < 7
        lags = first.sum() < settled.sum() / 2 - np.sqrt(settled.sum()) / 2
        if not (lags or has_late_weekday or is_unproved):
            return Reference(nights, 0)
        if (weekdays == 0).any():
            return Reference(nights[weekdays == 0], _HOLIDAY_DELAY)
        return Reference(nights, _UNSEEN_WEEKEND_DELAY)


def weekday_means(counts: np.ndarray, usual: slice) -> np.ndarray:
    """By age modulo 7. They are drawn to their mean as far as chance explains their differences."""
    weekdays, mean = np.arange(RECENT_DAYS)[usual] % 7, counts[usual].mean()
    means = np.bincount(weekdays, counts[usual], 7) / np.bincount(weekdays, minlength=7)
    by_chance, spread = mean * 7 / len(weekdays), means.var(ddof=1)
    return mean + (means - mean) * (1 - by_chance / spread if spread > by_chance else 0)


def newest_of(
    name: str, tonight: Profile, earlier: Sequence[Profile], accepted: Mapping[str, date]
) -> Newest:
    comparable = {
        night.day_at(0): night
        for night in earlier
        if name in night.tables
        and night.has_days_like(tonight)
        and night.is_live == tonight.is_live
        and 0 <= (tonight.day_at(0) - night.day_at(0)).days < RECENT_DAYS
    }
    return Newest(name, tonight, [comparable[day] for day in sorted(comparable)], accepted)

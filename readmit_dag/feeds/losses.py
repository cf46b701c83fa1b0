"""What the last release had and tonight's extract lacks: its newest days, past rows, or a column's values."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from datetime import date, timedelta
from functools import cached_property

import numpy as np

from readmit_dag.feeds import chance
from readmit_dag.feeds.findings import Finding, rows_named
from readmit_dag.feeds.profile import DEATHS, RECENT_DAYS, Profile, Series, TableProfile

# Fewer rows than this may have been corrected by hand.
_FEWEST_LOST = 3
_SHARE_OF_A_COLUMN = 0.1
# A window may roll by whole months. Long stays that it drops have rows on the days after its edge.
_LONGEST_ROLL, _LONG_STAY = timedelta(31), timedelta(14)
# Visits of the last week are still being cancelled and corrected.
_UNSETTLED_DAYS = 7
# The share that may vanish by chance, and the share that stops a run: of some days, and of the whole table.
_OF_DAYS, _OF_TABLE = (0.03, 0.1), (0.005, 0.02)
_SPANS = (1, 3, 7, 28, RECENT_DAYS)
# Patients and encounters differ in their number of rows, so deleting a share of them may take this much more.
_UNEVENNESS = 3


def emptied(table: str, column: str, filled_before: int, filled: int) -> Finding | None:
    if filled or filled_before < _FEWEST_LOST:
        return None
    text = f"In {table}, {column} is empty, and was filled in the last release."
    return Finding(check="blank", subject=f"{table}.{column}", text=text)


@dataclass(frozen=True)
class Losses:
    tonight: Profile
    last: Profile

    def _tables(self, name: str) -> tuple[TableProfile, TableProfile]:
        return self.last.tables[name], self.tonight.tables[name]

    @property
    def _names(self) -> list[str]:
        """A table that only one night read has no loss."""
        return [name for name in self.tonight.tables if name in self.last.tables]

    @cached_property
    def _days(self) -> list[date]:
        """The last release's, without those that hold only bookings."""
        if not self.tonight.has_days_like(self.last):
            return []
        end = self.last.day_at(0)
        start = min([end, *(table.first_day for table in self.last.tables.values() if table.by_day)])
        return [start + timedelta(number) for number in range((end - start).days + 1)]

    def _daily(self, by_day: Mapping[date, int]) -> np.ndarray:
        return np.array([by_day.get(day, 0) for day in self._days], dtype=float)

    def _newly_deleted(self, name: str) -> int:
        """Those without a day."""
        then, now = self._tables(name)
        return max(0, now.deleted_undated - then.deleted_undated)

    def older_extract(self) -> list[Finding]:
        """Moving `as_of` back also moves the latest arrival, but takes no row away."""
        now_at, then_at = self.tonight.latest_at, self.last.latest_at
        if not (now_at and then_at and now_at < then_at and self._days):
            return []
        then, now = self._tables("encounters")
        lost = sum(
            rows - now.by_day.get(day, 0) - now.deleted_by_day.get(day, 0)
            for day, rows in then.by_day.items()
            if now_at.date() <= day <= then_at.date()
        )
        if lost - self._newly_deleted("encounters") < _FEWEST_LOST:
            return []
        ends = (
            f"Its encounters end on {now_at.date()}, and the last release had more, up to {then_at.date()}."
        )
        return [Finding(check="older", subject="extract", text=ends)]

    def _rows_gone(self, name: str) -> float:
        """For any reason. Patients have no days, and go in step with their encounters."""
        then, now = self._tables(name)
        gone: float = max(0, then.rows - now.rows)
        if name == "patients":
            return max(
                gone, then.rows * self._rows_gone("encounters") / max(1, self.last.tables["encounters"].rows)
            )
        if self._days:
            gone = max(gone, sum(max(0, rows - now.by_day.get(day, 0)) for day, rows in then.by_day.items()))
        return gone

    def blank_columns(self) -> Iterator[Finding]:
        """Values don't vanish by chance, so only the rows that have gone can explain it."""
        for name in self._names:
            (then, now), gone = self._tables(name), self._rows_gone(name)
            for column in (column for column in now.filled if column in then.filled and now.rows):
                before, filled = then.filled[column], now.filled[column]
                if found := emptied(name, column, before, filled):
                    # A column that is no longer in use rolls out of the window with its rows.
                    yield from [found] if before > gone or name == "patients" else []
                elif before - filled - gone > max(2 * _FEWEST_LOST, _SHARE_OF_A_COLUMN * before):
                    lost = f"{1 - filled / before:.0%}"
                    text = (
                        f"In {name}, {column} has lost {lost} of the values that it had in the last release."
                    )
                    yield Finding(check="blank", subject=f"{name}.{column}", text=text)

    def _rolled_until(self, name: str) -> date:
        """The last day whose rows a rolling window may have taken."""
        then, now = self._tables(name)
        start = then.first_day
        if all(now.by_day.get(day, 0) >= rows for day, rows in then.by_day.items() if day <= start):
            return date.min
        advance = max(timedelta(0), self.tonight.day_at(0) - self.last.day_at(0))
        return min(max(start, now.first_day), start + advance + _LONGEST_ROLL) + _LONG_STAY

    @cached_property
    def _encounters(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """By day: the last release's, how many of them have gone, and how many of those were deleted."""
        then, now = self._tables("encounters")
        before = self._daily(then.by_day)
        lost = before - self._daily(now.by_day)
        return before, lost, np.clip(self._daily(now.deleted_by_day), 0, np.maximum(lost, 0))

    def _lost_days(
        self, before: np.ndarray, lost: np.ndarray, rolled: date, cluster: float, unevenness: float
    ) -> tuple[date, date] | None:
        """The first and last day of the least likely loss, if it is beyond chance."""
        is_judged = np.array([day > rolled for day in self._days])
        is_settled = np.arange(len(lost)) < len(lost) - _UNSETTLED_DAYS
        before, lost = before * is_judged, lost * is_judged * (is_settled | (lost >= before / 2))
        encounters, _, deleted = self._encounters
        of_patients = (
            _UNEVENNESS * self._newly_deleted("patients") / max(1, self.last.tables["patients"].rows)
        )
        found = []
        for span in {len(lost), *(span for span in _SPANS if span < len(lost))}:
            rows, gone, visits, withdrawn = (
                np.convolve(each, np.ones(span), "valid") for each in (before, lost, encounters, deleted)
            )
            explained = unevenness * (withdrawn + self._newly_deleted("encounters")) / np.maximum(visits, 1)
            gone -= rows * (explained + of_patients)
            ordinary, least = _OF_TABLE if span == len(lost) else _OF_DAYS
            # Over several days, one patient has more rows.
            size = cluster if span == 1 else 2 * cluster - 1
            for start in np.flatnonzero(gone >= np.maximum(_FEWEST_LOST, least * rows)):
                odds = chance.of_so_large_a_part(gone[start] / size, rows[start] / size, ordinary)
                found.append((float(odds) * len(rows), -gone[start], span, start))
        if not found or min(found)[0] * len(_SPANS) * len(self._names) >= chance.STOP_LEVEL:
            return None
        *_, span, start = min(found)
        losing = start + np.flatnonzero(lost[start : start + span] > 0)
        return self._days[losing[0]], self._days[losing[-1]]

    def _recent(self, profile: Profile, name: str, series: Series) -> np.ndarray:
        """By day, on the days that are recent on both nights."""
        counts = profile.tables[name].counts(series)
        start = max(each.day_at(RECENT_DAYS - 1) for each in (self.tonight, self.last))
        by_day = {profile.day_at(age): count for age, count in enumerate(counts)}
        return self._daily(
            {day: count for day, count in by_day.items() if start <= day <= self.tonight.day_at(0)}
        )

    def _gone_from(self, name: str) -> Iterator[tuple[str, tuple[date, date] | None]]:
        then, now = self._tables(name)
        if then.by_day:
            before = self._daily(then.by_day)
            unevenness = 1 if name == "encounters" else _UNEVENNESS
            lost = before - self._daily(now.by_day)
            yield name, self._lost_days(before, lost, self._rolled_until(name), then.cluster_size, unevenness)
        parts = [each for each in then.series if not each.column and bool(each.kind) != bool(each.site)]
        for series in {"encounters": parts, DEATHS: [Series()]}.get(name, []):
            before = self._recent(self.last, name, series)
            lost = before - self._recent(self.tonight, name, series)
            if name == "encounters":
                # An encounter that has moved to another kind or site has not gone.
                _, of_all, deleted = self._encounters
                lost = np.minimum(lost, np.maximum(of_all - deleted, 0))
            days = self._lost_days(before, lost, self._rolled_until("encounters"), 1, _UNEVENNESS)
            yield rows_named(name, series.kind, series.site), days

    def gone_rows(self, tolerated: float) -> Iterator[Finding]:
        """`tolerated` is the share by which the project has said that a table may shrink."""
        for name in self._names:
            then, now = self._tables(name)
            if tolerated and now.rows >= (1 - tolerated) * then.rows:
                continue
            if self._days:
                rows, days = next((found for found in self._gone_from(name) if found[1]), ("", None))
                if days:
                    when = f"on {days[0]}" if days[0] == days[1] else f"from {days[0]} to {days[1]}"
                    text = f"The last release had {rows} {when} that are now missing."
                    yield Finding(check="gone", subject=name, text=text)
            elif name != "patients" and then.rows - now.rows > max(10, _OF_TABLE[1] * then.rows):
                text = f"The last release had {then.rows:,} rows of {name}, and there are now {now.rows:,}."
                yield Finding(check="gone", subject=name, text=text)

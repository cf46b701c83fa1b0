"""A column that is blank in the newest rows, or whose values there are unlike those before."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from readmit_dag.feeds import chance
from readmit_dag.feeds.findings import Finding, Symptom, rows_named
from readmit_dag.feeds.newest import Newest, Reference
from readmit_dag.feeds.profile import Series

# A column is blank when it has under this share of the values that are expected.
_BLANK_SHARE = 1 / 3
# A table that mixes feeds can lose a column with one of them, unless most of its rows have it.
_MOSTLY_FILLED = 0.8
# A share is unlike another when they differ by both of these. Cohen calls an h of 0.8 large.
_LEAST_DIFFERENCE, _LEAST_EFFECT = 0.25, 0.8
# These decide who is on the list, and so have more of the level than other columns.
_WEIGHTS = {"ended_at": 5, "disposition": 5}


@dataclass(frozen=True)
class _Share:
    """A series among the rows that could have it. Each kind of row is held to its own usual share."""

    series: Series
    parts: list[Series]
    wholes: list[Series]


@dataclass(frozen=True)
class _Change:
    share: _Share
    days: int
    seen: float
    expected: float
    settled: float
    # Its chance, over the window's share of the level.
    chance: float

    @property
    def is_blank(self) -> bool:
        return _is_blank(self.share.series, self.seen, self.expected)


def _is_blank(series: Series, seen: float, expected: float) -> bool:
    return not series.value and seen < _BLANK_SHARE * expected


def _differs(series: Series, seen: float, expected: float) -> bool:
    """A column that has come to be filled does no harm."""
    effect = 2 * abs(np.arcsin(np.sqrt(seen)) - np.arcsin(np.sqrt(min(1, expected))))
    is_large = abs(seen - expected) >= _LEAST_DIFFERENCE and effect >= _LEAST_EFFECT
    return _is_blank(series, seen, expected) or (is_large and bool(series.value or seen < expected))


def _whole_of(series: Series) -> Series:
    """A value is counted among the rows that have any, and a disposition among those that have ended."""
    if series.value:
        return series._replace(value="")
    return series._replace(column="ended_at" if series.column == "disposition" else "")


def _shares(newest: Newest) -> Iterator[_Share]:
    """Each column and value in each kind of row, and in all kinds together."""
    together = defaultdict(list)
    for series in newest.table.series:
        if series.column:
            together[series._replace(kind="")].append(series)
            if series.kind and not series.site:
                yield _Share(series, [series], [_whole_of(series)])
    for series, parts in together.items():
        yield _Share(series, parts, list(map(_whole_of, parts)))


def _ratio(parts: np.ndarray, wholes: np.ndarray) -> np.ndarray:
    return np.minimum(1, parts / np.maximum(wholes, 1))


def _changes(newest: Newest, share: _Share, windows: dict[int, slice]) -> Iterator[_Change]:
    wholes = np.array([newest.now(series) for series in share.wholes])
    parts = np.minimum(wholes, [newest.now(series) for series in share.parts])
    for days, usual in windows.items():
        settled = _ratio(parts[:, usual].sum(1), wholes[:, usual].sum(1))
        rows = wholes[:, :days].sum(1) * wholes[:, usual].any(1)
        if not rows.any():
            continue
        seen, if_settled = (parts[:, :days].sum(1) @ (rows > 0)) / rows.sum(), settled @ rows / rows.sum()
        if _differs(share.series, seen, if_settled):
            is_low = seen < if_settled
            tallies = [
                _at_the_same_age(newest, share, kind, days, settled[kind], is_low)
                for kind in np.flatnonzero(rows).tolist()
            ]
            part, whole, expected, compared = np.sum(tallies, axis=0)
            if (
                whole
                and (part < expected) == is_low
                and _differs(share.series, part / whole, expected / whole)
            ):
                daily = parts[:, usual].sum(0), wholes[:, usual].sum(0), settled @ wholes[:, usual]
                # Days near each other are alike, so a long weekend counts as one.
                correlation = chance.correlation_within_days(*daily) / np.ceil(days / 4) + 1 / (compared + 1)
                likely = (expected / whole * compared + 0.5) / (compared + 1)
                odd = (part, whole, likely) if is_low else (whole - part, whole, 1 - likely)
                found = chance.of_so_small_a_part(*odd, correlation) / chance.WINDOWS[days]
                yield _Change(share, days, part / whole, expected / whole, if_settled, found)


def _at_the_same_age(
    newest: Newest, share: _Share, kind: int, days: int, settled: float, is_low: bool
) -> tuple[float, float, float, float]:
    """Of one kind of row: its part, its whole, the part expected, and the earlier rows behind that.

    What is expected is the nearer of the settled share and the share that rows of this age had before.
    """
    parts, wholes = newest.then(share.parts[kind]), newest.then(share.wholes[kind])
    if share.series.value:
        reference = Reference(newest.before(days), 0)
    else:
        reference = newest.reference(days, parts[:, 0], settled * wholes[:, 0])
    young, judged = slice(max(0, days - reference.delay)), slice(reference.delay, days)
    compared = wholes[reference.nights, young].sum()
    if not compared:
        return 0, 0, 0, 0
    before = min(1, parts[reference.nights, young].sum() / compared)
    whole = newest.now(share.wholes[kind])[judged].sum()
    part = min(whole, newest.now(share.parts[kind])[judged].sum())
    return part, whole, whole * (min if is_low else max)(settled, before), compared


def _stops(newest: Newest, change: _Change) -> bool:
    is_of_whole_table = not change.share.series.kind and change.settled >= _MOSTLY_FILLED
    return change.is_blank and (newest.name == "encounters" or is_of_whole_table)


def _finding(newest: Newest, change: _Change) -> Finding:
    name, share, series = newest.name, change.share, change.share.series
    subject, since = f"{name}.{series.column}", newest.tonight.day_at(change.days - 1)
    is_low = change.seen < change.expected
    what = f'"{series.value}"' if series.value else "filled"
    rows = "new patients" if name == "patients" else rows_named(name, series.kind, series.site)
    # The percentages are rounded, so that they give no small count away.
    seen, expected = (f"{round(each, 1):.0%}" for each in (change.seen, change.expected))
    compared = (
        f"{series.column} is {what} in about {seen} of the {rows} since {since}, against {expected} before"
    )
    if _stops(newest, change):
        amount = "nearly all" if change.seen else "all"
        text = f"In {amount} of the {rows} since {since}, {series.column} is blank. It used to be filled."
        return Finding(check="blank", subject=subject, text=text)
    bar = (change.seen + change.expected) / 2
    return Finding(
        check="unlike",
        subject=subject,
        text=f"The extract's new rows look unlike its old ones: {compared}. Risks may be wrong.",
        symptom=Symptom(
            table=name, counted=share.parts, among=share.wholes, days=change.days, bar=bar, is_low=is_low
        ),
    )


def changed_columns(newest: Newest, share_of_level: float) -> list[Finding]:
    """At most one finding for each column."""
    by_column = defaultdict(list)
    for share in _shares(newest) if newest.earlier else ():
        by_column[share.series.column].append(share)
    findings, weights = [], {column: _WEIGHTS.get(column, 1) for column in by_column}
    for column, shares in by_column.items():
        windows, changes = newest.windows(f"{newest.name}.{column}"), []
        breadths = Counter(_breadth(share.series) for share in shares)
        of_column = share_of_level * weights[column] / sum(weights.values())
        for share in shares:
            weight = of_column / len(breadths) / breadths[_breadth(share.series)]
            for change in _changes(newest, share, windows):
                level = chance.STOP_LEVEL if change.is_blank else chance.WARNING_LEVEL
                changes += [change] if change.chance < level * weight else []
        if changes:
            plainest = min(changes, key=lambda each: (not _stops(newest, each), each.chance))
            findings.append(_finding(newest, plainest))
    return findings


def _breadth(series: Series) -> tuple[bool, ...]:
    """Each breadth has an equal part of a column's level, so that many narrow series weaken no broad one."""
    return tuple(map(bool, series))

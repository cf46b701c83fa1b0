"""The newest rows are largely rejected, though they may be few beside the whole table."""

from datetime import timedelta

import numpy as np

from readmit_dag.feeds import chance
from readmit_dag.feeds.findings import FEWEST_REJECTED, Finding, rows_named
from readmit_dag.feeds.newest import Newest, weekday_means
from readmit_dag.feeds.profile import RECENT_DAYS, Series

# Encounters are largely rejected from this share, and other rows from half.
_SHARE_OF_ENCOUNTERS = 0.2
# How many times the usual rate that must also be.
_LEAST_RISE = 3
_ACUTE = ("inpatient", "emergency", "observation")


def _new_undated(newest: Newest, days: int) -> tuple[float, float]:
    """The rows and cases without a day that have been rejected since the window began."""
    if not newest.earlier:
        return 0, 0
    night = newest.before(days)[-1]
    before, now = newest.earlier[night].tables[newest.name], newest.table
    rows = now.rejected.undated_rows - before.rejected.undated_rows
    # Old rows lose their day when a rolling window drops their encounter.
    old = newest.earlier[night].day_at(0) - timedelta(max(chance.WINDOWS))
    orphaned = max(0, sum(then - now.by_day.get(day, 0) for day, then in before.by_day.items() if day < old))
    if rows <= orphaned:
        return 0, 0
    in_window = (1 - orphaned / rows) * days / max(days, newest.nights_ago[night])
    return rows * in_window, max(0, now.rejected.undated_cases - before.rejected.undated_cases) * in_window


def _share_of_usual(counts: np.ndarray, days: int, usual: slice) -> float:
    expected = weekday_means(counts, usual)[np.arange(days) % 7].sum()
    return min(1, counts[:days].sum() / expected) if expected else 1


def _largely_rejected(
    newest: Newest, days: int, usual: slice, undated: float, tolerated: float
) -> str | None:
    """Which rows are, if any."""
    table, name = newest.table, newest.name
    by_kind = {kind: sum(rows[:days]) for kind, rows in table.rejected.rows.items()}
    rejected = undated + sum(by_kind.values())
    by_day = sum(table.by_day.get(newest.tonight.day_at(age), 0) for age in range(days))
    share = rejected / (rejected + (by_day or newest.now(Series())[:days].sum()))
    if share <= tolerated:
        return None
    if name != "encounters":
        # When encounters are missing, their other rows are rejected in the same measure.
        encounters = np.array(newest.tonight.tables["encounters"].counts(Series()))
        return name if 1 - share < _share_of_usual(encounters, days, usual) / 2 else None
    for kind in _ACUTE if share < _SHARE_OF_ENCOUNTERS else ():
        staged = newest.now(Series(kind=kind))
        could_be = undated + by_kind.get(kind, 0) + by_kind.get("", 0)
        if _share_of_usual(staged, days, usual) < 1 / 2 and could_be >= max(
            FEWEST_REJECTED, staged[:days].sum()
        ):
            return rows_named(name, kind)
    return name if share >= _SHARE_OF_ENCOUNTERS else None


def _chance(newest: Newest, days: int, usual: slice, cases: float) -> float:
    table, staged = newest.table, newest.now(Series())
    by_age = np.array(table.rejected.cases, dtype=float)
    rate = (by_age[usual].sum() + 0.5) / ((staged + by_age)[usual].sum() + 1)
    if newest.earlier:
        nights = newest.before(days)
        then = np.array([night.tables[newest.name].rejected.cases for night in newest.earlier])[nights, :days]
        rate = max(rate, then.sum() / max(1, then.sum() + newest.then(Series())[nights, :days].sum()))
        before = newest.earlier[nights[-1]].tables[newest.name]
        rate += before.rejected.undated_rows / max(1, before.rows)
    expected = rate * (staged[:days].sum() + cases)
    if cases < _LEAST_RISE * expected:
        return 1
    dispersion = chance.dispersion(by_age[usual], np.full(RECENT_DAYS, by_age[usual].mean())[usual])
    return chance.of_so_many(cases, expected, dispersion * expected)


def rejected_newest(newest: Newest, share_of_level: float, tolerated: float) -> list[Finding]:
    """`tolerated` is the share that the project lets any table lose.

    On a first night only encounters are judged, since other rows may simply be ahead of theirs.
    """
    if not (newest.earlier or newest.name == "encounters"):
        return []
    found = []
    for days, usual in newest.windows(newest.name).items():
        undated_rows, undated_cases = _new_undated(newest, days)
        cases = int(undated_cases + sum(newest.table.rejected.cases[:days]))
        if cases >= FEWEST_REJECTED and (
            rows := _largely_rejected(newest, days, usual, undated_rows, tolerated)
        ):
            found.append((_chance(newest, days, usual, cases) / chance.WINDOWS[days], -days, rows))
    if not found or min(found)[0] >= chance.STOP_LEVEL * share_of_level:
        return []
    _, days_back, rows = min(found)
    since = newest.tonight.day_at(-days_back - 1)
    text = f"Many of the {rows} since {since} were rejected."
    return [Finding(check="rejected", subject=newest.name, text=text)]

"""A table, site or kind of encounter whose newest days have far fewer rows than usual."""

from dataclasses import dataclass

import numpy as np

from readmit_dag.feeds import chance
from readmit_dag.feeds.findings import Finding, Symptom, rows_named
from readmit_dag.feeds.newest import Newest, weekday_means
from readmit_dag.feeds.profile import DEATHS, RECENT_DAYS, Series

# Quiet is under this share of what is expected, once holidays are allowed for.
_QUIET_SHARE = 0.6
# A holiday has this share of the quietest weekday's rows, or none where clinics close.
_HOLIDAY_SHARE = 1 / 3
_CLINICS = ("outpatient", "post_acute", "contacts", "procedures", "facts")
# How far a season moves the daily rate, as a coefficient of variation.
_SEASON = 0.1


@dataclass(frozen=True)
class _Lull:
    series: Series
    days: int
    count: float
    expected: float
    # Its chance, over the window's share of the level.
    chance: float


def _with_holidays(usual: np.ndarray, weekdays: np.ndarray, closes: bool) -> float:
    """No calendar is known, so a window's busiest days are taken for holidays."""
    keeps_office_hours = weekdays.min() < weekdays.max() / 3
    holiday = 0 if closes or keeps_office_hours else _HOLIDAY_SHARE * weekdays.min()
    holidays = min(len(usual), 2 + len(usual) // 10)
    return float(np.sort(usual)[: len(usual) - holidays].sum() + holidays * holiday)


def _lull(newest: Newest, series: Series, days: int, usual: slice) -> _Lull | None:
    counts, ages = newest.now(series), np.arange(RECENT_DAYS)
    weekdays, count = weekday_means(counts, usual), counts[:days].sum()
    settled = weekdays[ages % 7]
    if count >= _QUIET_SHARE * settled[:days].sum():
        return None
    dispersion = chance.dispersion(counts[usual], settled[usual])
    delay, arrived, evidence = _arrived_by_now(newest, series, days, weekdays, dispersion)
    closes = series.kind in _CLINICS or newest.name in _CLINICS
    expected = arrived * _with_holidays(settled[delay:days], weekdays, closes)
    if count >= _QUIET_SHARE * expected:
        return None
    # What is expected comes from counts too, and is as uncertain as they are.
    uncertainty = _SEASON**2 + dispersion / min(evidence, counts[usual].sum())
    found = chance.of_so_few(count, expected, dispersion * expected + uncertainty * expected**2)
    return _Lull(series, days, count, expected, found / chance.WINDOWS[days])


def _arrived_by_now(
    newest: Newest, series: Series, days: int, weekdays: np.ndarray, dispersion: float
) -> tuple[int, float, float]:
    """The delay to allow, the share of a window's rows that earlier nights had, and how many those were."""
    then, settled = newest.then(series), weekdays[(newest.nights_ago[:, None] + np.arange(RECENT_DAYS)) % 7]
    reference = newest.reference(days, then[:, 0], settled[:, 0])
    young = slice(max(0, days - reference.delay))
    # The windows of nights that follow each other hold the same days.
    once = min(1, (np.ptp(newest.nights_ago[reference.nights]) + days) / days / len(reference.nights))
    seen, due = (once * each[reference.nights, young].sum() for each in (then, settled))
    if not (seen and due):
        return reference.delay, 0, 0
    is_all_there = not reference.delay and seen >= due - np.sqrt(dispersion * due)
    return (0, 1, np.inf) if is_all_there else (reference.delay, min(1, seen / due), seen)


def _finding(newest: Newest, lull: _Lull) -> Finding:
    name, series = newest.name, lull.series
    rows, since = rows_named(name, series.kind, series.site), newest.tonight.day_at(lull.days - 1)
    amount = f"far fewer {rows} than usual" if lull.count else f"no {rows}"
    if name == DEATHS and not lull.count:
        text = f"In patients, death_at has no death since {since}. By now there would usually be many."
        return Finding(check="blank", subject=name, text=text)
    effect = {
        "encounters": "Patients may be missing from the list, or on it though they are back in hospital.",
        DEATHS: "The list may hold patients who have died.",
    }.get(name, "Risks may be wrong without them.")
    return Finding(
        check="quiet",
        subject=name,
        part=series.kind or series.site if name == "encounters" else "",
        text=f"The extract has {amount} since {since}. {effect}",
        level=int(not lull.count),
        symptom=Symptom(table=name, counted=[series], days=lull.days, bar=_QUIET_SHARE * lull.expected),
    )


def quiet_feeds(newest: Newest, share_of_level: float) -> list[Finding]:
    """If the whole table is quiet, its parts go unnamed. Of an event table's, only the quietest is named."""
    watched = [each for each in newest.table.series if not each.column and not (each.kind and each.site)]
    if not (newest.earlier and watched):
        return []
    level = share_of_level * (chance.STOP_LEVEL if newest.name == DEATHS else chance.WARNING_LEVEL)
    windows, lulls = newest.windows(newest.name), []
    for series in watched:
        found = [lull for days, usual in windows.items() if (lull := _lull(newest, series, days, usual))]
        lulls += sorted((lull for lull in found if lull.chance < level / len(watched)), key=_strength)[:1]
    lulls.sort(key=_strength)
    whole = [lull for lull in lulls if lull.series == Series()]
    if whole and (not whole[0].count or all(lull.count for lull in lulls)):
        return [_finding(newest, whole[0])]
    silent = [lull for lull in lulls if not lull.count] or lulls
    return [_finding(newest, lull) for lull in (silent if newest.name == "encounters" else silent[:1])]


def _strength(lull: _Lull) -> tuple[bool, float, int]:
    """Silence first, and then the least likely."""
    return bool(lull.count), lull.chance, -lull.days

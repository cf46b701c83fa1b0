"""Counts the staged tables into a profile. Only their last weeks are read in full."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date, datetime, timedelta
from statistics import median
from typing import Any

from readmit_dag.database import Database, connect, parquet, sql
from readmit_dag.evaluation.disclosure import SMALLEST_COUNT
from readmit_dag.feeds.headers import newest_headers
from readmit_dag.feeds.profile import DEATHS, RECENT_DAYS, Profile, Rejected, Series, TableProfile
from readmit_dag.settings.project import Project
from readmit_dag.sources.extract import Extract
from readmit_dag.staging.checked import CheckedExtract
from readmit_dag.tables import Table

# The column that parts a table into feeds, which can fail one by one.
_KINDS = {"encounters": "kind", "contacts": "kind", "measurements": "measure", "facts": "name"}
_CATEGORIES = {
    "patients": ("sex",),
    "encounters": ("disposition", "planned", "payer", "arrival_mode", "acuity", "provider_type"),
    "diagnoses": ("system", "code", "rank"),
    "procedures": ("system", "category"),
    "medications": ("route",),
}
# These hold bookings and rotas, which lie ahead.
_PLANNED_AHEAD = ("contacts", "census")
# A last day with less than this share of the usual rows was cut short by the export.
_BUSY_SHARE = 0.25
_LONGEST_GAP_DAYS = 3


@dataclass(frozen=True)
class Feed:
    """A table that the database has under its name, with `rejected_<name>` and, if keyed, `read_<name>`."""

    table: Table
    rows: int
    filled: dict[str, int]
    headers: dict[str, list[str]] = field(default_factory=dict)


def profile_extract(extract: CheckedExtract, source: Extract) -> Profile:
    """Of the tables as they were delivered, so that moving `as_of` takes no row away."""
    feeds = []
    with connect(extract.project) as database:
        for name, staged in extract.staged.items():
            database.view(name, staged.rows_query())
            database.view(f"rejected_{name}", f"FROM {parquet(staged.folder / 'rejected.parquet')}")
            parts = parquet(*(staged.folder / "rows").iterdir(), options=", union_by_name = true")
            database.view(f"read_{name}", f"FROM {parts}")
            rows, counted = staged.summary["rows"], staged.summary["_profile"]
            filled = {column: rows - counted[f"{column}_missing"] for column in staged.summary["columns"]}
            headers = newest_headers(extract.project, staged.table, source.parts(staged.table))
            feeds.append(Feed(staged.table, rows, filled, headers))
        latest_at = extract.summary["latest_at"]
        return take_profile(database, extract.project, feeds, latest_at and datetime.fromisoformat(latest_at))


def take_profile(
    database: Database, project: Project, feeds: Sequence[Feed], latest_at: datetime | None
) -> Profile:
    zone = project.settings.timezone
    if latest_at is None:
        tables = {feed.table.name: TableProfile(rows=feed.rows, filled=feed.filled) for feed in feeds}
        return Profile(tables=tables, timezone=zone)
    by_day = {feed.table.name: _rows_by_day(database, feed) for feed in feeds}
    arrivals = _by_day(database.rows(sql("feeds/arrivals")))
    others = [rows for name, rows in by_day.items() if name not in ("encounters", *_PLANNED_AHEAD)]
    last_day = (project.as_of - timedelta(seconds=1)).date() if project.as_of else date.max
    day = min(last_day, newest_day(latest_at.astimezone(project.zone).date(), [arrivals, *others]))
    database.set(day=day, recent_days=RECENT_DAYS, fewest_patients=SMALLEST_COUNT)
    tables = {feed.table.name: _table_profile(database, feed, by_day[feed.table.name]) for feed in feeds}
    deaths = _by_age(database.rows(sql("feeds/deaths")), "patients")
    tables[DEATHS] = TableProfile(rows=sum(deaths), recent=[(Series(), deaths)])
    later = sum(rows for each, rows in arrivals.items() if each > last_day)
    return Profile(
        tables=tables,
        timezone=zone,
        latest_at=latest_at,
        day=day,
        is_live=later <= 2 * _usual(arrivals),
        arrivals_ahead=database.value(sql("feeds/arrivals_ahead")),
    )


def _usual(by_day: Mapping[date, int]) -> float:
    return median([by_day[day] for day in sorted(by_day)[-365:]] or [1])


def newest_day(latest_arrival: date, feeds: Sequence[Mapping[date, int]]) -> date:
    """The last day that any feed has in earnest, so that the days go on when one of them stops."""
    busy: set[date] = set()
    for by_day in feeds:
        least = _BUSY_SHARE * _usual(by_day)
        busy.update(day for day, rows in by_day.items() if day >= latest_arrival and rows >= least)
    newest = latest_arrival - timedelta(1)
    for day in sorted(busy):
        if (day - newest).days <= _LONGEST_GAP_DAYS:
            newest = day
    return newest


def _by_day(counted: list[dict[str, Any]]) -> dict[date, int]:
    return {each["day"]: each["rows"] for each in counted if each["day"]}


def _by_age(counted: list[dict[str, Any]], name: str) -> list[int]:
    totals = Counter[int]()
    for each in counted:
        totals[each["age"]] += each[name]
    return [totals[age] for age in range(RECENT_DAYS)]


def _rows_by_day(database: Database, feed: Feed) -> dict[date, int]:
    """Also makes the views `dated_<name>` and `refused_<name>`."""
    table = feed.table
    lacks_times = feed.filled.get(table.own_time or "", feed.rows) < feed.rows
    database.view(f"dated_{table.name}", sql("feeds/dated", table=table, lacks_times=lacks_times))
    database.table(f"refused_{table.name}", sql("feeds/refused", table=table))
    # A patient's day is that of their first encounter, which a rolling window moves.
    return {} if table.name == "patients" else _by_day(database.rows(sql("feeds/by_day", table=table)))


def _table_profile(database: Database, feed: Feed, by_day: dict[date, int]) -> TableProfile:
    table = feed.table
    always_filled = {column.name for column in table.columns if not column.may_be_empty} - {"value"}
    columns = [name for name, rows in feed.filled.items() if rows and name not in always_filled]
    context = {"table": table, "columns": columns, "kind": _KINDS.get(table.name)}
    database.table(
        "patient_days", sql("feeds/patient_days", categories=_CATEGORIES.get(table.name, ()), **context)
    )
    recent = []
    for found in database.rows(sql("feeds/recent", **context)):
        by_age = dict(zip(found["ages"], found["patients"], strict=True))
        series = Series(found["column"], found["value"], found["kind"], found["site"])
        recent.append((series, [by_age.get(age, 0) for age in range(RECENT_DAYS)]))
    deleted = database.rows(sql("feeds/deleted", table=table)) if table.key else []
    return TableProfile(
        rows=feed.rows,
        filled=feed.filled,
        headers=feed.headers,
        by_day=by_day,
        deleted_by_day=_by_day(deleted),
        deleted_undated=sum(each["rows"] for each in deleted if not each["day"]),
        recent=sorted(recent),
        cluster_size=database.value(sql("feeds/cluster_size")),
        rejected=_rejected(database.rows(sql("feeds/rejected", table=table))),
    )


def _rejected(counted: list[dict[str, Any]]) -> Rejected:
    undated, by_kind = [each for each in counted if each["age"] is None], defaultdict(list)
    for each in counted:
        by_kind[each["kind"]].append(each)
    return Rejected(
        rows={kind: _by_age(by_kind[kind], "rows") for kind in sorted(by_kind)},
        cases=_by_age(counted, "cases"),
        undated_rows=sum(each["rows"] for each in undated),
        undated_cases=sum(each["cases"] for each in undated),
    )

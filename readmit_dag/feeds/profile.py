"""One night's extract in counts. It names no category of fewer than 11 patients."""

from datetime import date, datetime, timedelta
from functools import cached_property
from typing import NamedTuple

from pydantic import BaseModel, ConfigDict

# Four weeks to judge, and nine before them to tell what is usual.
RECENT_DAYS = 91
# A death is a column of `patients`, but it has a day of its own, and so is counted like a table.
DEATHS = "deaths"
_STRAY_SHARE = 0.005


class Counts(BaseModel):
    model_config = ConfigDict(frozen=True)


class Series(NamedTuple):
    """The rows that have a value in a column, and are of a kind and a site. An empty part means any."""

    column: str = ""
    value: str = ""
    kind: str = ""
    site: str = ""


class Rejected(Counts):
    """A case is one encounter's rows, which tend to be rejected together. Lists are by age in days."""

    # By kind of encounter, which is empty where it can't be read.
    rows: dict[str, list[int]] = {}
    cases: list[int] = [0] * RECENT_DAYS
    undated_rows: int = 0
    undated_cases: int = 0


class TableProfile(Counts):
    rows: int
    # By column, the rows that have a value.
    filled: dict[str, int] = {}
    # By each of the newest dated files, the columns that it has.
    headers: dict[str, list[str]] = {}
    by_day: dict[date, int] = {}
    deleted_by_day: dict[date, int] = {}
    deleted_undated: int = 0
    # By age in days, the patients with such a row. A patient's rows are too alike to count one by one.
    recent: list[tuple[Series, list[int]]] = []
    # For a row picked at random, how many its patient has on that day.
    cluster_size: float = 1
    rejected: Rejected = Rejected()

    @cached_property
    def series(self) -> dict[Series, list[int]]:
        return dict(self.recent)

    def counts(self, series: Series) -> list[int]:
        return self.series.get(series, [0] * RECENT_DAYS)

    @cached_property
    def first_day(self) -> date:
        """Where its history begins, but for a few stray rows."""
        strays = _STRAY_SHARE * sum(self.by_day.values())
        for day in sorted(self.by_day):
            strays -= self.by_day[day]
            if strays < 0:
                return day
        return date.min


class Profile(Counts):
    tables: dict[str, TableProfile]
    timezone: str
    # The latest unplanned arrival, and the day whose rows have age 0. Shifted dates have neither.
    latest_at: datetime | None = None
    day: date | None = None
    # False where the extract goes on past `as_of`, so that the rows of `day` are not really new.
    is_live: bool = True
    # Unplanned arrivals that were rejected for lying in the coming week.
    arrivals_ahead: int = 0

    def day_at(self, age: int) -> date:
        assert self.day is not None
        return self.day - timedelta(age)

    def has_days_like(self, other: "Profile") -> bool:
        return bool(self.day and other.day) and self.timezone == other.timezone

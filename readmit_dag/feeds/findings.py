"""What a comparison found, in words for whoever reads the worklist."""

from datetime import date
from typing import Literal

from readmit_dag.feeds.profile import DEATHS, Counts, Profile, Series

Check = Literal["blank", "rejected", "gone", "older", "quiet", "unlike", "clock"]
STOPS: tuple[Check, ...] = ("older", "blank", "rejected", "gone")
WARNINGS: tuple[Check, ...] = ("quiet", "unlike", "clock")
# Fewer rejected encounters than this never stop a run.
FEWEST_REJECTED = 5

_ENCOUNTERS = {
    "emergency": "emergency visits",
    "inpatient": "inpatient stays",
    "observation": "observation stays",
    "post_acute": "post-acute stays",
    "outpatient": "outpatient visits",
}


class Symptom(Counts):
    """A count over the newest days, or its share of `among`, that is on the wrong side of a bar.

    In time a lasting fault comes to look usual. Its warning stays for as long as this is still true.
    """

    table: str
    counted: list[Series]
    among: list[Series] = []
    days: int
    bar: float
    is_low: bool = True

    def shows_in(self, profile: Profile) -> bool:
        if self.table not in profile.tables or profile.day is None:
            return False
        count, whole = (
            sum(sum(profile.tables[self.table].counts(series)[: self.days]) for series in each)
            for each in (self.counted, self.among)
        )
        bar = self.bar * whole if self.among else self.bar
        return count < bar if self.is_low else count > bar


class Finding(Counts):
    check: Check
    # What accepting it makes a new start for: a table, or `table.column`.
    subject: str
    text: str
    # Tells apart the findings about one subject.
    part: str = ""
    # It rises when the finding gets worse.
    level: int = 0
    first_warned: date | None = None
    symptom: Symptom | None = None

    @property
    def name(self) -> str:
        return "/".join(filter(None, [self.check, self.subject, self.part]))


def rows_named(table: str, kind: str = "", site: str = "") -> str:
    """Such as `emergency visits at "North"`."""
    if table == "encounters":
        return _ENCOUNTERS.get(kind, table) + (f' at "{site}"' if site else "")
    if table == DEATHS:
        return "deaths (death_at in patients)"
    return f'{table} of "{kind}"' if kind else "census counts" if table == "census" else table

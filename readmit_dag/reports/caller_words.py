"""A listed patient in a caller's words, for the pages and for the export."""

import re
from collections.abc import Callable
from datetime import date, datetime
from math import ceil

from readmit_dag.outreach.day import Day
from readmit_dag.outreach.roster import Person, Roster, Row
from readmit_dag.settings.project import Project

_OUTCOMES = {
    "not_called": "Not called",
    "reached": "Reached",
    "no_answer": "No answer",
    "declined": "Declined",
    "call_back": "Call back",
    "withdrawn": "Entered in error",
}
_KINDS = {
    "emergency": "Emergency visit",
    "observation": "Observation stay",
    "inpatient": "Hospital stay",
    "post_acute": "Stay in a facility",
    "outpatient": "Outpatient visit",
}
_DESTINATIONS = {
    "home": "Went home",
    "home_health": "Went home with home health",
    "facility": "Went to a facility",
    "hospice": "Went to hospice",
    "against_advice": "Left against advice",
    "left_unseen": "Left without being seen",
    "transferred": "Transferred",
    "admitted": "Admitted",
    "died": "Died",
}


def _days(count: int) -> str:
    return f"{count} day{'s' * (count != 1)}"


class CallerWords:
    outcomes, kinds, destinations = _OUTCOMES, _KINDS, _DESTINATIONS

    def __init__(self, project: Project, roster: Roster, now: datetime) -> None:
        self._zone = project.zone
        self._headlines = {each.study: each.headline for each in roster.lists}
        self._mornings = roster.kind == "inpatients"
        # With `as_of`, a list is meant to be of the past.
        self.today = ((project.as_of and roster.listed_at) or now).astimezone(project.zone).date()

    @staticmethod
    def risk(risk: float) -> str:
        return "under 1%" if risk < 0.01 else "over 99%" if risk > 0.99 else f"{risk:.0%}"

    def risk_of(self, row: Row) -> str:
        event = re.sub(r"s\b", "", self._headlines[row["study"]]["event_noun"])
        if self._mornings:
            return f"{event} after discharge"
        return event if row["days_left"] is None else f"{event} in the next {self.days_left(row)}"

    def days_left(self, row: Row) -> str:
        return _days(max(1, ceil(row["days_left"])))

    def title(self, row: Row) -> str:
        return self._headlines[row["study"]]["title"]

    def days(self, person: Person) -> int | None:
        """Since discharge, or of the stay."""
        if self._mornings:
            return person.row["stay_day"]
        return max(0, (self.today - person.day_zero).days) if person.day_zero else None

    def when(self, person: Person) -> str:
        if (days := self.days(person)) is None:
            return ""
        return f"Day {days}" if self._mornings else {0: "Today", 1: "Yesterday"}.get(days, f"{days} days ago")

    def day(self, moment: str | date) -> str:
        day = date.fromisoformat(str(moment)[:10])
        return f"{day:%-d %b}" if abs((day - self.today).days) < 180 else f"{day:%-d %b %Y}"

    def time(self, stamp: str, with_year: bool = False) -> str:
        local = datetime.fromisoformat(stamp).astimezone(self._zone)
        return f"{local:%-d %B %Y, %H:%M}" if with_year else f"{self.day(local)}, {local:%H:%M}"

    def went_to(self, person: Person) -> str:
        return "" if self._mornings else _DESTINATIONS.get(person.last_record.get("disposition", ""), "")

    def since(self, person: Person) -> str:
        """The latest visit or stay since discharge, which tells where they are now."""
        if not person.since:
            return ""
        latest, *earlier = person.since
        kind, began = _KINDS[latest["kind"]], self.day(latest["started_at"])
        if not latest["ended_at"]:
            is_in_facility = latest["kind"] == "post_acute"
            text = (
                f"In a facility since {began}"
                if is_in_facility
                else f"{kind} on {began}, with no end recorded"
            )
        else:
            text = ", ".join(
                filter(None, [f"{kind} on {began}", _DESTINATIONS.get(latest["disposition"], "").lower()])
            )
        return f"{text}; {len(earlier)} more since discharge" if earlier else text

    def outcome(self, call: Row | None) -> str:
        if call and call["call_back_on"]:
            return f"Call back on {self.day(call['call_back_on'])}"
        return _OUTCOMES[call["outcome"] if call else "not_called"]

    def columns(self, day: Day | None) -> dict[str, Callable[[Person], object]]:
        """Those of an export, by heading. Inpatients have no `day`."""
        shared: dict[str, Callable[[Person], object]] = {
            "Risk": lambda person: self.risk(person.row["risk"]),
            "Risk of": lambda person: self.risk_of(person.row),
            "New today": lambda person: "yes" * person.is_new,
            "Days since discharge" if day else "Day of stay": self.days,
            "Diagnosis": lambda person: person.diagnosis,
            "Site": lambda person: person.row["site"],
            "Unit": lambda person: person.unit,
            "Conditions": lambda person: person.conditions,
            "Reasons": lambda person: person.row["reasons"],
            "Encounter": lambda person: person.row["encounter_id"],
        }
        if day is None:
            return shared
        return shared | {
            "Flagged": lambda person: "yes" * person.is_flagged,
            "Discharged": lambda person: person.row["discharged_at"],
            "Destination": self.went_to,
            "Since then": self.since,
            "Status": lambda person: self.outcome(day.calls.get(person.patient_id)),
        }

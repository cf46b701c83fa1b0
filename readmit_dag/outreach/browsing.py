"""Which of a list's patients are shown, and in what order. All of it is kept in the page's address."""

from collections.abc import Callable
from datetime import date
from typing import Annotated, Any, Literal
from urllib.parse import urlencode

from pydantic import BaseModel, ConfigDict, PositiveInt, StringConstraints

from readmit_dag.outreach.day import Day
from readmit_dag.outreach.roster import Person, Roster, plain_text

PAGE_SIZE = 50
Status = Literal["", "all", "flagged", "new", "not_called", "no_answer", "call_back", "reached", "declined"]


class View(BaseModel):
    """Without a status or a search, the list to call shows the day's calls."""

    model_config = ConfigDict(str_max_length=500)

    q: Annotated[str, StringConstraints(strip_whitespace=True)] = ""
    site: str = ""
    unit: str = ""
    condition: str = ""
    status: Status = ""
    sort: Literal["", "risk", "newest", "oldest", "unit", "patient"] = ""
    page: PositiveInt | Literal["all"] = 1

    def query(self, **changes: object) -> str:
        return urlencode(self.model_copy(update=changes).model_dump(exclude_defaults=True))


def choices(roster: Roster, view: View) -> dict[str, list[tuple[str, str]]]:
    """Each filter's values and their words. A bookmarked unit stays a choice on a day when it has nobody."""
    people = roster.people.values()
    found = {
        "site": {person.row["site"] for person in people},
        "unit": {person.unit for person in people},
        "condition": {condition for person in people for condition in person.conditions},
    }
    return {
        name: [("", "Any"), *sorted((value, value) for value in values | {getattr(view, name)} if value)]
        for name, values in found.items()
    }


def _has_status(view: View, day: Day | None) -> Callable[[Person], bool]:
    if view.status in ("flagged", "new"):
        return lambda person: person.is_flagged if view.status == "flagged" else person.is_new
    if day is None or view.status == "all" or (view.q and not view.status):
        return lambda person: True
    if not view.status:
        return lambda person: person.patient_id in day.planned
    return lambda person: day.status(person) == view.status


def _order(view: View, day: Day | None) -> Callable[[Person], Any]:
    """Ties stay in the order of risk."""
    orders: dict[str, Callable[[Person], Any]] = {
        "": lambda person: (not day.is_due(person), not day.is_to_call(person)) if day else 0,
        "risk": lambda person: 0,
        "newest": lambda person: date.max - (person.day_zero or date.min),
        "oldest": lambda person: person.day_zero or date.max,
        "unit": lambda person: (person.row["site"] or "", person.unit or ""),
        "patient": lambda person: person.patient_id,
    }
    return orders[view.sort]


def matching(roster: Roster, view: View, day: Day | None) -> list[Person]:
    """Inpatients have no `day`."""
    words, has_status = plain_text(view.q).split(), _has_status(view, day)
    found = [
        person
        for person in roster.people.values()
        if has_status(person)
        and view.site in ("", person.row["site"])
        and view.unit in ("", person.unit)
        and view.condition in ("", *person.conditions)
        and all(word in person.searched_text for word in words)
    ]
    return sorted(found, key=_order(view, day))

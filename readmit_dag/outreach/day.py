"""Where each patient's calls stand, and whom to call today."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import date, datetime, time
from zoneinfo import ZoneInfo

from readmit_dag.outreach.roster import Person
from readmit_dag.registry.calls import Entry, latest_calls
from readmit_dag.registry.ledger import stamp
from readmit_dag.settings.project import Project


@dataclass(frozen=True)
class Day:
    today: date
    began: str
    # By patient: the last call since their discharge, if there is one.
    calls: dict[str, Entry]
    # The day's calls, by how things stood at midnight, so that the list doesn't grow as it is worked.
    planned: set[str]

    def status(self, person: Person) -> str:
        return self.calls[person.patient_id]["outcome"] if person.patient_id in self.calls else "not_called"

    def was_called(self, person: Person) -> bool:
        """Today."""
        return person.patient_id in self.calls and self.calls[person.patient_id]["called_at"] >= self.began

    def is_due(self, person: Person) -> bool:
        return _is_due(self.calls.get(person.patient_id), self.today)

    def is_to_call(self, person: Person) -> bool:
        return self.is_due(person) or (
            _is_unreached(self.calls.get(person.patient_id)) and not self.was_called(person)
        )

    def left_of(self, people: Collection[Person]) -> int:
        return sum(map(self.is_to_call, people))


def _is_due(call: Entry | None, today: date) -> bool:
    return call is not None and call["outcome"] == "call_back" and call["call_back_on"] <= today.isoformat()


def _is_unreached(call: Entry | None) -> bool:
    return call is None or call["outcome"] == "no_answer"


def _last_calls(
    project: Project, people: Collection[Person], before: datetime | None = None
) -> dict[str, Entry]:
    latest = latest_calls(project.output, [each for person in people for each in person.ids], before)
    found = {}
    for person in people:
        if calls := [latest[each] for each in person.ids if each in latest]:
            call = max(calls, key=lambda call: call["called_at"])
            if _is_for_discharge(call, person, project.zone):
                found[person.patient_id] = call
    return found


def _is_for_discharge(call: Entry, person: Person, zone: ZoneInfo) -> bool:
    """It came since, and was for that episode or from a later list. Late records change an episode's id."""
    is_for_episode = call["encounter_id"] in person.episodes
    if not person.row["discharged_at"]:
        return is_for_episode or call["encounter_id"] is None
    left = stamp(datetime.fromisoformat(person.row["discharged_at"]).replace(tzinfo=zone))
    return left <= call["called_at"] and (is_for_episode or left <= call["listed_at"])


def day_of(project: Project, people: Collection[Person], now: datetime) -> Day:
    """`people` are in the order of their risk."""
    today = now.astimezone(project.zone).date()
    midnight = datetime.combine(today, time(), project.zone)
    day = Day(today, stamp(midnight), _last_calls(project, people), set())
    called_today = [person for person in people if day.was_called(person)]
    at_midnight = {name: call for name, call in day.calls.items() if call["called_at"] < day.began}
    at_midnight |= _last_calls(project, called_today, midnight)
    due = [person for person in people if _is_due(at_midnight.get(person.patient_id), today)]
    waiting = [person for person in people if _is_unreached(at_midnight.get(person.patient_id))]
    if (places := project.settings.worklist.calls_per_day) is None:
        waiting = [person for person in waiting if person.is_flagged]
    else:
        waiting = waiting[: max(0, places - len(due))]
    day.planned.update(person.patient_id for person in (*due, *waiting, *filter(day.is_due, called_today)))
    return day

"""What the labeller reads, and the row that it gives."""

import re
from dataclasses import dataclass, field
from datetime import date, datetime
from typing import NamedTuple


@dataclass(frozen=True)
class Encounter:
    id: str
    kind: str
    start: datetime
    end: datetime | None
    disposition: str | None = None
    planned: bool | None = None
    acuity: int | None = None
    complaint: str | None = None
    triaged_at: datetime | None = None
    # The first is the principal one, unless the record awaits it.
    diagnoses: tuple[tuple[str, str], ...] = ()
    has_principal: bool = True
    procedures: tuple[tuple[str, str], ...] = ()
    payer: str | None = None
    is_derived: bool = False
    is_end_dated: bool | None = None

    @property
    def principal(self):
        is_coded = self.has_principal and self.diagnoses and self.diagnoses[0][0] != "snomed"
        return self.diagnoses[0][1] if is_coded else None


@dataclass
class Patient:
    id: str
    born: date
    died: datetime | None = None
    encounters: list[Encounter] = field(default_factory=list)


@dataclass
class Episode:
    members: list[Encounter]
    last: Encounter
    # A return can't end before, or with, the stay that it follows.
    not_before: datetime | None = None

    @property
    def first(self):
        return self.members[0]

    @property
    def end(self):
        end = max(member.end or member.start for member in self.members)
        return max(end, self.not_before or end)

    @property
    def is_open(self):
        return any(each.end is None for each in self.members) or self.last.disposition == "still_a_patient"

    def has(self, patterns):
        return any(
            system in patterns and re.match(patterns[system], code.replace(".", "").upper())
            for member in self.members
            for system, code in member.diagnoses
        )


class Row(NamedTuple):
    predicted_at: datetime
    label: int | None
    outcome_encounter: str | None = None
    outcome_at: datetime | None = None

"""The studies' lists as one, with a row for each patient and what a caller needs to know of them."""

import re
from collections import defaultdict
from dataclasses import dataclass
from datetime import date, datetime
from functools import cache, cached_property
from pathlib import Path
from typing import Any
from unicodedata import combining, normalize

from readmit_dag.cohorts.titles import diagnosis_title
from readmit_dag.nightly.published import ListKind, PublishedList
from readmit_dag.settings.project import Project
from readmit_dag.storage.releases import ALIASES_FILE, NEW_TODAY_FILE, TIMELINE_FILE
from readmit_dag.training.rows import read_frame

Row = dict[str, Any]
_INITIALS = ("ed", "cms", "ami", "copd")


@cache
def condition_of(study: str) -> str:
    """A study's name as a tag, without its window: `heart_failure_30d` is Heart failure."""
    words = re.sub(r"_(\d+[dh]|windows)$", "", study).split("_")
    text = " ".join(word.upper() if word in _INITIALS else word for word in words)
    return text[:1].upper() + text[1:]


@dataclass(frozen=True)
class Person:
    # One for each study that lists them, the leading one first.
    rows: list[Row]
    # Their encounters, the latest first.
    timeline: list[Row]
    # Also those from before a merge.
    ids: tuple[str, ...]
    is_new: bool

    @property
    def row(self) -> Row:
        return self.rows[0]

    @property
    def patient_id(self) -> str:
        return self.row["patient_id"]

    @cached_property
    def is_flagged(self) -> bool:
        return any(row.get("is_flagged") for row in self.rows)

    @cached_property
    def conditions(self) -> list[str]:
        return list(dict.fromkeys(condition_of(row["study"]) for row in self.rows))

    @cached_property
    def episodes(self) -> set[str]:
        return {row["encounter_id"] for row in self.rows}

    def _record(self, encounter_id: str | None) -> Row:
        return next((each for each in self.timeline if each["encounter_id"] == encounter_id), {})

    @cached_property
    def last_record(self) -> Row:
        """The one that they left from, or are in now."""
        last = self.row.get("discharge_encounter_id") or self.row.get("current_encounter_id")
        return self._record(last or self.row["encounter_id"])

    @cached_property
    def unit(self) -> str | None:
        return self.row.get("unit") or self.last_record.get("unit")

    @cached_property
    def diagnosis(self) -> str | None:
        return self.last_record.get("diagnosis") or self._record(self.row["encounter_id"]).get("diagnosis")

    @cached_property
    def since(self) -> list[Row]:
        """Their visits and stays since discharge, the latest first."""
        if not (left := self.row.get("discharged_at")):
            return []
        # A facility's record often has only the day, which reads as before the discharge.
        return [
            each
            for each in self.timeline
            if each["kind"] != "outpatient"
            and each["encounter_id"] != self.row["encounter_id"]
            and each["started_at"] > (left[:10] if each["kind"] == "post_acute" else left)
        ]

    @cached_property
    def day_zero(self) -> date | None:
        """The day of discharge or, for an inpatient, of admission."""
        moment = self.row.get("discharged_at") or self.row.get("admitted_at")
        return date.fromisoformat(moment[:10]) if moment else None

    @cached_property
    def searched_text(self) -> str:
        records = [self.last_record.get("encounter_id"), *self.episodes]
        texts = [*self.ids, *records, *self.row["contact"].values(), self.diagnosis, *self.conditions]
        return plain_text(" ".join(filter(None, texts)))


@dataclass(frozen=True)
class Roster:
    kind: ListKind
    lists: list[PublishedList]
    # By id, the highest risk first.
    people: dict[str, Person]

    @cached_property
    def listed_at(self) -> datetime | None:
        """The time of the newest list."""
        times = (each.summary.get("scored_at") for each in self.lists)
        return max((datetime.fromisoformat(time) for time in times if time), default=None)


def plain_text(text: str) -> str:
    """For a search that minds neither case nor accents."""
    return "".join(each for each in normalize("NFKD", text.casefold()) if not combining(each))


def rows_in(file: Path) -> list[Row]:
    """None, where the release has no such file: it lists nobody, or is from before an upgrade."""
    return read_frame(file).to_dicts() if file.exists() else []


def former_ids(release: Path) -> dict[str, list[str]]:
    found = defaultdict(list)
    for alias in rows_in(release / ALIASES_FILE):
        found[alias["patient_id"]].append(alias["former_id"])
    return dict(found)


def _in_words(record: Row) -> Row:
    coded = diagnosis_title(record["system"], record["code"]) or record["code"]
    return record | {"diagnosis": coded or record["chief_complaint"]}


def roster_of(
    project: Project, release: Path, lists: list[PublishedList], kind: ListKind = "worklist"
) -> Roster:
    by_study = {each.study: each for each in lists}
    rows, timelines = defaultdict(list), defaultdict(list)
    for study in project.in_leading_order(by_study):
        for row in by_study[study].patients:
            rows[row["patient_id"]].append(row)
    for record in rows_in(release / TIMELINE_FILE):
        if record["patient_id"] in rows:
            timelines[record["patient_id"]].append(_in_words(record))
    former = former_ids(release)
    new = {(each["study"], each["patient_id"]) for each in rows_in(release / NEW_TODAY_FILE)}

    def is_new(row: Row) -> bool:
        if kind == "inpatients":
            return row["stay_day"] <= 1 and not row["is_stale"]
        return (row["study"], row["patient_id"]) in new

    people = [
        Person(own, timelines[patient_id], (patient_id, *former.get(patient_id, ())), is_new(own[0]))
        for patient_id, own in rows.items()
    ]
    people.sort(key=lambda person: (-person.row["risk"], person.row["encounter_id"]))
    return Roster(kind, lists, {person.patient_id: person for person in people})

"""Each list as a page and a CSV. They name patients, so they stay out of a release's `reports/`."""

import io
from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime
from typing import Any

from readmit_dag.cohorts.mornings import LONGEST_STAY_DAYS
from readmit_dag.nightly.published import PublishedList
from readmit_dag.outreach.day import Day
from readmit_dag.outreach.roster import Person, Roster, Row
from readmit_dag.reports.caller_words import CallerWords
from readmit_dag.reports.pages import render
from readmit_dag.settings.project import Project
from readmit_dag.storage.csv_files import write_csv

_FIRST = ["study", "rank", "patient_id"]
_OTHERS = [
    "encounter_id",
    "risk",
    "is_flagged",
    "reasons",
    "discharged_at",
    "days_left",
    "site",
    "is_provisional",
    "window_days",
    "model_id",
    "scored_at",
    "risk_at_discharge",
    "discharge_encounter_id",
    "is_stale",
    "cautions",
]
_OF_INPATIENTS = ["encounter_id", "stay_day", "site", "unit", "risk", "reasons", "morning", "admitted_at"]
_OF_INPATIENTS += ["current_encounter_id", "model_id", "is_stale", "cautions"]


def list_context(project: Project, roster: Roster, now: datetime) -> dict[str, Any]:
    """For a list's page or a patient's. What holds for every study's list is said once."""
    shown = [each for each in roster.lists if not each.summary["why_none"]]
    of_models = {f"{lead}." for each in shown for lead in each.headline["cautions"]}
    everywhere = [
        caution
        for caution in (shown[0].cautions if shown else [])
        if caution not in of_models and all(caution in each.cautions for each in shown)
    ]
    return {
        "roster": roster,
        "everywhere": everywhere,
        "words": CallerWords(project, roster, now),
        "longest_days": LONGEST_STAY_DAYS,
    }


def list_page(project: Project, roster: Roster) -> str:
    """As a release has it: everyone, as of the list's own time, and without the calls."""
    context = list_context(project, roster, roster.listed_at or datetime.now(project.zone))
    return render("list.html", **context, people=list(roster.people.values()), root=None, view=None, day=None)


def whole_csv(project: Project, roster: Roster) -> bytes:
    """For programs: a row for each study and patient, as the warehouse has them."""
    others = _OTHERS if roster.kind == "worklist" else _OF_INPATIENTS
    contacts = _contact_headings(project, [*_FIRST, *others])
    rows = (row | _contact_cells(row, contacts) for each in roster.lists for row in each.marked_rows())
    return _csv([*_FIRST, *contacts, *others], rows)


def _contact_headings(project: Project, taken: Sequence[str]) -> dict[str, str]:
    """By heading, each contact column's name. One that another column has becomes `contact <name>`."""
    names = project.settings.worklist.contact_columns
    return {f"contact {name}" if name in taken else name: name for name in names if name != "patient_id"}


def _contact_cells(row: Row, headings: dict[str, str]) -> Row:
    return {heading: row["contact"].get(name) for heading, name in headings.items()}


def shown_csv(
    project: Project, roster: Roster, people: Sequence[Person], day: Day | None, now: datetime
) -> bytes:
    """For people: what the page shows."""
    words, lists = CallerWords(project, roster, now), {each.study: each for each in roster.lists}
    columns = words.columns(day)
    contacts = _contact_headings(project, ["Patient", *columns, "Cautions"])
    rows = (
        _contact_cells(person.row, contacts)
        | {name: cell(person) for name, cell in columns.items()}
        | {"Patient": person.patient_id, "Cautions": _cautions(lists[person.row["study"]])}
        for person in people
    )
    return _csv(["Patient", *contacts, *columns, "Cautions"], rows)


def _cautions(listed: PublishedList) -> str:
    return " ".join(["Simulated data."] * listed.headline["is_simulated"] + listed.cautions)


def _csv(columns: Sequence[str], rows: Iterable[Mapping[str, object]]) -> bytes:
    """With a byte-order mark, without which Excel misreads accents."""
    text = io.StringIO()
    write_csv(text, columns, rows)
    return text.getvalue().encode("utf-8-sig")

"""Recording a call and reading a patient's calls, for their page and for the API."""

from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta
from hashlib import sha256
from typing import Annotated

from fastapi import APIRouter, Header, Query, Request
from pydantic import BaseModel, ConfigDict, Field

from readmit_dag.database import open_warehouse, parquet, sql
from readmit_dag.outreach.roster import Person, Roster
from readmit_dag.registry.calls import CorrectionError, Entry, NewCall, Outcome, calls_to, record_call
from readmit_dag.scoring.inputs import InputError
from readmit_dag.serving.access import log_access, user_of
from readmit_dag.serving.published import Published
from readmit_dag.storage.releases import ALIASES_FILE, WAREHOUSE_FILE

LONGEST_NOTE = 2000
_PATIENT = "The patient's id in the extract."


class Call(BaseModel):
    model_config = ConfigDict(
        extra="forbid",
        str_strip_whitespace=True,
        coerce_numbers_to_str=True,
        json_schema_extra={
            "examples": [{"patient_id": "12345", "outcome": "reached", "note": "Has her tablets."}]
        },
    )

    patient_id: str = Field(min_length=1, max_length=500, description=_PATIENT)
    outcome: Outcome = Field(description="`withdrawn` is only for an entry that should not have been made.")
    note: str | None = Field(None, max_length=LONGEST_NOTE, description="Plain text.")
    call_back_on: date | None = Field(None, description="With `call_back`. Without it, tomorrow.")
    corrects: int | None = Field(
        None, gt=0, lt=2**63, description="The `call_id` of an entry that was wrong."
    )


class RecordedCall(BaseModel):
    call_id: int
    patient_id: str = Field(description="The id that the patient had then.")
    encounter_id: str | None = Field(description="The episode that they were listed for.")
    outcome: Outcome
    call_back_on: date | None
    note: str
    recorded_by: str = Field(description="The name that the proxy gave, or `unknown`.")
    called_at: datetime = Field(description="A correction keeps the time of the entry that it corrects.")
    recorded_at: datetime
    corrects: int | None = Field(description="The entry that this one takes the place of.")
    is_corrected: bool = Field(description="Whether a later entry has taken its place.")


@dataclass(frozen=True)
class Patient:
    # The one that they have now comes first.
    ids: tuple[str, ...]
    # The list to call, unless they are only on that of inpatients.
    roster: Roster
    person: Person | None


def find_patient(published: Published, patient_id: str) -> Patient | None:
    """Also one who is on no list, since a call may be recorded after they have left it."""
    rosters = published.roster(), published.roster("inpatients")
    is_listed = any(patient_id in roster.people for roster in rosters)
    ids = (patient_id,) if is_listed else _known_ids(published, patient_id)
    if not ids:
        return None
    roster = next((roster for roster in rosters if ids[0] in roster.people), rosters[0])
    person = roster.people.get(ids[0])
    return Patient(person.ids if person else ids, roster, person)


def _known_ids(published: Published, patient_id: str) -> tuple[str, ...]:
    release, studies = published.release, published.project.studies
    aliases = parquet(release / ALIASES_FILE) if (release / ALIASES_FILE).exists() else None
    with open_warehouse(published.project, release / WAREHOUSE_FILE) as database:
        database.set(patient_id=patient_id)
        tables = [
            (table["schema"], table["name"])
            for table in database.rows("SHOW ALL TABLES")
            if (table["schema"], table["name"]) == ("staged", "patients")
            or (table["schema"] == "cohorts" and table["name"] in studies and studies[table["name"]].table)
        ]
        found = database.rows(sql("outreach/known_ids", tables=tables, aliases=aliases)) if tables else []
    return tuple(row["id"] for row in found)


def record(published: Published, request: Request, call: Call, key: str | None) -> Entry:
    """The same call with the same `key` is recorded once."""
    project, now = published.project, datetime.now(UTC)
    if not (patient := find_patient(published, call.patient_id)):
        raise InputError({"patient_id": "there is no patient with that id"})
    today = now.astimezone(project.zone).date()
    if call.call_back_on and call.outcome != "call_back":
        raise InputError({"call_back_on": "only a call back has a date"})
    # A correction may keep a date that has since passed.
    earliest = date.min if call.corrects else today
    if call.call_back_on and not earliest <= call.call_back_on <= today + timedelta(days=365):
        raise InputError({"call_back_on": "choose a day from today to a year ahead"})
    if call.outcome == "withdrawn" and not call.corrects:
        raise InputError({"corrects": "say which entry is withdrawn"})
    row = patient.person.row if patient.person else None
    study = project.studies.get(row["study"]) if row else None
    new = NewCall(
        patient.ids[0],
        call.outcome,
        user_of(project, request),
        call.note or "",
        (call.call_back_on or today + timedelta(days=1)) if call.outcome == "call_back" else None,
        row["encounter_id"] if row and not (study and study.has_no_ids) else None,
        patient.roster.listed_at,
        call.corrects,
        sha256(f"{key}:{call.model_dump_json()}".encode()).hexdigest() if key else None,
    )
    # First, so that a log which can't be written never turns a recorded call into an error.
    log_access(project, request, "call", patient.ids[:1])
    try:
        return record_call(project.output, new, now, patient.ids)
    except CorrectionError as error:
        raise InputError({"corrects": str(error)}) from None


def calls_api(published: Published) -> APIRouter:
    router = APIRouter(prefix="/api")

    @router.post("/calls")
    def record_one(
        request: Request,
        call: Call,
        idempotency_key: Annotated[
            str | None, Header(description="Any text. A call that is sent again with it is recorded once.")
        ] = None,
    ) -> RecordedCall:
        """Record a call. It is on the disk when the answer comes."""
        return RecordedCall(**record(published, request, call, idempotency_key))

    @router.get("/calls")
    def of_patient(
        request: Request, patient_id: Annotated[str, Query(description=_PATIENT, examples=["12345"])]
    ) -> list[RecordedCall]:
        """A patient's entries, oldest first, with those under the ids that they had before a merge."""
        if not (patient := find_patient(published, patient_id.strip())):
            return []
        log_access(published.project, request, "view", patient.ids[:1])
        return [RecordedCall(**entry) for entry in calls_to(published.project.output, patient.ids)]

    return router

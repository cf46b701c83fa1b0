"""A patient's page, with the form that records a call."""

import re
import secrets
from datetime import UTC, datetime, timedelta
from urllib.parse import urlencode

from fastapi import APIRouter, HTTPException, Request, Response
from fastapi.responses import HTMLResponse, RedirectResponse
from pydantic import ValidationError

from readmit_dag.errors import ReadmitError
from readmit_dag.nightly.published import ListKind
from readmit_dag.outreach.roster import Row
from readmit_dag.registry.calls import calls_to
from readmit_dag.reports.worklist import list_context
from readmit_dag.scoring.inputs import InputError
from readmit_dag.serving.access import log_access
from readmit_dag.serving.calls import LONGEST_NOTE, Call, find_patient, record
from readmit_dag.serving.errors import refusal
from readmit_dag.serving.look_up import rows_with
from readmit_dag.serving.pages import Fields, page
from readmit_dag.serving.published import Published
from readmit_dag.storage.releases import (
    FLAGS_FILE,
    RISK_BY_DAY_FILE,
    require_whole,
    scorer_folder,
    study_folder,
)

_PROBLEMS = {
    "outcome": "choose how the call went",
    "note": f"keep the note to {LONGEST_NOTE:,} characters",
    "call_back_on": "give a date",
}


def _call_in(fields: dict[str, str], patient_id: str) -> Call:
    given = {name: fields.get(name) or None for name in ("outcome", "call_back_on", "corrects")}
    given |= {} if given["outcome"] == "call_back" else {"call_back_on": None}
    note = fields.get("note", "").replace("\r\n", "\n")
    try:
        return Call.model_validate(given | {"patient_id": patient_id, "note": note})
    except ValidationError as error:
        names = (str(each["loc"][0]) for each in error.errors())
        raise InputError({name: _PROBLEMS.get(name, "this can't be read") for name in names}) from None


def _risk_by_day(published: Published, row: Row, kind: ListKind) -> list[tuple[str, float]]:
    """It ends with the listed risk."""
    release = published.release
    folder = scorer_folder("mornings" if kind == "inpatients" else None)
    file = study_folder(release, row["study"]) / folder / RISK_BY_DAY_FILE
    require_whole(release, file)
    found = rows_with(file, encounter_id=row["encounter_id"])
    days = [] if found.is_empty() else found.select("days", "risk").sort("days").rows()
    return [*((f"Day {day}", risk) for day, risk in days), ("Now", row["risk"])]


def patient_page(published: Published) -> APIRouter:
    router, project = APIRouter(), published.project

    def show(request: Request, patient_id: str, status: int = 200, **context: object) -> HTMLResponse:
        if not (patient := find_patient(published, patient_id)):
            raise HTTPException(404, "There is no patient with that id.")
        log_access(project, request, "view", patient.ids[:1])
        now, person = datetime.now(UTC), patient.person
        flags = published.release / FLAGS_FILE
        back = request.query_params.get("list", "")
        return page(
            request,
            "patient.html",
            status,
            **list_context(project, patient.roster, now),
            patient=patient,
            person=person,
            by_day=_risk_by_day(published, person.row, patient.roster.kind) if person else [],
            is_held_back=not rows_with(flags, patient_id=patient.ids[0], is_held_back=True).is_empty(),
            calls=calls_to(project.output, patient.ids)[::-1],
            back=back if re.match(r"(index|inpatients)\.html($|\?)", back) else "index.html",
            # Each showing of the form has its own, so a double click sends one twice.
            key=secrets.token_hex(8),
            tomorrow=now.astimezone(project.zone).date() + timedelta(days=1),
            longest_note=LONGEST_NOTE,
            **{"typed": {}, "problems": {}, "recorded": None, "correct": None} | context,
        )

    @router.get("/worklist/patient")
    def opened(
        request: Request, id: str, recorded: int | None = None, correct: int | None = None
    ) -> HTMLResponse:
        return show(request, id, recorded=recorded, correct=correct)

    @router.post("/worklist/patient")
    def called(request: Request, id: str, fields: Fields, correct: int | None = None) -> Response:
        try:
            entry = record(published, request, _call_in(fields, id), fields.get("key"))
        except InputError as error:
            return show(request, id, 422, typed=fields, problems=error.problems, correct=correct)
        except ReadmitError as error:
            # The patient's page would most likely fail in the same way.
            note = f" Your note was: {fields['note']}" if fields.get("note") else ""
            return refusal(request, 503, f"The call is not recorded. {error} Reload to send it again.{note}")
        # Back and Reload then fetch a page, and send nothing again.
        query = {"id": id, "list": request.query_params.get("list", ""), "recorded": entry["call_id"]}
        return RedirectResponse(f"patient?{urlencode(query)}", 303)

    return router

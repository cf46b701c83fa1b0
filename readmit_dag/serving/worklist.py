"""The two lists, their exports, and the page on whether the calls help."""

from datetime import UTC, datetime
from math import ceil
from typing import Annotated

from fastapi import APIRouter, Query, Request, Response
from fastapi.responses import HTMLResponse

from readmit_dag.nightly.published import ListKind
from readmit_dag.outreach.browsing import PAGE_SIZE, View, choices, matching
from readmit_dag.outreach.day import Day, day_of
from readmit_dag.outreach.impact import impact
from readmit_dag.outreach.roster import Roster
from readmit_dag.reports.worklist import list_context, shown_csv, whole_csv
from readmit_dag.serving.access import log_access
from readmit_dag.serving.pages import page
from readmit_dag.serving.published import Published
from readmit_dag.storage.releases import (
    ALIASES_FILE,
    FLAGS_FILE,
    INPATIENTS_CSV,
    INPATIENTS_PAGE,
    WORKLIST_CSV,
    WORKLIST_PAGE,
    require_whole,
)
from readmit_dag.storage.summaries import read_summary


def _download(name: str, content: bytes) -> Response:
    return Response(
        content, media_type="text/csv", headers={"Content-Disposition": f'attachment; filename="{name}"'}
    )


def worklists(published: Published) -> APIRouter:
    router, project = APIRouter(), published.project

    def add_list(kind: ListKind, address: str, whole_address: str, export: str) -> None:
        def as_of_now() -> tuple[Roster, Day | None, datetime]:
            roster, now = published.roster(kind), datetime.now(UTC)
            return roster, day_of(project, roster.people.values(), now) if kind == "worklist" else None, now

        @router.get(f"/{address}")
        def shown(request: Request, view: Annotated[View, Query()]) -> HTMLResponse:
            roster, day, now = as_of_now()
            found = people = matching(roster, view, day)
            pages = max(1, ceil(len(found) / PAGE_SIZE))
            if view.page != "all":
                view.page = min(view.page, pages)
                people = found[(view.page - 1) * PAGE_SIZE : view.page * PAGE_SIZE]
            log_access(project, request, "view", (person.patient_id for person in people))
            browsing = {
                "view": view,
                "found": found,
                "pages": pages,
                "choices": choices(roster, view),
                "day": day,
            }
            context = list_context(project, roster, now) | browsing | {"people": people, "export": export}
            return page(request, "list.html", **context)

        @router.get(f"/worklist/{export}")
        def exported(request: Request, view: Annotated[View, Query()]) -> Response:
            roster, day, now = as_of_now()
            people = matching(roster, view, day)
            log_access(project, request, "export", (person.patient_id for person in people))
            return _download(export, shown_csv(project, roster, people, day, now))

        @router.get(f"/{whole_address}")
        def whole(request: Request) -> Response:
            roster = published.roster(kind)
            log_access(project, request, "export", roster.people)
            return _download(whole_address.rpartition("/")[2], whole_csv(project, roster))

    add_list("worklist", WORKLIST_PAGE, WORKLIST_CSV, "to-call.csv")
    add_list("inpatients", INPATIENTS_PAGE, INPATIENTS_CSV, "in-hospital.csv")

    @router.get("/worklist/impact.html")
    def whether_it_helped(request: Request) -> HTMLResponse:
        release = published.release
        require_whole(release, release / FLAGS_FILE, release / ALIASES_FILE)
        headlines = {name: entry["headline"] for name, entry in read_summary(release)["_units"].items()}
        return page(
            request,
            "impact.html",
            studies={name: found for name, found in impact(project, release).items() if headlines.get(name)},
            headlines=headlines,
            hold_back=project.settings.worklist.hold_back,
        )

    return router

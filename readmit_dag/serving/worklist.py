"""Each list's page, CSV and API. They are made for each request, to say what has since become known."""

from datetime import UTC, datetime
from typing import Any

from fastapi import APIRouter, HTTPException, Response
from fastapi.responses import HTMLResponse

from readmit_dag.nightly.published import ListKind, PublishedList
from readmit_dag.reports.worklist import inpatients_csv, inpatients_page, worklist_csv, worklist_page
from readmit_dag.serving.notices import served_lists
from readmit_dag.serving.published import Published
from readmit_dag.storage.releases import INPATIENTS_CSV, INPATIENTS_PAGE, WORKLIST_CSV, WORKLIST_PAGE


def worklists(published: Published) -> APIRouter:
    router = APIRouter()

    def lists(kind: ListKind = "worklist") -> list[PublishedList]:
        return served_lists(published.project, published.release, datetime.now(UTC), kind)

    @router.get(f"/{WORKLIST_PAGE}", include_in_schema=False)
    def page() -> HTMLResponse:
        return HTMLResponse(worklist_page(lists()))

    @router.get(f"/{WORKLIST_CSV}", include_in_schema=False)
    def spreadsheet() -> Response:
        contact_columns = published.project.settings.worklist.contact_columns
        return Response(worklist_csv(lists(), contact_columns), media_type="text/csv")

    @router.get("/api/studies/{study}/worklist")
    def worklist(study: str) -> list[dict[str, Any]]:
        """The patients whose window is open, highest risk first. Heed `is_stale` and `cautions`."""
        published.require(study)
        return [row for each in lists() if each.study == study for row in each.patients]

    @router.get(f"/{INPATIENTS_PAGE}", include_in_schema=False)
    def page_of_inpatients() -> HTMLResponse:
        return HTMLResponse(inpatients_page(lists("inpatients")))

    @router.get(f"/{INPATIENTS_CSV}", include_in_schema=False)
    def spreadsheet_of_inpatients() -> Response:
        contact_columns = published.project.settings.worklist.contact_columns
        return Response(inpatients_csv(lists("inpatients"), contact_columns), media_type="text/csv")

    @router.get("/api/studies/{study}/inpatients")
    def inpatients(study: str) -> list[dict[str, Any]]:
        """The patients in hospital this morning, highest risk first. Heed `is_stale` and `cautions`."""
        for each in lists("inpatients"):
            if each.study == study and not each.summary["why_none"]:
                return each.patients
        raise HTTPException(404, "No study of that name has a published list of inpatients.")

    return router

"""The worklist's page, CSV and API. They are made for each request, to say what has since become known."""

from datetime import UTC, datetime
from typing import Any

from fastapi import APIRouter, Response
from fastapi.responses import HTMLResponse

from readmit_dag.nightly.published import PublishedList
from readmit_dag.reports.worklist import worklist_csv, worklist_page
from readmit_dag.serving.notices import served_lists
from readmit_dag.serving.published import Published
from readmit_dag.storage.releases import WORKLIST_CSV, WORKLIST_PAGE


def worklists(published: Published) -> APIRouter:
    router = APIRouter()

    def lists() -> list[PublishedList]:
        return served_lists(published.project, published.release, datetime.now(UTC))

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

    return router

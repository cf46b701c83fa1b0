"""The web application."""

from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path

from fastapi import FastAPI, HTTPException, Request, Response, Security
from fastapi.responses import FileResponse, HTMLResponse, RedirectResponse
from fastapi.security import HTTPBearer

from readmit_dag.reports.pages import render
from readmit_dag.serving.api import api
from readmit_dag.serving.calls import calls_api
from readmit_dag.serving.errors import handle_errors
from readmit_dag.serving.form import form
from readmit_dag.serving.guard import guard
from readmit_dag.serving.notices import why_stale
from readmit_dag.serving.pages import own_name, page, place_of
from readmit_dag.serving.patient import patient_page
from readmit_dag.serving.published import Published
from readmit_dag.serving.worklist import worklists
from readmit_dag.settings.project import Project
from readmit_dag.storage.releases import require_whole


def create_app(project: Project, token: str, invitation: str | None = None) -> FastAPI:
    app = FastAPI(
        title="readmit-dag",
        version=version("readmit-dag"),
        # FastAPI's own documentation pages load their scripts from another host.
        docs_url=None,
        redoc_url=None,
        redirect_slashes=False,
    )
    published = Published(project)
    # This only describes the sign-in. The guard enforces it.
    app.include_router(api(published), dependencies=[sign_in := Security(HTTPBearer(auto_error=False))])
    app.include_router(calls_api(published), dependencies=[sign_in])
    for pages in (form, worklists, patient_page):
        app.include_router(pages(published), include_in_schema=False)

    @app.get("/", include_in_schema=False)
    def home(request: Request) -> HTMLResponse:
        notices = why_stale(project, datetime.now(UTC))
        return page(request, "home.html", studies=published.studies(), notices=notices)

    @app.get("/docs", include_in_schema=False)
    def documentation(request: Request) -> HTMLResponse:
        return page(request, "api.html", schema=app.openapi())

    @app.get("/worklist", include_in_schema=False)
    @app.get("/reports", include_in_schema=False)
    def folder(request: Request) -> RedirectResponse:
        return RedirectResponse(f"{own_name(request)}/index.html?{request.url.query}".removesuffix("?"))

    @app.get("/reports/{name}", include_in_schema=False)
    def report(request: Request, name: str) -> Response:
        # Only what the folder lists, so that no name can lead out of it.
        release = published.release
        require_whole(release, release / "reports" / Path(name).name)
        file = next((file for file in (release / "reports").iterdir() if file.name == name), None)
        if file is None:
            raise HTTPException(404)
        if file.suffix != ".html":
            return FileResponse(file)
        navigation = render("navigation.html", **place_of(request))
        return HTMLResponse(file.read_text(encoding="utf-8").replace("<body>", f"<body>{navigation}", 1))

    handle_errors(app)
    guard(app, token, invitation)
    return app

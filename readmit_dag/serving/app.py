"""The web application. Its links are relative, so it works behind a proxy at any path."""

from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path

from fastapi import FastAPI, HTTPException, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse, HTMLResponse, JSONResponse

from readmit_dag.errors import ReadmitError, safe_message
from readmit_dag.reports.pages import render
from readmit_dag.scoring.inputs import InputError
from readmit_dag.serving.api import api
from readmit_dag.serving.form import form
from readmit_dag.serving.guard import guard
from readmit_dag.serving.notices import why_stale
from readmit_dag.serving.published import Published
from readmit_dag.serving.worklist import worklists
from readmit_dag.settings.project import Project
from readmit_dag.storage.releases import require_whole


def create_app(project: Project, token: str) -> FastAPI:
    # FastAPI's own documentation pages load their scripts from another host.
    app = FastAPI(title="readmit-dag", version=version("readmit-dag"), docs_url=None, redoc_url=None)
    published = Published(project)
    app.include_router(api(published))
    app.include_router(form(published))
    app.include_router(worklists(published))

    @app.get("/", include_in_schema=False)
    def home() -> HTMLResponse:
        return HTMLResponse(
            render("home.html", studies=published.studies(), notices=why_stale(project, datetime.now(UTC)))
        )

    @app.get("/docs", include_in_schema=False)
    def documentation() -> HTMLResponse:
        return HTMLResponse(render("api.html", schema=app.openapi()))

    @app.get("/reports/{name}", include_in_schema=False)
    def report(name: str) -> FileResponse:
        # Only what the folder lists, so that no name can lead out of it.
        release = published.release
        require_whole(release, release / "reports" / Path(name).name)
        for file in (release / "reports").iterdir():
            if file.name == name:
                return FileResponse(file)
        raise HTTPException(404)

    @app.exception_handler(RequestValidationError)
    def malformed(request: Request, error: RequestValidationError) -> JSONResponse:
        """FastAPI's own answer repeats the input, which JSON can't hold if it is NaN."""
        problems = [{key: each[key] for key in ("type", "loc", "msg")} for each in error.errors()]
        return JSONResponse({"detail": problems}, 422)

    @app.middleware("http")
    async def without_tracebacks(request: Request, proceed) -> Response:  # type: ignore[no-untyped-def]
        """The server would log a traceback, and its message could quote a patient's values."""
        try:
            return await proceed(request)
        except InputError as error:
            return JSONResponse({"detail": error.problems}, 422)
        except Exception as error:
            return JSONResponse(
                {"detail": safe_message(error)}, 503 if isinstance(error, ReadmitError) else 500
            )

    guard(app, token)
    return app

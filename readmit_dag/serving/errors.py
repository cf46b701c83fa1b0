"""An error is JSON in the API, and a page everywhere else."""

from collections.abc import Awaitable, Callable, Mapping

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse, RedirectResponse
from starlette.exceptions import HTTPException

from readmit_dag.errors import ReadmitError, safe_message
from readmit_dag.scoring.inputs import InputError
from readmit_dag.serving.pages import own_name, page


def refusal(
    request: Request, status: int, detail: object, headers: Mapping[str, str] | None = None
) -> Response:
    if request.url.path.startswith(("/api/", "/openapi.json")):
        return JSONResponse({"detail": detail}, status, headers)
    response = page(request, "error.html", status, status=status, detail=detail)
    response.headers.update(headers or {})
    return response


def handle_errors(app: FastAPI) -> None:
    @app.exception_handler(HTTPException)
    def refused(request: Request, error: HTTPException) -> Response:
        path, query = request.url.path, request.url.query
        if error.status_code == 404 and path.endswith("/") and not path.endswith("//"):
            # Starlette's own redirect is to an absolute address, which lacks a proxy's prefix.
            return RedirectResponse(f"../{own_name(request)}{'?' * bool(query)}{query}")
        return refusal(request, error.status_code, error.detail, error.headers)

    @app.exception_handler(RequestValidationError)
    def malformed(request: Request, error: RequestValidationError) -> Response:
        """FastAPI's own answer repeats the input, which JSON can't hold if it is NaN."""
        return refusal(
            request, 422, [{key: each[key] for key in ("type", "loc", "msg")} for each in error.errors()]
        )

    @app.middleware("http")
    async def without_tracebacks(
        request: Request, proceed: Callable[[Request], Awaitable[Response]]
    ) -> Response:
        """The server would log a traceback, and its message could quote a patient's values."""
        try:
            return await proceed(request)
        except InputError as error:
            return refusal(request, 422, error.problems)
        except Exception as error:
            return refusal(request, 503 if isinstance(error, ReadmitError) else 500, safe_message(error))

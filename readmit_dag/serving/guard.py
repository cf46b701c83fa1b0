"""Lets in only requests that are meant for this machine and that carry the token."""

import secrets
from collections.abc import Awaitable, Callable

from fastapi import FastAPI, Request, Response
from fastapi.middleware.trustedhost import TrustedHostMiddleware
from fastapi.responses import PlainTextResponse, RedirectResponse

_COOKIE = "readmit_token"
MAX_BODY_BYTES = 1_000_000
_HEADERS = {
    "Cache-Control": "no-store",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
    "X-Frame-Options": "DENY",
}


def guard(app: FastAPI, token: str) -> None:
    def is_token(given: str | None) -> bool:
        return secrets.compare_digest((given or "").encode(), token.encode())

    async def answer(request: Request, proceed: Callable[[Request], Awaitable[Response]]) -> Response:
        if is_token(request.query_params.get("token")):
            # The token leaves the address bar, where it would be bookmarked or shared.
            redirect = RedirectResponse("./", status_code=303)
            redirect.set_cookie(_COOKIE, token, httponly=True, samesite="strict")
            return redirect
        bearer = request.headers.get("authorization", "").removeprefix("Bearer ")
        if not (is_token(bearer) or is_token(request.cookies.get(_COOKIE))):
            advice = (
                "Open the address that `readmit serve` printed, or send its token as `Authorization: Bearer`."
            )
            return PlainTextResponse(advice, 401, {"WWW-Authenticate": "Bearer"})
        if (
            "transfer-encoding" in request.headers
            or int(request.headers.get("content-length", 0)) > MAX_BODY_BYTES
        ):
            return PlainTextResponse(f"Send at most {MAX_BODY_BYTES:,} bytes, with a Content-Length.", 413)
        return await proceed(request)

    @app.middleware("http")
    async def require_token(request: Request, proceed: Callable[[Request], Awaitable[Response]]) -> Response:
        response = await answer(request, proceed)
        response.headers.update(_HEADERS)
        return response

    # A web page elsewhere could point its own name at 127.0.0.1, and would then send that name.
    app.add_middleware(TrustedHostMiddleware, allowed_hosts=["127.0.0.1", "localhost"], www_redirect=False)

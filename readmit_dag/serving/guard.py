"""Lets in only requests that are meant for this machine, carry the token, and come from no other site."""

import secrets
import time
from collections.abc import Awaitable, Callable
from hashlib import sha256
from urllib.parse import unquote, urlsplit

from fastapi import FastAPI, Request, Response
from fastapi.middleware.trustedhost import TrustedHostMiddleware
from fastapi.responses import RedirectResponse

from readmit_dag.serving.errors import refusal
from readmit_dag.serving.pages import header_text, own_name

MAX_BODY_BYTES = 1_000_000
INVITATION_MINUTES = 15
_HEADERS = {
    "Cache-Control": "no-store",
    # With `no-referrer`, a browser would not name a form's own origin either.
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "X-Frame-Options": "DENY",
}
_SIGN_IN = "Open the address that `readmit serve` printed, or send its token as `Authorization: Bearer`."
_CROSS_SITE = (
    "This form was sent from another site, so nothing was done. If it was not, the proxy must pass on "
    "the address that you opened as X-Forwarded-Host."
)


def _is_from_another_site(request: Request) -> bool:
    """A script sends neither header. Over plain HTTP, a browser sends only `Origin`."""
    if site := request.headers.get("sec-fetch-site"):
        return site != "same-origin"
    if origin := request.headers.get("origin"):
        return urlsplit(origin).netloc != request.headers.get("x-forwarded-host", request.headers["host"])
    return False


def _is_among(given: str, *accepted: str) -> bool:
    return any(secrets.compare_digest(given.encode(errors="replace"), each.encode()) for each in accepted)


def guard(app: FastAPI, token: str, invitation: str | None = None) -> None:
    """An `invitation` signs a browser in as the token does, but only soon after the start."""
    invited_until = time.monotonic() + 60 * INVITATION_MINUTES
    # A cookie can't hold every character that a token can.
    session = sha256(token.encode()).hexdigest()

    def signs_in(request: Request) -> bool:
        invited = [invitation] if invitation and time.monotonic() < invited_until else []
        # A token that was pasted in as it is may have a +, an & or a % in it.
        spellings = request.query_params.get("token", ""), unquote(request.url.query.partition("token=")[2])
        return any(_is_among(each, token, unquote(token), *invited) for each in spellings)

    async def answer(request: Request, proceed: Callable[[Request], Awaitable[Response]]) -> Response:
        # A browser keeps one set of cookies for all of a host's ports.
        cookie = f"readmit_{request.url.port or 80}"
        if request.method == "GET" and signs_in(request):
            # The token leaves the address bar, where it would be bookmarked or shared.
            rest = request.url.query.partition("token=")[0].rstrip("&")
            redirect = RedirectResponse(f"./{own_name(request)}{'?' * bool(rest)}{rest}", 303)
            # A strict cookie would be withheld after a click on another site.
            redirect.set_cookie(cookie, session, httponly=True, samesite="lax")
            return redirect
        bearer = header_text(request, "authorization").removeprefix("Bearer ")
        if not (_is_among(bearer, token) or _is_among(request.cookies.get(cookie, ""), session)):
            return refusal(request, 401, _SIGN_IN, {"WWW-Authenticate": "Bearer"})
        if request.method not in ("GET", "HEAD") and _is_from_another_site(request):
            return refusal(request, 403, _CROSS_SITE)
        if (
            "transfer-encoding" in request.headers
            or int(request.headers.get("content-length", 0)) > MAX_BODY_BYTES
        ):
            return refusal(request, 413, f"Send at most {MAX_BODY_BYTES:,} bytes, with a Content-Length.")
        return await proceed(request)

    @app.middleware("http")
    async def require_token(request: Request, proceed: Callable[[Request], Awaitable[Response]]) -> Response:
        response = await answer(request, proceed)
        response.headers.update(_HEADERS)
        return response

    # A web page elsewhere could point its own name at 127.0.0.1, and would then send that name.
    app.add_middleware(TrustedHostMiddleware, allowed_hosts=["127.0.0.1", "localhost"], www_redirect=False)

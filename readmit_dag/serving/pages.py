"""What every served page shares. Links are relative, so they work behind a proxy at any path."""

from typing import Annotated
from urllib.parse import parse_qsl, quote

from fastapi import Depends, Request
from fastapi.responses import HTMLResponse

from readmit_dag.reports.pages import render


def _path(request: Request) -> str:
    """As the browser has it, where an encoded slash is no folder."""
    return request.scope["raw_path"].decode("latin-1")


def own_name(request: Request) -> str:
    return quote(_path(request).rstrip("/").rpartition("/")[2], safe="%")


def place_of(request: Request) -> dict[str, str]:
    """`root` leads from this page to the server's first."""
    return {"root": "../" * (_path(request).count("/") - 1) or "./", "path": _path(request)[1:]}


def page(request: Request, template: str, status: int = 200, /, **context: object) -> HTMLResponse:
    return HTMLResponse(render(template, **place_of(request), **context), status)


def header_text(request: Request, name: str) -> str:
    """Starlette reads a header as Latin-1, and proxies and scripts send UTF-8."""
    return request.headers.get(name, "").encode("latin-1").decode(errors="replace")


async def _fields(request: Request) -> dict[str, str]:
    return dict(parse_qsl((await request.body()).decode(errors="replace"), keep_blank_values=True))


Fields = Annotated[dict[str, str], Depends(_fields)]

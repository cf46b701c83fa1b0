"""Serves the reports that Dagster's UI links to. A page may not link to a file, and Dagster serves none."""

import mimetypes
import threading
from functools import cache
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import quote, unquote, urlsplit

import dagster as dg

from readmit_dag.storage.hashing import digest
from readmit_dag.storage.releases import current_link

# Above the ports of most services, and below those that systems give to outgoing connections.
_PORTS = range(20_000, 32_768)


def _address(folder: Path) -> tuple[int, str]:
    """Links outlive the server, so its port and the first part of its paths follow from the project's."""
    name = digest(folder)[:8]
    return _PORTS[int(name, 16) % len(_PORTS)], name


def report_link(folder: Path, version: str, page: str) -> str:
    port, name = _address(folder)
    return f"http://127.0.0.1:{port}/{name}/{version}/{quote(page)}"


def _reports(folder: Path) -> dict[str, Path]:
    """By path, all that may be served. A request only picks from it, so none can lead to another file."""
    output, (_, name) = folder / "output", _address(folder)
    built = {
        f"/{name}/{page.parent.name}/{page.name}": page for page in output.glob("store/report/*/*/*.html")
    }
    return built | {f"/{name}/current/{file.name}": file for file in current_link(output).glob("reports/*")}


@cache
def serve_reports(folder: Path) -> ThreadingHTTPServer:
    """Start the server, once, for as long as this process lives."""
    port, name = _address(folder)

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            path, reports = unquote(urlsplit(self.path).path), _reports(folder)
            released = f"/{name}/current/{path.rpartition('/')[2]}"
            # A web page elsewhere could point its own name at 127.0.0.1, and would then send that name.
            if self.headers.get("Host", "").partition(":")[0] not in ("127.0.0.1", "localhost"):
                self.send_error(HTTPStatus.BAD_REQUEST)
            elif path in reports:
                self.send_response(HTTPStatus.OK)
                self.send_header("Content-Type", mimetypes.guess_type(path)[0] or "application/octet-stream")
                self.send_header("Cache-Control", "no-store")
                self.end_headers()
                self.wfile.write(reports[path].read_bytes())
            elif path.startswith(f"/{name}/") and released in reports:
                # A report's links to the other pages, and a report that has been cleaned up.
                self.send_response(HTTPStatus.FOUND)
                self.send_header("Location", quote(released))
                self.end_headers()
            else:
                self.send_error(HTTPStatus.NOT_FOUND, "No such report")

        def log_message(self, format: str, *args: object) -> None:
            """Requests are not logged."""

    server = ThreadingHTTPServer(("127.0.0.1", port), Handler)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    return server


def report_links_sensor(name: str, folder: Path, status: dg.DefaultSensorStatus) -> dg.SensorDefinition:
    """A sensor is evaluated in Dagster's code server, which lives as long as its UI."""

    @dg.sensor(name=name, default_status=status, description="Serves the reports, so that their links open.")
    def keep_serving() -> dg.SkipReason:
        try:
            serve_reports(folder)
        except OSError as error:
            raise dg.Failure(
                f"Reports cannot be served on port {_address(folder)[0]} of 127.0.0.1: {error.strerror}."
            ) from None
        return dg.SkipReason(f"The reports are at {report_link(folder, 'current', 'index.html')}")

    return keep_serving

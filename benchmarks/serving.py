"""Requests to a real `readmit serve` on loopback. The time and memory are the server's and the client's."""

import json
import os
import re
import secrets
import subprocess
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from http.client import HTTPConnection
from pathlib import Path

from benchmarks.measure import READMIT, call, counted
from benchmarks.table import Row

# The kernel counts another process's time in hundredths of a second, so quick requests need many turns.
_LEAST_REQUESTS, _LEAST_SECONDS = 5, 1.0


@contextmanager
def _server(project: Path, token: str) -> Iterator[HTTPConnection]:
    command = [*READMIT, "serve", project, "--port", "0"]
    environment = os.environ | {"READMIT_TOKEN": token, "PYTHONUNBUFFERED": "1"}
    with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, text=True) as server:
        try:
            port = re.search(r"127\.0\.0\.1:(\d+)", server.stdout.readline())[1]
            with closing(HTTPConnection("127.0.0.1", int(port))) as connection:
                yield connection
        finally:
            server.terminate()


def _repeat(project: Path, path: str, body: dict | None) -> tuple[int, float, int]:
    token = secrets.token_urlsafe()
    headers = {"Authorization": f"Bearer {token}", "Connection": "close"}
    if body:
        body, headers["Content-Type"] = json.dumps(body), "application/json"

    def ask() -> bytes:
        connection.request("POST" if body else "GET", path, body, headers)
        response = connection.getresponse()
        assert response.status == 200, f"{path}: status {response.status}"
        return response.read()

    with _server(project, token) as connection:
        # This request waits out the server's start.
        connection.request("GET", "/docs", headers=headers)
        connection.getresponse().read()
        started = time.perf_counter()
        answer = ask()
        first = time.perf_counter() - started
        with counted():
            requests, deadline = 0, time.perf_counter() + _LEAST_SECONDS
            while requests < _LEAST_REQUESTS or time.perf_counter() < deadline:
                ask()
                requests += 1
    return requests, first, len(answer)


def request(name: str, project: Path, path: str, body: dict | None = None, against: Row | None = None) -> Row:
    """A body is sent as JSON. The first request loads the model, so it is told apart."""
    measured = call(_repeat, project, path, body)
    requests, first, size = measured.result
    facts = f"mean of {requests:,} requests, after a first of {first:.2f} s; {size:,} bytes"
    return Row(name, measured.times(1 / requests), against, facts)

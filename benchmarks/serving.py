"""Requests to a real `readmit serve` on loopback. The time and memory are the server's and the client's."""

import json
import os
import re
import secrets
import subprocess
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from functools import partial
from html import unescape
from http.client import HTTPConnection
from pathlib import Path
from random import Random
from statistics import median
from urllib.parse import urlencode, urljoin

from benchmarks.measure import READMIT, call, counted
from benchmarks.table import Row

# The kernel counts another process's time in hundredths of a second, so quick requests need many turns.
_LEAST_REQUESTS, _LEAST_SECONDS = 5, 1.0
_TOKEN = secrets.token_urlsafe()
_FORM = "application/x-www-form-urlencoded"
_INPUT = re.compile(r'<input(?: type="hidden")? name="([^"]+)" value="([^"]*)"')
_SELECT = re.compile(r'<select name="([^"]+)"(?:(?!</select>).)*?<option selected>([^<]*)', re.DOTALL)
_STEPS = "opening", "looking up", "predicting"


def _ask(port: int, path: str, body: str | None = None, kind: str = "application/json") -> bytes:
    """As a browser does, it follows a form's redirect."""
    with closing(HTTPConnection("127.0.0.1", port)) as connection:
        headers = {"Authorization": f"Bearer {_TOKEN}", "Connection": "close", "Content-Type": kind}
        connection.request("POST" if body else "GET", path, body, headers)
        response = connection.getresponse()
        answer = response.read()
    if response.status == 303:
        return _ask(port, urljoin(path, response.headers["Location"]))
    assert response.status == 200, f"{path}: status {response.status}"
    return answer


@contextmanager
def _server(project: Path) -> Iterator[int]:
    """Yields its port."""
    command = [*READMIT, "serve", project, "--port", "0"]
    environment = os.environ | {"READMIT_TOKEN": _TOKEN, "PYTHONUNBUFFERED": "1"}
    with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, text=True) as server:
        try:
            port = int(re.search(r"127\.0\.0\.1:(\d+)", server.stdout.readline())[1])
            # This request waits out the server's start.
            _ask(port, "/docs")
            yield port
        finally:
            server.terminate()


def _repeat(project: Path, path: str, body: dict | None) -> tuple[int, float, int]:
    with _server(project) as port:
        ask = partial(_ask, port, path, body and json.dumps(body))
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


def _use_form(port: int, study: str, pause: float, patient_id: str) -> list[float]:
    """One person's wait at each of `_STEPS`. They predict from the patient's values, with another age."""
    waits, random = [], Random(patient_id)

    def step(fields: dict[str, str]) -> str:
        time.sleep(random.uniform(0, 2 * pause))
        started = time.perf_counter()
        page = _ask(port, f"/form/{study}", urlencode(fields), _FORM).decode()
        waits.append(time.perf_counter() - started)
        assert ('id="risk"' in page) == bool(fields)
        return page

    step({})
    page = step({"look_up_patient": patient_id})
    shown = {name: unescape(text) for field in (_INPUT, _SELECT) for name, text in field.findall(page)}
    step(shown | {"factor:age": "81", "predict": ""})
    return waits


def _crowd(project: Path, study: str, patient_ids: list[str], people: int, pause: float):
    with _server(project) as port, ThreadPoolExecutor(people) as browsers:
        use = partial(_use_form, port, study, pause)
        first = max(map(max, browsers.map(use, patient_ids[:people])))
        with counted():
            return first, list(browsers.map(use, patient_ids[people:]))


def form_users(
    name: str,
    project: Path,
    study: str,
    patient_ids: list[str],
    people: int,
    against: Row | None = None,
    pause: float = 0,
) -> Row:
    """`pause` is the mean time that a person takes before each step. The row's time is for one patient.

    None is looked up twice. Each person's first meets a server that has loaded nothing, and is told apart.
    """
    measured = call(_crowd, project, study, patient_ids, people, pause)
    first, waits = measured.result
    steps = zip(_STEPS, zip(*waits, strict=True), strict=True)
    facts = ", ".join(f"{step} {median(own):.2f} ({max(own):.2f})" for step, own in steps)
    facts = f"median (longest) wait in s: {facts}\n{len(waits)} patients, after a first wait of {first:.2f} s"
    return Row(name, measured.times(1 / len(waits)), against, facts)

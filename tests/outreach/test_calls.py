"""Recording calls through the server, and what becomes of them."""

import csv
import io
import itertools
import json
import re
import shutil
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime

import httpx2
import pytest

from readmit_dag.registry.calls import NewCall, record_call
from tests.serving.servers import READMIT, add_settings, client_of, serving
from tests.support import free_port, readmit, warehouse

pytestmark = pytest.mark.slow
NOTE = '=HYPERLINK("x") <script>é</script>\n\'; DROP TABLE calls; --'


def listed(project):
    query = "SELECT DISTINCT patient_id FROM results.worklist WHERE study = 'stays' ORDER BY ALL"
    return [name for (name,) in warehouse(project, query)]


def entries(client, patient):
    return client.get("/api/calls", params={"patient_id": patient}).json()


def logged(project):
    lines = (
        line for file in (project / "output/state/access").iterdir() for line in file.read_text().splitlines()
    )
    return [(each["user"], each["action"], each["patient_ids"]) for each in map(json.loads, lines)]


def test_a_call_shows_at_once_stays_text_and_is_logged_with_its_user(tiny):
    patient = listed(tiny)[0]
    call = {"patient_id": patient, "outcome": "call_back", "note": NOTE}
    # Without the setting, the header is anyone's claim.
    assert (
        client_of(tiny, **{"X-User": "boss"}).post("/api/calls", json=call).json()["recorded_by"] == "unknown"
    )
    add_settings(tiny, '[serve]\nuser_header = "X-User"')
    client = client_of(tiny, **{"X-User": "infirmière".encode()})
    client.post("/api/calls", json=call | {"outcome": "reached"})
    assert [(each["outcome"], each["note"], each["recorded_by"]) for each in entries(client, patient)] == [
        ("call_back", NOTE, "unknown"),
        ("reached", NOTE, "infirmière"),
    ]
    page = client.get("/worklist/patient", params={"id": patient}).text
    assert "&lt;script&gt;" in page
    assert "<script>" not in page
    export = client.get("/worklist/to-call.csv?status=reached").content.decode("utf-8-sig")
    (row,) = csv.DictReader(io.StringIO(export))
    assert (row["Patient"], row["Status"]) == (patient, "Reached")
    assert re.fullmatch(r"(under )?\d+%", row["Risk"])
    client.get("/worklist/index.html?status=reached")
    client.post("/api/studies/stays/predict", json={"patient_id": patient})
    client.post("/form/stays", data={"look_up_patient": patient})
    actions = ["call", "view", "view", "export", "view", "view", "view"]
    assert logged(tiny)[1:] == [("infirmière", action, [patient]) for action in actions]
    for address in ("/worklist/worklist.csv", "/api/studies/stays/worklist"):
        client.get(address)
        assert set(logged(tiny)[-1][2]) >= set(listed(tiny))


def test_a_bad_call_is_refused_with_its_reason_and_a_repeated_one_is_recorded_once(tiny):
    client, patient = client_of(tiny), listed(tiny)[0]
    call = {"patient_id": patient, "outcome": "reached"}
    for wrong, words in (
        ({"patient_id": "nobody"}, "no patient with that id"),
        ({"outcome": "maybe"}, "no_answer"),
        ({"note": "x" * 2001}, "2000"),
        ({"outcome": "call_back", "call_back_on": "2001-01-01"}, "from today"),
        ({"outcome": "withdrawn"}, "which entry"),
        ({"corrects": 7}, "no call with that id"),
    ):
        answer = client.post("/api/calls", json=call | wrong)
        assert (answer.status_code, words in answer.text) == (422, True), wrong
    address = f"/worklist/patient?id={patient}"
    refused = client.post(address, data={"note": "Keep this"})
    assert (refused.status_code, "Keep this" in refused.text) == (422, True)
    assert entries(client, patient) == entries(client, "nobody") == []
    for _ in range(2):
        client.post("/api/calls", json=call, headers={"Idempotency-Key": "a"})
        client.post(address, data={"outcome": "declined", "key": "b"})
    client.post(address, data={"outcome": "no_answer", "key": "b"})
    assert [each["outcome"] for each in entries(client, patient)] == ["reached", "declined", "no_answer"]
    passed = {"outcome": "call_back", "call_back_on": "2001-01-01", "corrects": 1}
    assert client.post("/api/calls", json=call | passed).is_success
    assert "held-out patients whom the model would have flagged" in client.get("/worklist/impact.html").text


def test_a_browsers_post_from_another_site_is_refused_even_with_the_proxys_token(tiny):
    client, call = client_of(tiny), {"patient_id": listed(tiny)[0], "outcome": "reached"}
    for headers, status in (
        ({"Sec-Fetch-Site": "cross-site"}, 403),
        ({"Sec-Fetch-Site": "same-site", "Origin": "http://127.0.0.1"}, 403),
        ({"Origin": "http://elsewhere.example"}, 403),
        ({"Origin": "http://127.0.0.1:9"}, 403),
        ({"Origin": "null"}, 403),
        ({"Sec-Fetch-Site": "same-origin"}, 200),
        ({"Origin": "http://ward.example", "X-Forwarded-Host": "ward.example"}, 200),
        ({}, 200),
    ):
        assert client.post("/api/calls", json=call, headers=headers).status_code == status, headers
    assert len(entries(client, call["patient_id"])) == 3


def test_the_apis_description_has_the_fields_that_it_gives_and_the_sign_in(tiny):
    client = client_of(tiny)
    schema = client.get("/openapi.json").json()
    for address, name in (("studies", "Study"), ("studies/stays/worklist", "Listed")):
        assert (
            client.get(f"/api/{address}").json()[0].keys()
            == schema["components"]["schemas"][name]["properties"].keys()
        )
    assert all(
        operation["security"] for methods in schema["paths"].values() for operation in methods.values()
    )
    assert all(words in client.get("/docs").text for words in ("curl", "no_answer", "Signing in", "integer"))


@pytest.mark.scenario
def test_the_report_cautions_once_over_a_tenth_of_its_training_rows_were_called(tiny):
    trained_on = (
        "SELECT patient_id, encounter_id FROM results.predictions WHERE study = 'stays' AND split = 'cv'"
    )
    episodes = sorted(set(warehouse(tiny, trained_on)))
    tenth, caution = len(episodes) // 10, "Trained on patients who were called"
    for called, is_cautioned in ((episodes[:tenth], False), (episodes[tenth : tenth + 1], True)):
        for patient, encounter in called:
            record_call(
                tiny / "output",
                NewCall(patient, "no_answer", "nurse", encounter_id=encounter),
                datetime.now(UTC),
            )
        shutil.rmtree(tiny / "output/store/evaluation")
        shutil.rmtree(tiny / "output/store/report")
        readmit("run", tiny, "--study", "stays")
        assert (caution in (tiny / "output/current/reports/stays.html").read_text()) == is_cautioned


@pytest.mark.scenario
def test_twenty_callers_lose_no_confirmed_call_to_a_run_or_a_kill_and_a_backup_restores_them(tiny, tmp_path):
    patients, port, confirmed, is_over = listed(tiny), free_port(), [], False
    headers = {"Authorization": "Bearer token"}

    def work(caller):
        with httpx2.Client(
            base_url=f"http://127.0.0.1:{port}", headers=headers, trust_env=False, timeout=60
        ) as http:
            for number in itertools.takewhile(lambda _: not is_over, itertools.count()):
                call = {
                    "patient_id": patients[caller % len(patients)],
                    "outcome": "reached",
                    "note": f"{caller} {number}",
                }
                try:
                    http.post("/api/calls", json=call).raise_for_status()
                    confirmed.append(call["note"])
                except httpx2.TransportError:
                    time.sleep(0.5)
                time.sleep(0.5)

    def wait_for(more):
        enough = len(confirmed) + more
        while len(confirmed) < enough and not any(caller.done() for caller in callers):
            time.sleep(0.01)

    def notes():
        client = client_of(tiny)
        return [each["note"] for patient in patients for each in entries(client, patient)]

    with ThreadPoolExecutor(20) as pool:
        try:
            with serving(tiny, "token", port) as server:
                callers = [pool.submit(work, caller) for caller in range(20)]
                wait_for(20)
                before_run = set(confirmed)
                run = subprocess.Popen([*READMIT, "run", tiny], stdout=subprocess.DEVNULL)
                wait_for(30)
                server.process.kill()
            with serving(tiny, "token", port):
                assert run.wait() == 0
                wait_for(20)
                before_backup = set(confirmed)
                readmit("backup", tmp_path / "backup", tiny)
                wait_for(20)
        finally:
            is_over = True
    assert [caller.result() for caller in callers] == [None] * 20
    stored = notes()
    assert len(stored) == len(set(stored))
    assert set(confirmed) <= set(stored)
    assert before_run <= {note for (note,) in warehouse(tiny, "SELECT note FROM results.calls")}

    assert "not there yet" in readmit("backup", tmp_path / "backup", tiny, status=2)
    (tiny / "output/state/calls.sqlite").write_bytes(b"damaged" * 1000)
    assert "calls.sqlite is damaged" in readmit("run", tiny, status=1)
    readmit("models", tiny, "--set-damaged-aside")
    assert "fewer calls or flags than at the last release" in readmit("run", tiny)
    shutil.rmtree(tiny / "output/state")
    shutil.copytree(tmp_path / "backup", tiny / "output/state")
    assert before_backup <= set(notes())

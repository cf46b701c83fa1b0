"""`dagster dev -w workspace.yaml`, in a real browser."""

import os
import socket
import sys
import time
from urllib.parse import urlparse

import pytest
from playwright.sync_api import expect

from tests.support import ROOT, free_port, running

pytestmark = pytest.mark.slow
PATIENCE_MS = 120_000


@pytest.fixture
def address(page, project):
    port = free_port()
    command = [sys.executable, "-m", "dagster", "dev", "-w", "workspace.yaml", "--port", str(port)]
    environment = {name: value for name, value in os.environ.items() if name != "DAGSTER_HOME"}
    environment["READMIT_PROJECT"] = str(project)
    with running(command, cwd=ROOT, env=environment):
        for _ in range(240):
            with socket.socket() as client:
                if client.connect_ex(("127.0.0.1", port)) == 0:
                    break
            time.sleep(0.5)
        yield f"http://127.0.0.1:{port}"


def test_materialize_all_succeeds_and_the_ui_shows_checks_and_calls_no_other_host(page, address, project):
    published, hosts = (project / "output/current").resolve(), set()

    def stay_on_this_machine(route):
        hosts.add(urlparse(route.request.url).hostname)
        route.continue_() if route.request.url.startswith(address) else route.abort()

    page.route("**/*", stay_on_this_machine)
    page.goto(f"{address}/asset-groups")
    page.get_by_role("button", name="Materialize all").click()
    with page.expect_response(lambda response: "LaunchPipelineExecution" in response.url):
        pass
    page.goto(f"{address}/runs")
    expect(page.get_by_text("Success").first).to_be_visible(timeout=PATIENCE_MS)
    assert (project / "output/current").resolve() != published
    page.goto(f"{address}/assets/staged/encounters?view=checks")
    expect(page.get_by_text("Passed").first).to_be_visible(timeout=PATIENCE_MS)
    assert hosts == {"127.0.0.1"}

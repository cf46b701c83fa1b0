"""Dagster's UI, in a real browser."""

import os
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from urllib.parse import urlparse

import pytest
from playwright.sync_api import expect

from tests.dag.host import small_project
from tests.support import ROOT, free_port, readmit, running

pytestmark = pytest.mark.slow
PATIENCE_MS = 120_000


ENVIRONMENT = {
    name: value for name, value in os.environ.items() if name not in ("DAGSTER_HOME", "READMIT_PROJECT")
}


def wait_for(port):
    for _ in range(480):
        with socket.socket() as client:
            if client.connect_ex(("127.0.0.1", port)) == 0:
                return
        time.sleep(0.5)
    pytest.fail(f"Nothing listens on {port}")


@contextmanager
def ui(page, *command, **environment):
    """Yield the UI's address. Its pages must call no other machine."""
    port, hosts = free_port(), set()

    def stay_on_this_machine(route):
        hosts.add(host := urlparse(route.request.url).hostname)
        route.continue_() if host == "127.0.0.1" else route.abort()

    page.context.route("**/*", stay_on_this_machine)
    with running([sys.executable, *command, "--port", str(port)], cwd=ROOT, env=ENVIRONMENT | environment):
        wait_for(port)
        yield f"http://127.0.0.1:{port}"
    assert hosts == {"127.0.0.1"}


def click_report_link(page, address, study):
    page.goto(f"{address}/assets/report/{study}")
    link = page.get_by_role("link", name=f"/{study}.html").first
    wait_for(urlparse(link.get_attribute("href", timeout=PATIENCE_MS)).port)
    with page.expect_popup() as opened:
        link.click()
    return opened.value


@pytest.mark.scenario
def test_under_the_workspace_materialize_all_succeeds_and_the_report_opens(page, project):
    published = (project / "output/current").resolve()
    with ui(page, "-m", "dagster", "dev", "-w", "workspace.yaml", READMIT_PROJECT=str(project)) as address:
        page.goto(f"{address}/asset-groups")
        with page.expect_response(lambda response: "LaunchPipelineExecution" in response.url):
            page.get_by_role("button", name="Materialize all").click()
        page.goto(f"{address}/runs")
        expect(page.get_by_text("Success").first).to_be_visible(timeout=PATIENCE_MS)
        assert (project / "output/current").resolve() != published
        page.goto(f"{address}/assets/staged/encounters?view=checks")
        expect(page.get_by_text("Passed").first).to_be_visible(timeout=PATIENCE_MS)
        report = click_report_link(page, address, "stays")
        expect(report.get_by_text("Simulated data").first).to_be_visible()
        report.get_by_role("link", name="All studies").click()
        expect(report.get_by_role("link", name="Data quality")).to_be_visible()


@pytest.mark.scenario
def test_readmit_ui_keeps_its_settings_in_a_path_with_brackets_and_opens_a_report(page, tmp_path):
    folder = small_project(tmp_path / "ward [3]", "visits")
    readmit("run", folder)
    with ui(page, "-c", "from readmit_dag.cli.main import app; app()", "ui", folder) as address:
        assert '"telemetryEnabled": false' in page.request.get(address).text()
        report = click_report_link(page, address, "visits")
        expect(report.get_by_text("Too few events").first).to_be_visible()


def test_in_a_fresh_checkout_the_demo_is_simulated_by_its_first_asset_and_not_by_the_import(tmp_path):
    script = """
import pathlib, dagster as dg, readmit_dag.simulation
from readmit_dag.definitions import defs

dg.Definitions.validate_loadable(defs)
assert not list(pathlib.Path().iterdir())
assert defs.resolve_schedule_def("nightly").default_status.value == "RUNNING"
readmit_dag.simulation.DEMO_PATIENTS = 20
selection = [dg.AssetKey("simulated_hospital"), dg.AssetKey(["extract", "patients"])]
defs.resolve_job_def("refresh").execute_in_process(asset_selection=selection)
"""
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, env=ENVIRONMENT, check=True)
    assert list(tmp_path.glob("readmit-demo/output/store/extract/patients/*"))

"""Studies in several processes."""

import subprocess
import sys
import time
from datetime import UTC, datetime
from pathlib import Path

import pytest

from readmit_dag.pipeline import side_by_side
from readmit_dag.pipeline.graph import Graph
from readmit_dag.pipeline.training import TrainingSetStep
from tests.support import build, graph_of, readmit, warehouse

pytestmark = pytest.mark.slow
RISKS = "SELECT model, encounter_id, split, risk FROM results.predictions ORDER BY ALL"
# Starts a worker as a run does, prints its process id, and waits to be killed.
RUN = """
import os, time
from readmit_dag.pipeline.side_by_side import _worker
with _worker():
    print(open(f"/proc/self/task/{os.getpid()}/children").read(), flush=True)
    time.sleep(600)
"""


@pytest.mark.scenario
def test_workers_retrain_once_and_give_the_risks_of_one_process(project, monkeypatch):
    risks, settings = warehouse(project, RISKS), project / "readmit.toml"
    settings.write_text('workers = 2\nmemory_limit = "2GB"\n' + settings.read_text())
    (project / "studies/rare.toml").write_text('extends = "heart_failure_30d"\n[cohort]\nmin_age = 118\n')
    monkeypatch.setattr(side_by_side, "LEAST_ROWS", 0)
    monkeypatch.setattr(TrainingSetStep, "job", lambda *_: pytest.fail("The run itself has trained."))
    printed = readmit("run", project, "--retrain")
    assert "because retraining was asked for" in printed
    assert len(list(project.glob("output/state/models/stays/*"))) == 2
    assert warehouse(project, "SELECT model_id[:4] FROM results.studies WHERE study = 'stays'") == [("0002",)]
    assert warehouse(project, RISKS) == risks


def test_a_night_that_has_seen_retraining_due_leaves_it_to_the_workers(tiny, monkeypatch):
    settings = tiny / "readmit.toml"
    settings.write_text(settings.read_text().replace("36500", '1\nworkers = 2\nmemory_limit = "2GB"'))
    graph = graph_of(tiny, is_night=True, now=datetime(2100, 1, 1, tzinfo=UTC))
    assert not graph.is_up_to_date()

    def in_this_process(graph, project, waiting, count):
        build(Graph(graph.run).studies["stays"].model)

    monkeypatch.setattr(side_by_side, "LEAST_ROWS", 0)
    monkeypatch.setattr(side_by_side, "_build", in_this_process)
    side_by_side.build_side_by_side(graph, ["stays", "windows"])
    assert graph.studies["stays"].model.is_up_to_date()


def is_alive(process_id):
    try:
        return Path(f"/proc/{process_id}/stat").read_text().rpartition(") ")[2][0] != "Z"
    except (FileNotFoundError, ProcessLookupError):
        return False


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_a_killed_run_leaves_no_worker():
    with subprocess.Popen([sys.executable, "-c", RUN], stdout=subprocess.PIPE, text=True) as run:
        worker = int(run.stdout.readline())
        assert is_alive(worker)
        run.kill()
    deadline = time.monotonic() + 60
    while is_alive(worker):
        assert time.monotonic() < deadline
        time.sleep(0.05)

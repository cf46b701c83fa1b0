"""The two settings, and what they do without a cluster."""

import os
import socket
import subprocess
import sys
import threading
import time
import warnings
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import polars as pl
import pytest
from imblearn.pipeline import make_pipeline
from joblib import effective_n_jobs
from sklearn.ensemble import RandomForestClassifier
from threadpoolctl import threadpool_info

from readmit_dag.errors import ReadmitError, SettingsError
from readmit_dag.settings.project import load_project
from readmit_dag.training.candidates import CandidateSet
from readmit_dag.training.catalogue import STEPS
from readmit_dag.training.folds import Fold
from readmit_dag.training.parallel import fitting_on, in_parallel, on_cluster_or_here, swarm_workers
from readmit_dag.training.risk_model import Calibration, RiskModel
from readmit_dag.training.rows import Rows
from tests.scale.tasks import most_threads, own_study
from tests.support import ROOT, build, free_port, graph_of, readmit, warehouse, write_project


def thread_name():
    time.sleep(0.02)
    return threading.current_thread().name


@pytest.mark.parametrize("workers", [1, 2, 5])
def test_as_many_tasks_run_at_once_as_there_are_workers(workers):
    with fitting_on(workers):
        assert len(set(on_cluster_or_here(thread_name, [()] * 15))) == workers
        with swarm_workers(restarts=5):
            assert effective_n_jobs(None) == workers


def test_a_task_starts_no_threads_or_processes_of_its_own():
    def inside():
        with swarm_workers(restarts=5):
            jobs = effective_n_jobs(None)
        return jobs, len(set(in_parallel(thread_name, [()] * 2))), most_threads(None)

    before = threadpool_info()
    with fitting_on(2):
        assert set(in_parallel(inside, [()] * 4)) == {(1, 1, 1)}
    assert threadpool_info() == before


@pytest.fixture
def restless_threads():
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    yield
    sys.setswitchinterval(interval)


def test_forests_in_threads_leave_the_warning_filters_alone(restless_threads):
    rows = np.random.default_rng(0).random((50, 3))

    def fit():
        for _ in range(5):
            RandomForestClassifier(6).fit(rows, rows[:, 0] > 0.5)
            warnings.warn("unwanted", stacklevel=1)
        warnings.warn("wanted", stacklevel=1)

    with warnings.catch_warnings(record=True) as warned, fitting_on(3):
        warnings.simplefilter("default")
        warnings.filterwarnings("ignore", "unwanted")
        filters = list(warnings.filters)
        in_parallel(fit, [()] * 12)
        assert ([str(each.message) for each in warned], warnings.filters) == (["wanted"], filters)


def test_a_forest_that_serves_in_threads_leaves_the_warning_filters_alone(restless_threads):
    rows = pl.DataFrame({"pulse": np.arange(50.0)}).with_columns(checkpoint_days=None, window_days=None)
    rows = rows.cast({"checkpoint_days": pl.Int32, "window_days": pl.Int32})
    forest = make_pipeline(RandomForestClassifier(30)).fit(rows.select("pulse"), rows["pulse"] > 25)
    model = RiskModel([forest], [1], Calibration([(None, None)], [1.0], [0.0], [0.5]))
    with warnings.catch_warnings(record=True) as warned, ThreadPoolExecutor(4) as threads:
        filters = list(warnings.filters)
        list(threads.map(model.risks, [rows] * 24))
        assert (warned, warnings.filters) == ([], filters)


def test_every_model_gets_a_float32_matrix(tmp_path):
    training = build(own_study(tmp_path, 'effort = "quick"').training)
    rows = Rows.read(training.output.folder, "train")
    context = CandidateSet(training.study, training.project.effort, rows.inputs.columns).context
    fold, columns = Fold(rows, rows.folds(2, 0) == 0, context), tuple(rows.inputs.columns)
    encoded = [("fence", "median", "chi_square", "encode"), ("kmodes", "rank"), ("compact",)]
    later = STEPS.keys() - {"standardise"}.union(*encoded)
    for steps in [
        *((*start, "standardise") for start in encoded),
        *((*encoded[1], "standardise", step) for step in later),
    ]:
        prepared = fold.prepared((columns, *steps))
        assert prepared.training.dtype == prepared.validation.dtype == np.float32, steps


@pytest.mark.acceptance
def test_polars_gets_as_many_threads_as_there_are_workers(tmp_path):
    own_study(tmp_path, "workers = 3")
    script = (
        "from pathlib import Path; from readmit_dag.cli.running import check_project; "
        f"check_project(Path({str(tmp_path)!r})); import polars; print(polars.thread_pool_size())"
    )
    printed = subprocess.check_output([sys.executable, "-c", script], cwd=ROOT, text=True)
    assert printed.splitlines()[-1] == "3"


def test_a_validation_limits_polars_too(tmp_path, monkeypatch):
    monkeypatch.setenv("POLARS_MAX_THREADS", "1")
    own_study(tmp_path, "workers = 3")
    assert "no saved model" in readmit("validate", tmp_path, tmp_path, status=2)
    assert os.environ["POLARS_MAX_THREADS"] == "3"


@pytest.mark.parametrize(
    "address",
    ["host:8786", "tcp://host", "http://host:8786", "tcp://host:99999", "tcp://:8786", "tls://a:1/b", ""],
)
def test_a_malformed_address_is_refused(tmp_path, address):
    with pytest.raises(SettingsError, match=r'readmit\.toml: scheduler: .* like "tcp://host:8786"'):
        load_project(write_project(tmp_path, f'scheduler = "{address}"'))


@pytest.mark.parametrize(
    "address", ["tcp://dask-1.example.org:8786", "tls://127.0.0.1:1", "tcp://[::1]:8786"]
)
def test_names_and_numbers_are_addresses(tmp_path, address):
    assert load_project(write_project(tmp_path, f'scheduler = "{address}"')).settings.scheduler == address


def test_without_the_extra_the_error_says_how_to_install_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(SettingsError, match=r"\.\[dask\]"), fitting_on(1, f"tcp://127.0.0.1:{free_port()}"):
        pass


def test_a_port_that_listens_and_never_answers_is_not_waited_for(monkeypatch):
    monkeypatch.setattr("readmit_dag.training.cluster.SECONDS_TO_CONNECT", 0.2)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        address = f"tcp://127.0.0.1:{silent.getsockname()[1]}"
        with pytest.raises(ReadmitError, match="cannot be reached"), fitting_on(1, address):
            pass


@pytest.mark.scenario
def test_a_scheduler_that_is_down_matters_only_when_there_is_something_to_fit(project, monkeypatch):
    monkeypatch.setenv("POLARS_MAX_THREADS", "1")  # so that the run's own is undone
    monkeypatch.setattr("readmit_dag.training.cluster.SECONDS_TO_CONNECT", 0.5)
    address, settings = f"tcp://127.0.0.1:{free_port()}", project / "readmit.toml"
    keys = [step.key for step in graph_of(project).studies["stays"].until("reports")]
    settings.write_text(f'workers = 1\nscheduler = "{address}"\n{settings.read_text()}')
    readmit("run", project)
    assert [step.key for step in graph_of(project).studies["stays"].until("reports")] == keys

    risks = "SELECT * FROM results.predictions ORDER BY ALL"
    before = warehouse(project, risks)
    printed = readmit("run", project, "--retrain", status=1)
    assert f"{address} cannot be reached" in printed
    assert "or remove `scheduler` from readmit.toml" in printed
    assert warehouse(project, risks) == before

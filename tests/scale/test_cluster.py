"""Fits on a real scheduler and two workers."""

import json
import shutil
import subprocess
import time
from contextlib import ExitStack

import dask
import numpy as np
import psutil
import pytest

from readmit_dag.errors import ReadmitError
from readmit_dag.training.parallel import fitting_on, on_cluster_or_here
from tests.scale import tasks
from tests.scale.clusters import cluster_of
from tests.scale.tasks import own_study, results_of
from tests.support import ROOT, graph_of, readmit, write_files

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore:The network was still improving")]
NUMBERS = np.arange(5)


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with cluster_of(2, tmp_path_factory.mktemp("cluster")) as cluster:
        yield cluster


@pytest.fixture(scope="module")
def of_one_worker(tmp_path_factory):
    results = results_of(own_study(tmp_path_factory.mktemp("alone"), "workers = 1"))
    assert all(results[name] for name in ("out_of_fold", "predictions", "swarm_subsets", "learning_curve"))
    return results


@pytest.fixture
def impatient(monkeypatch):
    for name in ("SECONDS_TO_CONNECT", "SECONDS_OF_PATIENCE", "SECONDS_BETWEEN_CHECKS"):
        monkeypatch.setattr(f"readmit_dag.training.cluster.{name}", 1)


def run_on(cluster, work, *arguments):
    with fitting_on(1, cluster.address):
        return on_cluster_or_here(work, [arguments])[0]


@pytest.mark.scenario
def test_two_workers_give_the_results_of_one(tmp_path, of_one_worker):
    assert results_of(own_study(tmp_path, "workers = 2")) == of_one_worker


@pytest.mark.scenario
def test_a_cluster_gives_the_results_of_one_worker(tmp_path, cluster, of_one_worker):
    calls, data = cluster.tasks_done("call"), cluster.tasks_done("bytes")
    assert results_of(own_study(tmp_path, f'scheduler = "{cluster.address}"')) == of_one_worker
    # Two folds have 12 trials and 4 preparations each. Three swarms have 10 cycles each.
    assert cluster.tasks_done("call") - calls >= 2 * 12 + 3 * 10
    assert cluster.tasks_done("bytes") - data == 2 * 4 + 3


def test_workers_get_no_ids_names_or_categories(tmp_path, cluster):
    held = set()

    def look(doing):
        held.update(*client.run(lambda dask_worker: [*map(repr, dask_worker.data.values())]).values())

    with cluster.client() as client:
        settings = f'effort = "quick"\nscheduler = "{cluster.address}"'
        results_of(own_study(tmp_path, settings, 'recipe = "yardsticks"', on_progress=look))
    assert sum("TransformedFold" in data for data in held) == 3
    assert not any(text in data for data in held for text in ("v1234", "north", "pulse", "polars"))


def test_a_worker_uses_one_thread_and_the_client_no_port(cluster):
    def listening():
        return [found for found in psutil.Process().net_connections() if found.status == "LISTEN"]

    before = listening()
    with fitting_on(1, cluster.address):
        assert set(on_cluster_or_here(tasks.most_threads, [(NUMBERS,)] * 4)) == {1}
        assert listening() == before


def test_an_error_on_a_worker_quotes_no_value_here_or_in_its_log(cluster):
    with pytest.raises(
        ReadmitError, match=r"On a Dask worker: Unexpected ValueError at .*tasks\.py"
    ) as raised:
        run_on(cluster, tasks.quote, np.array(["Smith"], object))
    assert "Smith" not in str(raised.value) + cluster.logs()


@pytest.mark.scenario
def test_killing_the_worker_that_holds_the_data_loses_nothing(tmp_path, cluster, of_one_worker):
    killed = []

    def kill_mid_swarm(doing):
        if "swarm [" in doing and not killed:
            holders = client.run(
                lambda dask_worker: (
                    any(key.startswith("bytes") for key in dask_worker.data) and dask_worker.name
                )
            )
            killed.extend(filter(None, holders.values()))
            for name in killed:
                cluster.kill(name)
                cluster.start_worker(name)

    with cluster.client() as client:
        steps = own_study(tmp_path, f'scheduler = "{cluster.address}"', on_progress=kill_mid_swarm)
        assert results_of(steps) == of_one_worker
    assert killed
    cluster.wait_for(2)


@pytest.mark.filterwarnings("ignore:Mismatched versions")
def test_workers_must_be_there_and_have_the_same_software(tmp_path, impatient):
    other = tmp_path / "other"
    for name in ("readmit_dag", "sql"):
        shutil.copytree(ROOT / name, other / name)
    write_files(
        other,
        {"readmit_dag/estimators/_new.py": "", "numpy-1.0.dist-info/METADATA": "Name: numpy\nVersion: 1.0\n"},
    )
    # An empty package hides the real one.
    lacking = write_files(tmp_path / "lacking", {"readmit_dag/__init__.py": ""})
    with cluster_of(0, tmp_path) as cluster:
        with pytest.raises(ReadmitError, match=r"has no workers\. Start some with `dask worker tcp"):
            run_on(cluster, np.sum, NUMBERS)
        for path, words in [(other, "has other readmit-dag code; numpy 1.0, not"), (lacking, "cannot load")]:
            cluster.start_worker("unfit", path)
            cluster.wait_for(1)
            with pytest.raises(ReadmitError, match=f"{words}.*Install this machine's readmit-dag"):
                run_on(cluster, np.sum, NUMBERS)
            cluster.kill("unfit")
        assert cluster.tasks_done("bytes") == 0


def test_tls_works_by_dasks_configuration_and_a_dying_scheduler_ends_the_fit(tmp_path, monkeypatch):
    key, certificate = tmp_path / "key.pem", tmp_path / "certificate.pem"
    making = "openssl req -x509 -newkey rsa:2048 -nodes -days 1 -subj /CN=dask"
    subprocess.run([*making.split(), "-keyout", key, "-out", certificate], check=True, capture_output=True)
    own = {"key": str(key), "cert": str(certificate)}
    files = {"ca-file": str(certificate), "scheduler": own, "worker": own, "client": own}
    configuration = {"distributed": {"comm": {"require-encryption": True, "tls": files}}}
    # This process has read Dask's files already.
    tls = {"distributed.comm.tls.ca-file": str(certificate), "distributed.comm.tls.client": own}
    monkeypatch.setenv("DASK_CONFIG", str(write_files(tmp_path, {"dask.json": json.dumps(configuration)})))
    with ExitStack() as stack:
        with dask.config.set(tls):
            cluster = stack.enter_context(cluster_of(1, tmp_path, "tls"))
        with pytest.raises(ReadmitError, match=r"cannot be reached .* distributed\.comm\.tls"):
            run_on(cluster, np.sum, NUMBERS)
        with dask.config.set(tls), fitting_on(1, cluster.address):
            assert on_cluster_or_here(np.sum, [(NUMBERS,)]) == [10]
            with pytest.raises(ReadmitError, match=r"stopped answering.*Start it and run again"):
                on_cluster_or_here(tasks.kill, [(NUMBERS, cluster.processes["scheduler"].pid)])


@pytest.mark.acceptance
@pytest.mark.parametrize("fate", ["frozen scheduler", "no worker left", "fit that kills every worker"])
def test_a_cluster_that_cannot_finish_is_not_waited_for(tmp_path, fate, request):
    with cluster_of(4 if "every" in fate else 1, tmp_path) as cluster:
        work, process, words = {
            "frozen scheduler": (tasks.freeze, cluster.processes["scheduler"].pid, "stopped answering"),
            "no worker left": (tasks.kill, None, "has no workers"),
            "fit that kills every worker": (tasks.kill, None, "lack of memory"),
        }[fate]
        with fitting_on(1, cluster.address):
            if "every" not in fate:
                request.getfixturevalue("impatient")
            started = time.monotonic()
            with pytest.raises(ReadmitError, match=words):
                on_cluster_or_here(work, [(NUMBERS, process)])
        assert time.monotonic() - started < 40


@pytest.mark.acceptance
def test_a_worker_that_joins_late_is_checked_too(tmp_path):
    lacking = write_files(tmp_path / "lacking", {"readmit_dag/__init__.py": ""})
    with cluster_of(1, tmp_path) as cluster, fitting_on(1, cluster.address):
        cluster.kill("worker-0")
        cluster.start_worker("late", lacking)
        with pytest.raises(ReadmitError, match="cannot load readmit-dag"):
            on_cluster_or_here(tasks.quote, [(np.array(["Smith"], object),)])
        assert "Smith" not in cluster.logs()


@pytest.mark.acceptance
@pytest.mark.parametrize("study", ["heart_failure_windows", "abdominal_revisit_72h"])
def test_a_built_in_study_is_the_same_wherever_it_is_fitted(tmp_path, cluster, study):
    readmit("simulate", tmp_path / "hospital", "--patients", 8000)
    found = []
    for number, setting in enumerate(["workers = 1", "workers = 2", f'scheduler = "{cluster.address}"']):
        folder = shutil.copytree(tmp_path / "hospital", tmp_path / str(number))
        write_files(folder, {"readmit.toml": f"{setting}\n{(folder / 'readmit.toml').read_text()}"})
        found.append(results_of(graph_of(folder).studies[study]))
    assert found[0]["out_of_fold"]
    assert found[0] == found[1] == found[2]

"""A real Dask scheduler and its workers, each a process on loopback."""

import os
import subprocess
import sys
from contextlib import contextmanager

from distributed import Client

from tests.support import ROOT, free_port

_LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


class LoopbackCluster:
    def __init__(self, folder, protocol):
        self.folder, self.protocol, self.port = folder, protocol, free_port()
        self.address = f"{protocol}://127.0.0.1:{self.port}"
        self.processes = {}

    def start(self, name, *arguments, path=ROOT):
        """`path` is where the process looks first for packages."""
        command = [sys.executable, "-m", "dask", *arguments, "--protocol", self.protocol, *_LOOPBACK]
        environment = os.environ | {"PYTHONPATH": str(path), "DASK_TEMPORARY_DIRECTORY": str(self.folder)}
        with (self.folder / f"{name}.log").open("w") as log:
            self.processes[name] = subprocess.Popen(
                command, cwd=self.folder, env=environment, stdout=log, stderr=log
            )

    def start_worker(self, name, path=ROOT):
        self.start(name, "worker", self.address, "--name", name, "--nthreads", "1", "--no-nanny", path=path)

    def kill(self, name):
        self.processes[name].kill()
        self.processes[name].wait()

    def client(self):
        return Client(self.address, set_as_default=False)

    def wait_for(self, workers):
        with self.client() as client:
            if workers:
                client.wait_for_workers(workers, timeout=60)

    def tasks_done(self, kind):
        """`call` is a fit or a swarm's cycle, and `bytes` its data."""
        with self.client() as client:
            return client.run_on_scheduler(
                lambda dask_scheduler: sum(
                    prefix.state_counts["memory"]
                    for prefix in dask_scheduler.task_prefixes.values()
                    if prefix.name == kind
                )
            )

    def logs(self):
        return "".join(path.read_text() for path in self.folder.glob("*.log"))


@contextmanager
def cluster_of(workers, folder, protocol="tcp"):
    cluster = LoopbackCluster(folder, protocol)
    try:
        cluster.start("scheduler", "scheduler", "--port", str(cluster.port))
        for number in range(workers):
            cluster.start_worker(f"worker-{number}")
        cluster.wait_for(workers)
        yield cluster
    finally:
        for name in cluster.processes:
            cluster.kill(name)

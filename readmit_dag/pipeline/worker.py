"""A process that builds the studies which it is sent, one after another. Its run holds the project's lock."""

import gc
import os
import signal
import sys
import threading
from dataclasses import replace
from multiprocessing.connection import Connection

from readmit_dag.pipeline.graph import Graph
from readmit_dag.pipeline.side_by_side import Done
from readmit_dag.pipeline.step import Run


def _end_with_the_run() -> None:
    """Standard input closes when the run ends, however it does. Any processes of a swarm end too."""
    os.read(sys.stdin.fileno(), 1)
    os.killpg(0, signal.SIGKILL)


def _build(run: Run, study: str, connection: Connection) -> Done:
    graph = Graph(
        replace(run, on_progress=connection.send), lambda name, seconds: connection.send((name, seconds))
    )
    list(graph.materialize(graph.studies[study].until("reports")))
    return Done(graph.built, graph.notices, run.keys, run.mended, bool(graph.problems))


def main() -> None:
    threading.Thread(target=_end_with_the_run, daemon=True).start()
    gc.set_threshold(200_000)
    connection = Connection(int(sys.argv[1]))
    while True:
        study, options = connection.recv()
        run = Run(**options)
        run.project.limit_polars()
        connection.send(_build(run, study, connection))


if __name__ == "__main__":
    try:
        main()
    except Exception:  # A traceback could quote a row. The run builds the study itself, and reports it.
        sys.exit(1)

"""Builds studies in several processes. The run then finds their steps built, and retries any that failed."""

import os
import subprocess
import sys
from collections.abc import Collection, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from multiprocessing.connection import Connection, Pipe, wait
from pathlib import Path
from typing import cast

from readmit_dag.database import memory_and_workers
from readmit_dag.pipeline.graph import Graph
from readmit_dag.pipeline.night import NightSteps
from readmit_dag.registry.state import FORMAT_VERSION, state_format
from readmit_dag.settings.companions import owner_of
from readmit_dag.settings.project import Project

# In all cohorts. With fewer, a process would spend much of its time on imports.
LEAST_ROWS = 30_000
# Of `memory_limit`, what each study is left with.
_LEAST_BYTES, _BYTES_PER_ENCOUNTER = 750_000_000, 500


@dataclass(frozen=True)
class Done:
    """What a worker's graph and run know when a study is over."""

    built: list[str]
    notices: list[str]
    keys: dict[str, set[str]]
    mended: list[Path]
    has_problems: bool


def build_side_by_side(graph: Graph, studies: Collection[str]) -> None:
    """After the intake. It does nothing where more processes would gain nothing."""
    project = graph.run.project
    memory, workers = memory_and_workers(project.settings)
    encounters = graph.checked.summary["rows"] if graph.checked else 0
    most = min(workers, memory // max(_LEAST_BYTES, _BYTES_PER_ENCOUNTER * encounters))
    whole = [name for name in studies if not isinstance(graph.studies[name], NightSteps)]
    # A cluster has its own workers, and a migration rewrites every study's state.
    if (
        min(most, len(whole)) < 2
        or project.settings.scheduler
        or state_format(project.output) < FORMAT_VERSION
    ):
        return
    rows = _rows_to_build(graph, whole)
    if len(rows) < 2 or sum(rows.values()) < LEAST_ROWS:
        return
    count = min(most, len(rows))
    shares = {"workers": workers // count, "memory_limit": memory // count}
    longest_first = sorted(rows, key=lambda name: -rows[name])
    try:
        _build(
            graph, replace(project, settings=project.settings.model_copy(update=shares)), longest_first, count
        )
    finally:
        graph.renew(rows)


def _rows_to_build(graph: Graph, studies: list[str]) -> dict[str, int]:
    """By study that has work to do, the size of its cohort. Small cohorts give none."""
    cohorts = [graph.studies[name].cohort for name in studies]
    graph.built_ahead.update(step.name for step, is_new in graph.materialize(cohorts) if is_new)
    rows = {each.study.name: each.summary["episodes"] for each in cohorts if each.name not in graph.problems}
    if sum(rows.values()) < LEAST_ROWS:
        return {}
    return {name: count for name, count in rows.items() if not graph.studies[name].is_ready("reports")}


@contextmanager
def _worker() -> Iterator[Connection]:
    """Not `multiprocessing`'s, which would run the caller's script again in each."""
    ours, theirs = Pipe()
    command = [sys.executable, "-P", "-m", "readmit_dag.pipeline.worker", str(theirs.fileno())]
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path))}
    with (
        ours,
        subprocess.Popen(
            command, stdin=subprocess.PIPE, pass_fds=[theirs.fileno()], env=environment, process_group=0
        ),
    ):
        theirs.close()
        yield ours


def _build(graph: Graph, project: Project, waiting: list[str], count: int) -> None:
    run = graph.run
    options = {"project": project, "retrain": set(run.retrain), "accept": run.accept, "now": run.now}
    studies: dict[Connection, str] = {}
    doing: dict[Connection, str] = {}

    def send_next(worker: Connection) -> None:
        if waiting:
            studies[worker] = doing[worker] = waiting.pop(0)
            worker.send((studies[worker], options))

    with ExitStack() as stack:
        for _ in range(count):
            send_next(stack.enter_context(_worker()))
        while doing:
            run.on_progress(" | ".join(doing.values()))
            worker = cast(Connection, wait(list(doing))[0])
            try:
                message = worker.recv()
            except (EOFError, ConnectionError):  # it was killed, as for want of memory
                del doing[worker]
                continue
            if isinstance(message, str):
                doing[worker] = message
            elif isinstance(message, Done):
                del doing[worker]
                _take_in(graph, studies[worker], message)
                send_next(worker)
            else:
                graph.on_built(*message)


def _take_in(graph: Graph, study: str, done: Done) -> None:
    graph.built += done.built
    graph.built_ahead.update(done.built)
    graph.notices += done.notices
    graph.run.mended.extend(done.mended)
    for name, keys in done.keys.items():
        graph.run.keys[name] |= keys
    if f"model/{study}" in map(owner_of, done.built) and not done.has_problems:
        graph.run.retrain.discard(study)

"""Measures a command or a function in a fresh process, with all the processes that it starts."""

import json
import os
import pickle
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from benchmarks.processes import descendants_cpu_seconds

ROOT = Path(__file__).parent.parent
BASELINES = ROOT / "benchmarks/baselines"
READMIT = (sys.executable, "-c", "from readmit_dag.cli.main import app; app(prog_name='readmit')")


class JobFailedError(Exception):
    pass


@dataclass(frozen=True)
class Measured:
    wall: float
    cpu: float
    gigabytes: float
    # What a command printed, or a function returned.
    result: Any = None

    def then(self, later: "Measured") -> "Measured":
        peak = max(self.gigabytes, later.gigabytes)
        return Measured(self.wall + later.wall, self.cpu + later.cpu, peak, later.result)

    def times(self, factor: float) -> "Measured":
        return replace(self, wall=self.wall * factor, cpu=self.cpu * factor)


def run(*command: object, **environment: str) -> Measured:
    """A whole process, from its start to its exit."""
    words = list(map(str, command))
    with tempfile.NamedTemporaryFile() as report:
        watched = [sys.executable, "-m", "benchmarks.stopwatch", report.name, *words]
        done = subprocess.run(watched, cwd=ROOT, env=os.environ | environment, capture_output=True, text=True)
        if done.returncode:
            last_lines = [*done.stdout.splitlines()[-5:], *done.stderr.splitlines()[-15:]]
            raise JobFailedError(
                "\n      ".join([f"status {done.returncode}: {' '.join(words)}", *last_lines])
            )
        return Measured(**json.load(report), result=done.stdout)


def readmit(*arguments: object) -> Measured:
    return run(*READMIT, *arguments)


def call(work: Callable, *arguments: object) -> Measured:
    """The time of a function's `counted` blocks, or else of all of it, and its process's peak memory."""
    with tempfile.NamedTemporaryFile() as file:
        letter = Path(file.name)
        letter.write_bytes(pickle.dumps((work, arguments)))
        whole = run(sys.executable, "-c", "from benchmarks.measure import _answer; _answer()", letter)
        return replace(whole, **pickle.loads(letter.read_bytes()))


_blocks: list[tuple[float, float]] = []


def _cpu_of_children() -> float:
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) + descendants_cpu_seconds()


@contextmanager
def counted() -> Iterator[None]:
    """Marks what is timed in a function that `call` runs, to leave its set-up out."""
    children, own, wall = _cpu_of_children(), time.process_time(), time.perf_counter()
    yield
    wall, own = time.perf_counter() - wall, time.process_time() - own
    _blocks.append((wall, own + _cpu_of_children() - children))


def _answer() -> None:
    letter = Path(sys.argv[1])
    work, arguments = pickle.loads(letter.read_bytes())
    with counted():
        result = work(*arguments)
    *marked, whole = _blocks
    wall, cpu = map(sum, zip(*marked or [whole], strict=True))
    letter.write_bytes(pickle.dumps({"wall": wall, "cpu": cpu, "result": result}))

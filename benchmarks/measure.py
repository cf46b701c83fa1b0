"""Times a function in a process of its own, so that its peak memory is its own too."""

import multiprocessing
import resource
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Measured:
    result: Any
    wall: float
    cpu: float
    gigabytes: float

    def __str__(self):
        return f"{self.wall:7.1f} s wall {self.cpu:7.1f} s CPU {self.gigabytes:5.2f} GB"


def _timed(work, arguments):
    wall, cpu = time.perf_counter(), time.process_time()
    result = work(*arguments)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return Measured(result, time.perf_counter() - wall, time.process_time() - cpu, peak / 1e9)


def measure(work, *arguments):
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(_timed, work, arguments).result()

"""Runs a command, and writes to a file what it and all its descendants used.

It is a small process of its own, because a child's peak memory starts from its parent's.
"""

import ctypes
import json
import os
import resource
import subprocess
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path

from benchmarks.processes import descendants_bytes

_PR_SET_CHILD_SUBREAPER = 36
_SECONDS_BETWEEN_SAMPLES = 0.2


def _sample_memory(samples: list[int]) -> None:
    while True:
        time.sleep(_SECONDS_BETWEEN_SAMPLES)
        samples.append(descendants_bytes())


def main(report: str, *command: str) -> int:
    if sys.platform == "linux":
        # Adopts the workers that outlive their parent, whose CPU time would be lost.
        ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    samples: list[int] = []
    threading.Thread(target=_sample_memory, args=[samples], daemon=True).start()
    started = time.perf_counter()
    status = subprocess.call(command)
    wall = time.perf_counter() - started
    with suppress(ChildProcessError):
        while True:
            os.wait()
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    # The kernel knows the exact peak of the biggest process. Only sampling gives that of several at once.
    peak = max([used.ru_maxrss * (1 if sys.platform == "darwin" else 1024), *samples])
    figures = {"wall": wall, "cpu": used.ru_utime + used.ru_stime, "gigabytes": peak / 1e9}
    Path(report).write_text(json.dumps(figures))
    return status


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))

"""What a process's living descendants use. It reads Linux's /proc, and sees none elsewhere."""

import os
from collections import defaultdict
from contextlib import suppress
from pathlib import Path


def _descendants() -> dict[int, list[str]]:
    """By process id, the fields of its `stat` that follow its name."""
    children = defaultdict(dict)
    for path in Path("/proc").glob("[0-9]*"):
        with suppress(OSError, IndexError):  # It has just ended.
            fields = (path / "stat").read_text().rpartition(")")[2].split()
            children[int(fields[1])][int(path.name)] = fields
    found, family = {}, [os.getpid()]
    for parent in family:
        found |= children[parent]
        family += children[parent]
    return found


def descendants_cpu_seconds() -> float:
    ticks = sum(int(field) for fields in _descendants().values() for field in fields[11:15])
    return ticks / os.sysconf("SC_CLK_TCK")


def descendants_bytes() -> int:
    """Workers map the same libraries, so mapped files count for one process only."""
    private, mapped = 0, 0
    for pid in _descendants():
        with suppress(OSError, ValueError):
            resident, shared = map(int, Path(f"/proc/{pid}/statm").read_text().split()[1:3])
            private, mapped = private + resident - shared, max(mapped, shared)
    return (private + mapped) * os.sysconf("SC_PAGE_SIZE")

"""Private folders for unpacked files and for what DuckDB spills. Both hold patient rows, unencrypted."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock

_FOLDER, _IN_USE = "store/scratch", "in_use.lock"


@contextmanager
def scratch_folder(output: Path) -> Iterator[Path]:
    # An analyst who may only read the project, and scores with it, gets a private folder of the system's.
    is_read_only = output.exists() and not os.access(output, os.W_OK)
    parent = None if is_read_only else output / _FOLDER
    if parent:
        parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=parent) as folder, FileLock(Path(folder, _IN_USE)):
        yield Path(folder)


def remove_abandoned_scratch(output: Path) -> None:
    """What a killed process left, which may be big enough to fill the disk. The form's are still locked."""
    for lock in output.glob(f"{_FOLDER}/*/{_IN_USE}"):
        with suppress(OSError), FileLock(lock, blocking=False):
            shutil.rmtree(lock.parent)

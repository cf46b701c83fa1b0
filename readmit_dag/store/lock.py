"""One run at a time per project."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from readmit_dag.errors import ReadmitError


def make_private(output: Path) -> None:
    """Create the output folder, closed to other users: it holds patient data."""
    output.mkdir(mode=0o700, exist_ok=True)
    output.chmod(0o700)


@contextmanager
def project_lock(output: Path) -> Iterator[None]:
    """The operating system frees the lock when its holder dies, so none is left stale. Re-entrant."""
    make_private(output)
    lock = FileLock(output / "run.lock", is_singleton=True)
    try:
        lock.acquire(blocking=False)
    except Timeout:
        raise ReadmitError("Another run is using this project. Try again when it has finished.") from None
    try:
        yield
    finally:
        lock.release()

"""One run at a time per project, and who may read what it writes."""

import grp
import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from readmit_dag.errors import ReadmitError, SettingsError
from readmit_dag.settings.project import SETTINGS_FILE, Project
from readmit_dag.storage.scratch import remove_abandoned_scratch

# New files in such a folder take its group.
_GROUP_FOLDER = stat.S_ISGID | 0o750


class ProjectInUseError(ReadmitError):
    """Another run holds the project's lock."""


def _group_id(name: str) -> int:
    try:
        group = grp.getgrnam(name).gr_gid
    except KeyError:
        raise SettingsError(f'{SETTINGS_FILE}: group: this machine has no group "{name}".') from None
    if os.geteuid() and group not in (os.getegid(), *os.getgroups()):
        raise SettingsError(
            f'{SETTINGS_FILE}: group: this account must be a member of "{name}". Ask to be added.'
        )
    return group


def _open_to(group: int, path: Path) -> None:
    os.chown(path, -1, group)
    path.chmod(_GROUP_FOLDER if path.is_dir() else path.stat().st_mode & 0o700 | stat.S_IRGRP)


def make_private(project: Project) -> None:
    """Create the output folder, which holds patient data, closed to all but the project's group."""
    output = project.output
    output.mkdir(mode=0o700, exist_ok=True)
    if project.settings.group is None:
        output.chmod(0o700)
        return
    group, status = _group_id(project.settings.group), output.stat()
    if (status.st_gid, stat.S_IMODE(status.st_mode)) != (group, _GROUP_FOLDER):
        # The folder itself comes last, so that a run which is stopped here is finished by the next.
        for path in [*(path for path in output.rglob("*") if not path.is_symlink()), output]:
            _open_to(group, path)


@contextmanager
def group_readable(project: Project) -> Iterator[None]:
    """A scheduler's strict mask must not shut the group out of the files that the block writes."""
    mask = os.umask(0o077)
    os.umask(mask & ~0o050 if project.settings.group else mask)
    try:
        yield
    finally:
        os.umask(mask)


@contextmanager
def run_lock(output: Path) -> Iterator[None]:
    """The operating system frees the lock when its holder dies, so none is left stale. Re-entrant."""
    lock = FileLock(output / "run.lock", is_singleton=True)
    try:
        lock.acquire(blocking=False)
    except Timeout:
        raise ProjectInUseError(
            "Another run is using this project. Try again when it has finished."
        ) from None
    try:
        yield
    finally:
        lock.release()


@contextmanager
def project_lock(project: Project) -> Iterator[None]:
    """For all that writes to the project."""
    make_private(project)
    with group_readable(project), run_lock(project.output):
        remove_abandoned_scratch(project.output)
        yield

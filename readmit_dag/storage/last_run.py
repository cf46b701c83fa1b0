"""How far the latest run got, so that the server can say when its release is not last night's."""

import json
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Literal

from readmit_dag.errors import SettingsError
from readmit_dag.settings.project import Project, load_project
from readmit_dag.storage.files import write_text_atomically

# A run that is killed stays "started".
Status = Literal["started", "failed", "published"]

_FILE = "last_run.json"


@dataclass(frozen=True)
class LastRun:
    status: Status
    at: datetime


def note_run(output: Path, status: Status) -> None:
    # It must not hide the fault that it reports, which may be a full disk.
    with suppress(OSError):
        if output.is_dir():
            write_text_atomically(output / _FILE, json.dumps([status, datetime.now(UTC).isoformat()]))


def note_failure(output: Path) -> None:
    """A run that published before it failed, or that was only a preview, left the lists as they should be."""
    if (run := last_run(output)) and run.status == "started":
        note_run(output, "failed")


def load_for_a_night(folder: Path, **overrides: object) -> Project:
    """A mistake in the settings is a failed night too."""
    try:
        return load_project(folder, **overrides)
    except SettingsError:
        note_run(folder / "output", "failed")
        raise


def last_run(output: Path) -> LastRun | None:
    with suppress(OSError, ValueError):
        status, at = json.loads((output / _FILE).read_text())
        return LastRun(status, datetime.fromisoformat(at))
    return None

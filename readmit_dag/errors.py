"""Errors whose text is safe to show: it never holds a patient's values."""

import os
import traceback
from pathlib import Path

DISK_FULL = "The disk is full. Free some space and run again; the last release is unharmed."


class ReadmitError(Exception):
    """A problem that stops a run, worded for the person who can fix it."""


class SettingsError(ReadmitError):
    """A mistake in the command, readmit.toml or a study file."""


class NotBuiltError(ReadmitError):
    """A step was asked for before a step that it reads."""


class DamagedStateError(ReadmitError):
    """A file in `output/state/` is not as it was written, and can't be made again."""

    def __init__(self, path: Path) -> None:
        super().__init__(
            f"{path} is damaged or missing. Restore it from a backup. "
            "Without one, `readmit models --set-damaged-aside` lets the next run go on without it."
        )


def safe_message(error: BaseException) -> str:
    """Describe any error. Libraries quote rows in theirs, so of those only the type and place are told."""
    if isinstance(error, ReadmitError):
        return str(error)
    # DuckDB, Polars and SQLite each have an error of their own for it.
    if any(words in str(error) for words in ("No space left on device", "disk is full")):
        return DISK_FULL
    # SQLite's, where it can't grow the index of its log.
    if "disk I/O error" in str(error):
        return "Dagster's history can't be written: the disk is full or failing. Make room, and run again."
    if isinstance(error, OSError) and error.strerror:
        return f"{error.strerror}: {error.filename}" if error.filename else error.strerror
    if os.environ.get("READMIT_DEBUG"):
        traceback.print_exception(error)
    places = [
        f"{Path(frame.filename).name}:{frame.lineno}" for frame in traceback.extract_tb(error.__traceback__)
    ]
    return (
        f"Unexpected {type(error).__name__} at {' > '.join(places[-8:])}. "
        "Its text is withheld, because it may quote patient data. READMIT_DEBUG=1 prints it to the terminal."
    )

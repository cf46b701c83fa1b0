"""Copies a release's reports to where analysts can read them."""

import json
import shutil
from pathlib import Path

from readmit_dag.errors import ReadmitError
from readmit_dag.storage.files import file_written_atomically, write_text_atomically

# The files that we put there, which alone may be replaced or removed.
_OURS = ".readmit-reports.json"


def _ours(record: Path) -> set[str]:
    try:
        return set(json.loads(record.read_text())) if record.exists() else set()
    except (ValueError, TypeError):
        raise ReadmitError(
            f"{record} is damaged. Delete it and the copied reports beside it, and run again."
        ) from None


def _copy(reports: Path, target: Path) -> None:
    record = target / _OURS
    ours = _ours(record)
    # The index goes last, so that it never links to a page that is not there yet.
    names = sorted((path.name for path in reports.iterdir()), key=lambda name: name == "index.html")
    if taken := [name for name in names if name not in ours and (target / name).exists()]:
        raise FileExistsError(0, f"it has its own {taken[0]}, which is not overwritten")
    write_text_atomically(record, json.dumps(sorted(ours.union(names))))
    for name in names:
        with file_written_atomically(target / name) as scratch:
            shutil.copyfile(reports / name, scratch)
    for path in target.iterdir():
        if path.name in ours and path.name not in names:
            path.unlink()
    write_text_atomically(record, json.dumps(names))


def copy_reports(reports: Path, target: Path) -> None:
    try:
        _copy(reports, target)
    except OSError as error:
        raise ReadmitError(
            f"publish_reports_to: the reports could not be copied to {target}: {error.strerror}. "
            "Mend that, or name another folder, and run again."
        ) from None

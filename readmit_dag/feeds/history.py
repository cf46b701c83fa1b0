"""The nights that passed, in `output/state/feeds/`. A night that stopped leaves nothing there."""

import gzip
import zlib
from pathlib import Path

from pydantic import ValidationError

from readmit_dag.errors import ReadmitError
from readmit_dag.feeds.profile import Profile
from readmit_dag.feeds.verdict import Night
from readmit_dag.registry.state import state_folder
from readmit_dag.storage.files import file_written_atomically

# Eight of each weekday.
_NIGHTS_COMPARED = 56


def _folder(output: Path) -> Path:
    return state_folder(output) / "feeds"


def _files(output: Path) -> list[Path]:
    return sorted(_folder(output).glob(f"{'[0-9]' * 6}.json.gz"))


def _read(path: Path) -> Night:
    try:
        return Night.model_validate_json(gzip.decompress(path.read_bytes()))
    except (ValidationError, gzip.BadGzipFile, EOFError, zlib.error):
        raise ReadmitError(
            f"{path} is damaged. Restore it from a backup, or delete it: it holds only one night's counts."
        ) from None


def last_night(output: Path) -> Night | None:
    return next(map(_read, reversed(_files(output))), None)


def earlier_profiles(output: Path) -> list[Profile]:
    """Oldest first. Of several runs on one day's extract, only the last counts."""
    by_day: dict[object, Profile] = {}
    for path in reversed(_files(output)[-4 * _NIGHTS_COMPARED :]):
        profile = _read(path).profile
        by_day.setdefault(profile.day, profile)
        if len(by_day) == _NIGHTS_COMPARED or profile.day is None:
            break
    return list(reversed(by_day.values()))


def record_night(output: Path, night: Night) -> None:
    number = max((int(path.name[:6]) for path in _files(output)), default=0) + 1
    with file_written_atomically(_folder(output) / f"{number:06}.json.gz") as scratch:
        scratch.write_bytes(gzip.compress(night.model_dump_json().encode()))

"""Which files of the source folder belong to a table. One that only resembles it is never guessed at."""

import os
import re
import stat
from fnmatch import fnmatch
from pathlib import Path
from typing import NoReturn

from readmit_dag.errors import ReadmitError
from readmit_dag.sources.ordering import MONTH_NAME
from readmit_dag.sources.reading import SUFFIXES, plain_name

# What may follow a table's name: a date or a part's number.
_NUMBERING = rf"(_?(part_?|(?:{MONTH_NAME})_?)?\d([\dt_]|{MONTH_NAME})*z?)?"
_NOT_DATA = (".md5", ".sha256", ".crc", ".md", ".pdf", ".docx", ".log", ".sql", ".toml")


def stem(path: Path) -> str:
    return plain_name(re.sub(r"\.\w+(\.gz)?$", "", path.name, flags=re.IGNORECASE))


def is_readable(path: Path) -> bool:
    return path.name.lower().endswith(SUFFIXES)


def list_files(root: Path, output: Path) -> list[Path]:
    """Relative to the root, in order of name, and without hidden files, notes and checksums."""
    found = []
    for folder, folders, files in os.walk(root, onerror=_refuse):
        folders[:] = [name for name in folders if _is_visible(name) and Path(folder, name) != output]
        for path in (Path(folder, name) for name in files if _is_visible(name)):
            if path.suffix.lower() not in _NOT_DATA and _is_file(path):
                found.append(path.relative_to(root))
    return sorted(found, key=lambda path: (path.name, path))


def _is_visible(name: str) -> bool:
    """Only root can read the `lost+found` at the top of a file system."""
    return name[0] not in ".~_" and name != "lost+found"


def _is_file(path: Path) -> bool:
    """A link to a share that is not mounted is an error, and not one file fewer."""
    try:
        return stat.S_ISREG(path.stat().st_mode)
    except OSError as error:
        _refuse(error)


def _refuse(error: OSError) -> NoReturn:
    raise ReadmitError(
        f"{error.filename} can't be read ({error.strerror}), so part of the extract may be missing. "
        "Let this user read it, mount what it links to, or move it out of the source folder."
    ) from None


def matching(files: list[Path], pattern: str) -> list[Path]:
    return _readable([path for path in files if fnmatch(f"/{path}".lower(), f"*/{pattern}".lower())])


def has_name(path: Path, name: str) -> bool:
    return bool(re.fullmatch(re.escape(name) + _NUMBERING, stem(path)))


def named(files: list[Path], name: str, way_out: str) -> list[Path]:
    """Files called `name`, perhaps numbered or dated; or else the files in a folder called `name`."""
    found = [path for path in files if has_name(path, name) or name in map(plain_name, path.parent.parts)]
    # Nightly folders differ only in their digits. A folder such as `old` may or may not be meant.
    places = {re.sub(r"\d+", "", str(path.parent)): path for path in found}
    if len(places) > 1:
        first, second = list(places.values())[:2]
        raise ReadmitError(f"{first} and {second} could both be {name}, from different folders. {way_out}")
    return _readable(found)


def resembling(files: list[Path], name: str) -> list[Path]:
    """Files and folders with further words in their name, such as `encounters_old` or `ed encounters`."""
    return [
        path
        for path in files
        if any(name in words.split("_") for words in [stem(path), *map(plain_name, path.parent.parts)])
    ]


def _readable(paths: list[Path]) -> list[Path]:
    for path in paths:
        if not is_readable(path):
            raise ReadmitError(f"{path} can't be read. Save it as one of {', '.join(SUFFIXES)}.")
    return paths

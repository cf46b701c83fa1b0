"""A folder's manifest lists its files as they were written, so that later damage to one can be told."""

import json
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple
from zipfile import ZipFile

import duckdb
from pydantic import TypeAdapter

from readmit_dag.storage.files import folder_written_atomically, write_text_atomically
from readmit_dag.storage.hashing import file_stamp

MANIFEST_FILE = "manifest.json"
# Of files that together are bigger, only those whose time has changed are read again.
_MOST_BYTES_READ = 16_000_000


class _Written(NamedTuple):
    size: int
    modified_ns: int
    checksum: int | None


_MANIFEST = TypeAdapter(dict[str, _Written])


@lru_cache(maxsize=20_000)
def _checksum(path: Path, *stamp: int) -> int:
    """The stamp makes the cache forget a file that has changed."""
    checksum = 0
    with path.open("rb") as file:
        while block := file.read(1 << 20):
            checksum = zlib.crc32(block, checksum)
    return checksum


def _files(folder: Path) -> dict[str, Path]:
    found = {str(path.relative_to(folder)): path for path in sorted(folder.rglob("[!.]*")) if path.is_file()}
    return {name: path for name, path in found.items() if name != MANIFEST_FILE}


def write_manifest(folder: Path, is_cache: bool = False) -> None:
    """A cache links the same big files every night. It knows those by size and time alone."""
    files = {name: path.stat() for name, path in _files(folder).items()}
    skips_links = is_cache and sum(status.st_size for status in files.values()) > _MOST_BYTES_READ
    manifest = {}
    for name, status in files.items():
        is_skipped = skips_links and status.st_nlink > 1
        checksum = None if is_skipped else _checksum(folder / name, *file_stamp(folder / name))
        manifest[name] = _Written(status.st_size, status.st_mtime_ns, checksum)
    write_text_atomically(folder / MANIFEST_FILE, json.dumps(manifest))


@contextmanager
def folder_with_manifest(folder: Path, is_cache: bool = False) -> Iterator[Path]:
    """Yield a scratch folder that gets a manifest, and takes the name `folder`, if the block finishes."""
    with folder_written_atomically(folder) as scratch:
        yield scratch
        write_manifest(scratch, is_cache)


def _manifest(folder: Path) -> dict[str, _Written] | None:
    try:
        return _MANIFEST.validate_json((folder / MANIFEST_FILE).read_bytes()) or None
    except (FileNotFoundError, NotADirectoryError, ValueError):
        return None


def _is_as_written(path: Path, written: _Written, is_small: bool) -> bool:
    if not path.is_file() or (status := path.stat()).st_size != written.size:
        return False
    is_untouched = status.st_mtime_ns == written.modified_ns
    if written.checksum is None or (is_untouched and not is_small):
        return is_untouched
    return _checksum(path, *file_stamp(path)) == written.checksum


@lru_cache(maxsize=20_000)
def _can_be_read(path: Path, *stamp: int) -> bool:
    try:
        if path.suffix == ".json":
            json.loads(path.read_bytes())
        elif path.suffix == ".skops":
            with ZipFile(path) as archive:
                return archive.testzip() is None
        elif path.suffix == ".parquet":
            with duckdb.connect() as connection:
                connection.execute("SELECT max(hash(rows)) FROM read_parquet(?) AS rows", [str(path)])
        elif path.suffix == ".duckdb":
            duckdb.connect(path, read_only=True).close()
    except PermissionError:
        raise
    except Exception:  # a library may fail on a damaged file in any way
        return False
    return path.stat().st_size > 0


def damaged_file(folder: Path, within: str | tuple[str, ...] = "", needed: Sequence[str] = ()) -> Path | None:
    """The first file that is missing or has changed, of those whose path in the folder starts with `within`.

    The first release wrote no manifests. Without one, the `needed` files must be there, and all be readable.
    """
    if manifest := _manifest(folder):
        chosen = {folder / name: written for name, written in manifest.items() if name.startswith(within)}
        is_small = sum(written.size for written in chosen.values()) <= _MOST_BYTES_READ
        return next((path for path in chosen if not _is_as_written(path, chosen[path], is_small)), None)
    paths = (folder / name for name in (*needed, *_files(folder)) if name.startswith(within))
    return next(
        (path for path in paths if not (path.is_file() and _can_be_read(path, *file_stamp(path)))), None
    )


def damaged_output(folder: Path) -> Path | None:
    """For a folder that can be built again, and so is not trusted without its manifest."""
    return damaged_file(folder) if _manifest(folder) else folder / MANIFEST_FILE

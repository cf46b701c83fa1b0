"""Lets DuckDB read a gzipped file while it is unpacked, with no copy on disk.

Only a file's end proves that it is whole and needs no tidying. So it is taken on trust by its start, and all
that was read from it is void if the rest belies that.
"""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from io import BytesIO, RawIOBase
from pathlib import Path
from typing import Any

import duckdb
from fsspec import AbstractFileSystem

from readmit_dag.database import Database
from readmit_dag.errors import ReadmitError
from readmit_dag.sources.text_files import TITLE_LINES, Header, Survey, TextFile, is_gzipped

# RFC 8878, 3.1.1: Zstandard's magic number, no options, and the size of the window.
_FRAME_HEADER, _WINDOW_BYTES = bytes.fromhex("28b52ffd 00 38"), 2**17


class NeedsUnpackingError(Exception):
    """The files must be read again without streams, which also words any fault of theirs."""


@dataclass
class _Archive:
    path: Path
    encoding: str | None
    is_proved: bool = False

    def blocks(self) -> Iterator[bytes]:
        survey = Survey(self.path, self.encoding)
        for block in survey.blocks():
            if survey.is_irregular:
                raise NeedsUnpackingError
            yield block
        if survey.is_irregular or not survey.text_file(self.path).is_clean:
            raise NeedsUnpackingError
        self.is_proved = True


class _Stream(RawIOBase):
    """DuckDB must know a plain file's size in advance. So it gets Zstandard frames that hold plain bytes."""

    def __init__(self, blocks: Iterator[bytes]) -> None:
        self._blocks, self._block = blocks, BytesIO()

    def read(self, size: int = -1) -> bytes:
        room = min(size, _WINDOW_BYTES) - len(_framed(b""))
        if not (piece := self._block.read(room)):
            self._block = BytesIO(next(self._blocks, b""))
            piece = self._block.read(room)
        return piece and _framed(piece)


def _framed(piece: bytes) -> bytes:
    """One raw block, marked as the frame's last."""
    return _FRAME_HEADER + (len(piece) << 3 | 1).to_bytes(3, "little") + piece


class Streams(AbstractFileSystem):
    """A file system in which each opening of a file unpacks it anew."""

    protocol, cachable = "unpacked", False

    def __init__(self) -> None:
        super().__init__()
        self._archives: dict[str, _Archive] = {}

    def start_of(self, path: Path, folder: Path, encoding: str | None) -> TextFile | None:
        """A copy of the first lines, if this is a large gzipped file that needs no tidying so far."""
        if not is_gzipped(path):
            return None
        survey = Survey(path, encoding)
        blocks = survey.blocks()
        first, second = next(blocks, b""), next(blocks, None)
        start = survey.text_file(folder / "start")
        if not second or first.count(b"\n") < TITLE_LINES or survey.is_irregular or not start.is_clean:
            return None
        start.path.write_bytes(first)
        self._archives[_address(path, folder)] = _Archive(path, encoding)
        return start

    def address_of(self, path: Path, folder: Path, header: Header) -> str:
        if not header.stands_alone:
            raise NeedsUnpackingError
        return _address(path, folder)

    @property
    def are_proved(self) -> bool:
        return all(archive.is_proved for archive in self._archives.values())

    def glob(self, path: str, *_: Any, **__: Any) -> list[str]:
        return [path]

    def info(self, path: str, **_: Any) -> dict[str, Any]:
        return {"name": path, "type": "file", "size": self._archives[path].path.stat().st_size}

    def open(self, path: str, *_: Any, **__: Any) -> _Stream:
        return _Stream(self._archives[path].blocks())


def _address(path: Path, folder: Path) -> str:
    """It ends in the file's name, by which malformed lines are listed."""
    return f"{Streams.protocol}://{folder.name}/{path.name}"


def _is_interruption(error: BaseException | None) -> bool:
    """Ctrl+C or Dagster's stop may come while DuckDB reads a stream, and it keeps only the text of that."""
    if type(error) is duckdb.Error:
        return bool(re.search(r"(?m)^[\w.]*Interrupt", str(error)))
    return error is not None and _is_interruption(error.__context__)


@contextmanager
def streaming(database: Database) -> Iterator[Streams]:
    """What is made within stands only if every stream was read to its end, and was as it began."""
    streams = Streams()
    database.connection.register_filesystem(streams)
    try:
        yield streams
    except (duckdb.OutOfMemoryException, duckdb.InterruptException):
        raise
    except (duckdb.Error, ReadmitError) as error:
        if _is_interruption(error):
            raise KeyboardInterrupt from None
        if streams.are_proved:
            raise
    if not streams.are_proved:
        raise NeedsUnpackingError

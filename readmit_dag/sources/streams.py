"""Lets DuckDB read a gzipped file while it is unpacked, with no copy on disk.

Only a file's end proves that it is whole and needs no tidying. So it is taken on trust by its start, and all
that was read from it is void if the rest belies that.
"""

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
    """DuckDB wants the size of a plain file in advance. So it gets Zstandard frames, next to uncompressed."""

    def __init__(self, blocks: Iterator[bytes]) -> None:
        import pyarrow as pa

        codec = pa.Codec("zstd", pa.Codec.minimum_compression_level("zstd"))
        self._frames = (BytesIO(codec.compress(block, asbytes=True)) for block in blocks)
        self._frame = BytesIO()

    def read(self, size: int = -1) -> bytes:
        if piece := self._frame.read(size):
            return piece
        self._frame = next(self._frames, BytesIO())
        return self._frame.read(size)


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


@contextmanager
def streaming(database: Database) -> Iterator[Streams]:
    """What is made within stands only if every stream was read to its end, and was as it began."""
    streams = Streams()
    database.connection.register_filesystem(streams)
    try:
        yield streams
    except (duckdb.OutOfMemoryException, duckdb.InterruptException):
        raise
    except (duckdb.Error, ReadmitError):
        if streams.are_proved:
            raise
    if not streams.are_proved:
        raise NeedsUnpackingError

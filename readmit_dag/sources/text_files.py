"""Text files as people save them. A clean one is left where it is; any other is unpacked and tidied."""

import codecs
import csv
import re
import shutil
import tempfile
from collections.abc import Callable, Collection, Iterator
from contextlib import nullcontext
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import BinaryIO, TextIO, cast

from charset_normalizer import from_bytes
from isal import igzip

from readmit_dag.errors import ReadmitError
from readmit_dag.sources.quotes import unpaired_quotes

MAX_LINE_MB = 2
MAX_COLUMNS = 2_000
_ENCODINGS = ["utf_8", "utf_16", "cp1252"]
TITLE_LINES = 50
_SEPARATORS = ",;\t|"
# What query tools print under the header and after the last row, perhaps padded by a spreadsheet.
_RULE = re.compile(r"[-+,;|\t ]*--[-+,;|\t ]*\n?")
_FOOTER = re.compile(
    rb'(?i)\n"?(\(\d[\d,]* rows?(\(s\))?( affected)?\)'
    rb"|\d[\d,]* rows?(\(s\))? (selected|affected|returned)\.?)"
    rb'[",;|\s]*(completion time:[^\n]*[,;|\s]*)?\Z'
)
_TAIL_BYTES = 500
# Fixed-width fields may be filled up with NULs, which would become part of an id.
_PADDING = re.compile(r'\x00+(?=[,;|\t"\n]|$)')
# Windows-1252 decodes nearly any bytes. These are UTF-8's accented letters, punctuation and other scripts.
_UTF_8_TEXT = re.compile(
    rb"[\xc2-\xc5][\x80-\xbf]|[\xe0-\xef][\x80-\xbf]{2}(?<!\xa0\xbb)|(?:[\xc6-\xdf][\x80-\xbf]){2}"
)


def squashed(name: str) -> str:
    """`Patient ID`, `patient_id` and `PatientId` are one name."""
    return re.sub(r"[\W_]+", "", name.lower()) or name


def is_gzipped(path: Path) -> bool:
    return path.suffix.lower() == ".gz"


def open_bytes(path: Path) -> BinaryIO:
    return cast(BinaryIO, igzip.open(path) if is_gzipped(path) else path.open("rb"))


@dataclass(frozen=True)
class Header:
    line: int
    separator: str
    names: list[str]
    # How many of the expected names it has, and how many names in all.
    fit: tuple[int, int]
    is_ruled: bool = False

    @property
    def stands_alone(self) -> bool:
        return not (self.line or self.is_ruled)


@dataclass(frozen=True)
class TextFile:
    path: Path
    encoding: str
    # UTF-8 with one kind of line end, and no padding or footer, which DuckDB reads as it is.
    is_clean: bool
    has_unpaired_quotes: bool
    has_nul: bool

    def open(self) -> TextIO:
        encoding = "utf-8-sig" if self.encoding == "utf-8" else self.encoding
        return self.path.open(encoding=encoding)

    def header(
        self, expected: Collection[str], is_expected: Callable[[str], bool] | None = None
    ) -> Header | None:
        """The line with the most of the expected names. Without any, it could be a patient's row."""
        with self.open() as file:
            lines = list(islice(file, TITLE_LINES))
        wanted, found = set(map(squashed, expected)), []
        for number, line in enumerate(lines):
            for separator in [mark for mark in _SEPARATORS if mark in line] or ",":
                try:
                    reader = csv.reader(lines[number:], delimiter=separator, skipinitialspace=True)
                    names = [name.strip() for name in next(reader)]
                except csv.Error:  # a field far too long for a name
                    continue
                known = wanted.intersection(map(squashed, names[:MAX_COLUMNS]))
                known.update(filter(is_expected, names[:MAX_COLUMNS]) if is_expected else ())
                fit = len(known), sum(map(bool, names))
                is_ruled = bool(_RULE.fullmatch("".join(lines[number + 1 : number + 2])))
                found.append(Header(number, separator, names, fit, is_ruled))
            if any(len(header.names) > MAX_COLUMNS and header.fit[0] for header in found):
                break
        return max((header for header in found if header.fit[0]), key=lambda each: each.fit, default=None)

    def tidied(self, folder: Path, header: Header | None = None) -> Path:
        """The file as plain UTF-8. Titles become empty lines, so that line numbers stay true."""
        if self.is_clean and (header is None or header.stands_alone):
            return self.path
        copy = folder / self.path.name
        with self.open() as source, copy.open("w", encoding="utf-8", newline="") as target:
            if header:
                target.writelines("\n" for _ in islice(source, header.line))
                target.write(source.readline())
                target.writelines("\n" for _ in islice(source, header.is_ruled))
            if self.has_nul:
                target.writelines(_PADDING.sub("", line) for line in source)
            shutil.copyfileobj(source, target)
        with copy.open("r+b") as file:
            start = file.seek(max(0, copy.stat().st_size - _TAIL_BYTES))
            if footer := _FOOTER.search(file.read()):
                file.truncate(start + footer.start() + 1)
        return copy


class Survey:
    """What one quick pass over a file's bytes has shown so far."""

    def __init__(self, path: Path, encoding: str | None, max_line_mb: int = MAX_LINE_MB) -> None:
        self._path, self._encoding, self._max_line_mb = path, encoding, max_line_mb
        self._line_ends: set[str] = set()
        self._tail = self._sample = self._open_quote = b""
        self._has_utf_8 = self._has_unpaired_quotes = self._has_nul = False

    def blocks(self) -> Iterator[bytes]:
        """DuckDB unpacks an archive far more slowly, and without proving it whole."""
        size = self._max_line_mb * 1_000_000 + 2
        with open_bytes(self._path) as file:
            while block := file.read(size):
                if len(block) == size and b"\n" not in block and b"\r" not in block:
                    raise ReadmitError(
                        f"{self._path.name}: a line is longer than the limit of {self._max_line_mb} MB."
                    )
                # A block ends on a whole character and a whole line end, in steps that keep UTF-16 whole too.
                while (block[-1] > 127 or block.endswith(b"\r")) and len(block) < size + _TAIL_BYTES:
                    if not (more := file.read(2)):
                        break
                    block += more
                self._look_at(block)
                yield block
        self._has_unpaired_quotes |= bool(self._open_quote)

    def _look_at(self, block: bytes) -> None:
        self._line_ends |= _line_ends(block)
        self._tail = (self._tail + block[-_TAIL_BYTES:])[-_TAIL_BYTES:]
        self._has_nul = self._has_nul or b"\0" in block
        if not self._has_unpaired_quotes:
            # The last line goes on in the next block, and so may its quoted cell.
            quotes = unpaired_quotes(self._open_quote + block)
            self._has_unpaired_quotes, self._open_quote = b'"' in quotes[:-1], quotes[-1:].strip()
        if not (self._encoding or self._has_utf_8 or block.isascii()):
            self._sample, self._has_utf_8 = self._sample or block, bool(_UTF_8_TEXT.search(block))

    @property
    def is_irregular(self) -> bool:
        return len(self._line_ends) > 1 or self._has_nul or self._has_unpaired_quotes

    def text_file(self, unpacked: Path) -> TextFile:
        encoding = self._encoding or self._found_encoding()
        is_even = len(self._line_ends) < 2 and not self._has_nul
        is_clean = encoding == "utf-8" and is_even and not _FOOTER.search(self._tail)
        return TextFile(unpacked, encoding, is_clean, self._has_unpaired_quotes, self._has_nul)

    def _found_encoding(self) -> str:
        # Rows of codes don't read like prose, so the library is given next to none to judge by its looks.
        found = from_bytes(
            self._sample, steps=1, chunk_size=1, cp_isolation=_ENCODINGS, preemptive_behaviour=False
        ).best()
        if found is None or (found.encoding == "cp1252" and self._has_utf_8):
            raise UnicodeError
        return codecs.lookup(found.encoding).name


def examine(path: Path, folder: Path, encoding: str | None, max_line_mb: int = MAX_LINE_MB) -> TextFile:
    """Surveys a whole file, and unpacks an archive into `folder`."""
    survey = Survey(path, encoding, max_line_mb)
    plain = Path(tempfile.mkdtemp(dir=folder), path.name) if is_gzipped(path) else path
    with plain.open("wb") if plain != path else nullcontext() as unpacked:
        for block in survey.blocks():
            if unpacked:
                unpacked.write(block)
    return survey.text_file(plain)


def _line_ends(block: bytes) -> set[str]:
    if b"\r" not in block:
        return {"lf"} if b"\n" in block else set()
    both = block.count(b"\r\n")
    counts = {"crlf": both, "lf": block.count(b"\n") - both, "cr": block.count(b"\r") - both}
    return {kind for kind, count in counts.items() if count}

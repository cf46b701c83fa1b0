"""Text files as people save them. A clean one is left where it is; any other is unpacked and tidied."""

import codecs
import csv
import re
import shutil
import tempfile
from collections.abc import Callable, Collection
from contextlib import nullcontext
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import BinaryIO, TextIO, cast

from charset_normalizer import from_bytes
from isal import igzip

from readmit_dag.errors import ReadmitError
from readmit_dag.sources.quotes import has_unpaired_quote

MAX_LINE_MB = 2
MAX_COLUMNS = 2_000
_ENCODINGS = ["utf_8", "utf_16", "cp1252"]
_TITLE_LINES = 50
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


def _is_gzipped(path: Path) -> bool:
    return path.suffix.lower() == ".gz"


def open_bytes(path: Path) -> BinaryIO:
    return cast(BinaryIO, igzip.open(path) if _is_gzipped(path) else path.open("rb"))


@dataclass(frozen=True)
class Header:
    line: int
    separator: str
    names: list[str]
    # How many of the expected names it has, and how many names in all.
    fit: tuple[int, int]
    is_ruled: bool = False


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
            lines = list(islice(file, _TITLE_LINES))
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
        if self.is_clean and not (header and (header.line or header.is_ruled)):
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


def examine(path: Path, folder: Path, encoding: str | None, max_line_mb: int = MAX_LINE_MB) -> TextFile:
    """One quick pass over the bytes, which also unpacks an archive into `folder`.

    DuckDB unpacks far more slowly, on one thread, and without proving the archive whole.
    """
    line_ends, tail, sample = set(), b"", b""
    has_utf_8 = has_unpaired_quotes = has_nul = False
    size = max_line_mb * 1_000_000 + 2
    plain = Path(tempfile.mkdtemp(dir=folder), path.name) if _is_gzipped(path) else path
    with open_bytes(path) as file, plain.open("wb") if plain != path else nullcontext() as unpacked:
        while block := file.read(size):
            if len(block) == size and b"\n" not in block and b"\r" not in block:
                raise ReadmitError(f"{path.name}: a line is longer than the limit of {max_line_mb} MB.")
            # A block ends on a whole character and a whole line end, in steps that keep UTF-16 whole too.
            while (block[-1] > 127 or block.endswith(b"\r")) and len(block) < size + _TAIL_BYTES:
                if not (more := file.read(2)):
                    break
                block += more
            if unpacked:
                unpacked.write(block)
            line_ends |= _line_ends(block)
            tail = (tail + block[-_TAIL_BYTES:])[-_TAIL_BYTES:]
            has_unpaired_quotes = has_unpaired_quotes or has_unpaired_quote(block)
            has_nul = has_nul or b"\0" in block
            if not (encoding or has_utf_8 or block.isascii()):
                sample, has_utf_8 = sample or block, bool(_UTF_8_TEXT.search(block))
    if not encoding:
        # Rows of codes don't read like prose, so the library is given next to none to judge by its looks.
        found = from_bytes(
            sample, steps=1, chunk_size=1, cp_isolation=_ENCODINGS, preemptive_behaviour=False
        ).best()
        if found is None or (found.encoding == "cp1252" and has_utf_8):
            raise UnicodeError
        encoding = codecs.lookup(found.encoding).name
    is_clean = encoding == "utf-8" and len(line_ends) < 2 and not has_nul and not _FOOTER.search(tail)
    return TextFile(plain, encoding, is_clean, has_unpaired_quotes, has_nul)


def _line_ends(block: bytes) -> set[str]:
    if b"\r" not in block:
        return {"lf"} if b"\n" in block else set()
    both = block.count(b"\r\n")
    counts = {"crlf": both, "lf": block.count(b"\n") - both, "cr": block.count(b"\r") - both}
    return {kind for kind, count in counts.items() if count}

"""Finds a stray quote that makes several rows one cell. That is valid CSV, so no parser objects to it."""

import re
from collections.abc import Iterable

_OTHER_BYTES = bytes(set(range(256)) - set(b'"\r\n'))


def has_unpaired_quote(block: bytes) -> bool:
    """Whether any line has an odd number of quotes. Only such files are looked at line by line."""
    return b'"' in block and b'"' in block.translate(None, _OTHER_BYTES).replace(b'""', b"")


def line_of_stray_quote(lines: Iterable[str], separator: str, columns: int) -> int | None:
    """The line where a quoted cell starts that spans two or more lines as wide as a row.

    A note may span lines too, but its commas are followed by spaces.
    """
    mark = re.escape(separator)
    opens = re.compile(rf'(?:^|{mark}) ?"(?:[^"]|"")*$')
    opened_at, rows, is_spaced = None, 0, None
    for number, line in enumerate(lines, 1):
        if is_spaced is None and separator in line:
            is_spaced = line.count(separator) == line.count(separator + " ")
        is_odd = line.count('"') % 2 == 1
        if opened_at is None:
            if not (is_odd and opens.search(line)):
                continue
            opened_at, rows = number, 0
        separators = line.count(separator)
        unspaced = separators if is_spaced else separators - line.count(separator + " ")
        rows += separators >= columns - 1 > 0 and 2 * unspaced >= columns - 1
        if rows > 1:
            return opened_at
        if is_odd and number > opened_at:
            opened_at = None
    return None

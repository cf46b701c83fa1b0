"""Finds a stray quote that makes several rows one cell. That is valid CSV, so no parser objects to it."""

import re
from collections.abc import Iterable

_OTHER_BYTES = bytes(set(range(256)) - set(b'"\r\n'))
_PAIR, _FEW_QUOTES = re.compile(rb'"[^"\r\n]*"'), 500


def unpaired_quotes(block: bytes) -> bytes:
    """A quote for each line that has an odd number of them, among line ends.

    Only a file with such a line is looked at line by line.
    """
    start = 0
    # While quotes are few, it is quicker to leap from one to the next than to look at every byte.
    for _ in range(_FEW_QUOTES):
        if (start := block.find(b'"', start)) < 0:
            return b""
        if not (pair := _PAIR.match(block, start)):
            break
        start = pair.end()
    return block[start:].translate(None, _OTHER_BYTES).replace(b'""', b"")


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

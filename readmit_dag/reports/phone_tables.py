"""On a phone, a wide table's rows become cards. For that, each cell must carry its column's heading."""

import re

_MOST_COLUMNS, _SHORT_HEADING = 3, 20
# These read only our own markup, since any other text in a page is escaped.
_TABLE = re.compile(r'<table(?: class="([^"]*)")?>(.*?)</table>', re.DOTALL)
_ROW = re.compile(r"<tr\b.*?</tr>", re.DOTALL)
_CELL = re.compile(r"<(t[hd])\b([^>]*)>(.*?)</\1>", re.DOTALL)


def _span(attributes: str) -> int:
    found = re.search(r'colspan="(\d+)"', attributes)
    return int(found[1]) if found else 1


def _headings(head: str) -> list[str]:
    """By column. A heading above several columns is part of each one's."""
    rows = [
        [
            " ".join(re.sub("<[^>]+>", " ", text).split()).replace('"', "&#34;")
            for _, attributes, text in _CELL.findall(row)
            for _ in range(_span(attributes))
        ]
        for row in _ROW.findall(head)
    ]
    return [": ".join(filter(None, parts)) for parts in zip(*rows, strict=True)]


def _labelled(row: str, headings: list[str]) -> str:
    column = 0

    def cell(found: re.Match[str]) -> str:
        nonlocal column
        tag, attributes, text = found.groups()
        heading = headings[column] if column and _span(attributes) == 1 else ""
        column += _span(attributes)
        label = f' data-label="{heading}"' if heading else ""
        return f"<{tag}{attributes}{label}>{text.strip()}</{tag}>"

    return _CELL.sub(cell, row)


def _across(head: str, figures: int, longest_heading: int) -> int:
    """How many figures share a line of a card. Those under one heading stay together."""
    if figures not in (4, 7, 8) or 'colspan="3"' in head:
        return 3
    return 2 if figures == 4 and longest_heading > _SHORT_HEADING else 4


def _as_cards(table: re.Match[str]) -> str:
    head, end, body = table[2].rpartition("</thead>")
    headings = _headings(head)
    figures = sum(map(bool, headings[1:]))
    if figures < _MOST_COLUMNS and "prose" not in (table[1] or ""):
        return table[0]
    body = _ROW.sub(lambda row: _labelled(row[0], headings), body)
    across = _across(head, figures, max(map(len, headings[1:])))
    return f'<table class="{table[1] or ""} cards" style="--across: {across}">{head}{end}{body}</table>'


def for_phones(page: str) -> str:
    return _TABLE.sub(_as_cards, page)

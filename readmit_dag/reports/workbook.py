"""All tables as one xlsx workbook."""

import math
import tomllib
from pathlib import Path

from xlsxwriter import Workbook
from xlsxwriter.worksheet import Worksheet

from readmit_dag.reports.results import Row
from readmit_dag.resources import resource

_ABOUT = [
    "The tables behind the reports, one to a sheet. They hold aggregates only.",
    'A cell reads "hidden" where it is a count of 1 to 10, or would give one away.',
    "An empty cell has no figure: it does not apply, could not be estimated, or would give a count away.",
    "Columns named low and high are the ends of a 95% interval.",
]
_SIMULATED = (
    "Simulated data: every figure comes from an invented hospital, and says nothing about real patients."
)
_LONGEST_SHEET_NAME, _WIDEST_COLUMN = 31, 60


def _write_line(sheet: Worksheet, line: int, values: list[object]) -> None:
    """By type, since the library's own `write` makes formulas and links of some text."""
    for column, value in enumerate(values):
        if isinstance(value, bool):
            sheet.write_boolean(line, column, value)
        elif isinstance(value, int | float):
            if math.isfinite(value):
                sheet.write_number(line, column, value)
        elif value is not None:
            sheet.write_string(line, column, str(value))


def _contents(names: list[str]) -> dict[str, dict[str, str]]:
    """By heading, what each of these sheets holds."""
    known = tomllib.loads(resource("reports/sheets.toml").read_text(encoding="utf-8"))
    known["Other tables"] = {name: "" for name in names if all(name not in part for part in known.values())}
    parts = {heading: {name: part[name] for name in part if name in names} for heading, part in known.items()}
    return {heading: part for heading, part in parts.items() if part}


def _write_about(book: Workbook, contents: dict[str, dict[str, str]], is_simulated: bool) -> None:
    sheet, remarks = book.add_worksheet("about"), [_SIMULATED] * is_simulated + _ABOUT
    sheet.write_column(0, 0, remarks)
    sheet.set_column(0, 0, _LONGEST_SHEET_NAME)
    line = len(remarks)
    for heading, part in contents.items():
        sheet.write_string(line + 1, 0, heading, book.add_format({"bold": True}))
        for place, (name, holds) in enumerate(part.items(), line + 2):
            sheet.write_url(place, 0, f"internal:'{name[:_LONGEST_SHEET_NAME]}'!A1", string=name)
            sheet.write_string(place, 1, holds)
        line += len(part) + 2


def write_workbook(path: Path, sheets: dict[str, list[Row]], is_simulated: bool) -> None:
    # In memory, or the library would write the sheets to the system's temporary folder first.
    with Workbook(path, {"in_memory": True}) as book:
        bold = book.add_format({"bold": True})
        contents = _contents([name for name, rows in sheets.items() if rows])
        _write_about(book, contents, is_simulated)
        for name, rows in ((name, sheets[name]) for part in contents.values() for name in part):
            sheet, headers = book.add_worksheet(name[:_LONGEST_SHEET_NAME]), list(rows[0])
            sheet.write_row(0, 0, headers, bold)
            for line, row in enumerate(rows, 1):
                _write_line(sheet, line, list(row.values()))
            for column, header in enumerate(headers):
                texts = [header, *(row[header] for row in rows if isinstance(row[header], str))]
                sheet.set_column(column, column, min(max(8, *map(len, texts)) + 3, _WIDEST_COLUMN))
            sheet.freeze_panes(1, 0)
            sheet.autofilter(0, 0, len(rows), len(headers) - 1)

"""All tables as one xlsx workbook."""

import math
from pathlib import Path

from xlsxwriter import Workbook
from xlsxwriter.worksheet import Worksheet

from readmit_dag.reports.results import Row

_ABOUT = [
    "The tables behind the reports, one to a sheet. They hold aggregates only.",
    'A cell reads "hidden" where it is a count of 1 to 10, or would give one away.',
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


def write_workbook(path: Path, sheets: dict[str, list[Row]], is_simulated: bool) -> None:
    # In memory, or the library would write the sheets to the system's temporary folder first.
    with Workbook(path, {"in_memory": True}) as book:
        bold = book.add_format({"bold": True})
        book.add_worksheet("about").write_column(0, 0, [_SIMULATED] * is_simulated + _ABOUT)
        for name, rows in sheets.items():
            if not rows:
                continue
            sheet, headers = book.add_worksheet(name[:_LONGEST_SHEET_NAME]), list(rows[0])
            sheet.write_row(0, 0, headers, bold)
            for line, row in enumerate(rows, 1):
                _write_line(sheet, line, list(row.values()))
            for column, header in enumerate(headers):
                texts = [header, *(row[header] for row in rows if isinstance(row[header], str))]
                sheet.set_column(column, column, min(max(8, *map(len, texts)) + 3, _WIDEST_COLUMN))
            sheet.freeze_panes(1, 0)
            sheet.autofilter(0, 0, len(rows), len(headers) - 1)

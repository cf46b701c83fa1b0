"""An xlsx workbook's sheets, written out as CSV so that they are read like any other text."""

import re
import zipfile
from pathlib import Path

from readmit_dag.errors import ReadmitError

MAX_UNPACKED_MB = 250
MAX_CELLS = 10_000_000
_CELL = re.compile(rb"""\sr=["']([A-Z]{1,3})\d""")
_ROW = re.compile(rb"""row\s[^>]*?\br=["'](\d+)""")


def _spanned_cells(sheet: bytes) -> int:
    """A reader holds every cell up to the farthest one, empty or not."""
    columns = [
        sum(26**place * (letter - 64) for place, letter in enumerate(reversed(letters)))
        for letters in set(_CELL.findall(sheet))
    ]
    return max(columns, default=0) * max(map(int, _ROW.findall(sheet)), default=0)


def _refuse_a_huge_one(path: Path) -> None:
    with zipfile.ZipFile(path) as archive:
        if sum(member.file_size for member in archive.infolist()) > MAX_UNPACKED_MB * 1_000_000:
            raise ReadmitError(
                f"{path.name} unpacks to more than the limit of {MAX_UNPACKED_MB} MB. Save it as CSV."
            )
        sheets = (name for name in archive.namelist() if "worksheets/" in name)
        if any(_spanned_cells(archive.read(name)) > MAX_CELLS for name in sheets):
            raise ReadmitError(
                f"{path.name} has a sheet past the limit of {MAX_CELLS:,} cells. Save it as CSV."
            )


def sheets_as_csv(path: Path, folder: Path) -> list[Path]:
    import fastexcel

    _refuse_a_huge_one(path)
    written = []
    try:
        workbook = fastexcel.read_excel(path)
        for number in range(len(workbook.sheet_names)):
            sheet = workbook.load_sheet(number, header_row=None, skip_rows=0, dtypes="string")
            if sheet.height:
                (folder / str(number)).mkdir()
                written.append(folder / str(number) / path.name)
                sheet.to_polars().write_csv(written[-1], include_header=False)
    except fastexcel.FastExcelError:
        raise zipfile.BadZipFile from None
    return written

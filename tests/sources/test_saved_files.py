"""Files as people save them give what the clean file gives, or a message that names the setting."""

import gzip
import io
import json
import zipfile
from datetime import datetime

import polars as pl
import pytest
import xlsxwriter

from readmit_dag.errors import ReadmitError
from readmit_dag.sources.text_files import examine
from tests.staging.extracts import account, project, rows, stage

pytestmark = pytest.mark.slow

CLEAN = """\
patient_id,birth_date,sex,race,death_at
007,1950-02-23,F,Métis,
008,1961-11-05,M,,2024-06-14 20:30:00
"""
EXPECTED = [
    ("007", "1950-02-23", "female", "Métis", None),
    ("008", "1961-11-05", "male", None, "2024-06-14 20:30:00-04"),
]
FRAME = pl.read_csv(CLEAN.encode(), try_parse_dates=True, schema_overrides={"patient_id": pl.String})


def patients(folder, content, name="patients.csv", source=""):
    content = content.encode() if isinstance(content, str) else content
    return stage(project(folder, {name: content}, source, patients=None), "patients")


def workbook(*sheets):
    content = io.BytesIO()
    with xlsxwriter.Workbook(content, {"default_date_format": "m/d/yy h:mm"}) as book:
        for cells in sheets:
            sheet = book.add_worksheet()
            for place, row in cells.items():
                sheet.write_row(place, row)
    return content.getvalue()


def as_parquet(frame):
    content = io.BytesIO()
    frame.write_parquet(content)
    return content.getvalue()


SHEET = {"A1": ["Patients"], "A3": FRAME.columns, "A4": FRAME.row(0), "A6": FRAME.row(1)}
SAVED = {
    "semicolons.csv": ("sep=;\n" + CLEAN.replace(",", ";")).replace("\n", "\r\n").encode("cp1252"),
    "unicode_text.txt": CLEAN.replace(",", "\t").encode("utf-16"),
    "report.csv": "\ufeffPatients,,,,\n\n"
    + CLEAN.replace("\n008", "\r\n,,,,\n  \n008")
    + "(2 rows affected),,,,\n",
    "query_tool.csv.gz": gzip.compress(
        CLEAN.replace("_at\n", "_at\n---,---,---,---,---\n").replace(",,", ",NULL,").encode()
        + b"\n(2 rows)\n"
    ),
    "typed.csv": "Death At,RACE,Sex,BirthDate,Patient ID\nN/A, Métis\xa0,female,2/23/1950,007\n"
    '6/14/2024 8:30 PM,,m,11/5/1961,="008"\n',
    "fixed_width.csv": CLEAN.replace("007", "007\0\0").replace("30:00", "30:00\0"),
    "cells.xlsx": workbook({"A1": ["Notes"]}, SHEET),
    "typed.parquet": as_parquet(FRAME),
    "lines.ndjson": FRAME.write_ndjson(),
}


@pytest.mark.parametrize("name", SAVED)
def test_a_file_gives_the_same_rows_however_it_was_saved(tmp_path, name):
    staged = patients(tmp_path, SAVED[name], "patients." + name.partition(".")[2])
    assert rows(staged, "patient_id, birth_date, sex, race, death_at") == EXPECTED
    assert account(staged) == (2, 0, 0, 0)


@pytest.mark.parametrize("padding", [" ", "\n", "\r\n", "\u2003"])
def test_a_padded_mark_for_missing_is_still_missing(tmp_path, padding):
    lines = "".join(f'{n},1950-01-01,"{race}{padding}"\n' for n, race in enumerate(["NULL", "n/a", "Native"]))
    staged = patients(tmp_path, "patient_id,birth_date,race\n" + lines)
    assert [race for _, race in rows(staged, "patient_id, race")] == [None, None, "Native"]


def deaths(folder, *written, source=""):
    lines = "".join(f'{number:02},1950-01-01,"{text}"\n' for number, text in enumerate(written))
    staged = patients(folder, "patient_id,birth_date,death_at\n" + lines, source=source)
    return [time and datetime.fromisoformat(time[:19]) for _, time in rows(staged, "patient_id, death_at")]


def test_the_usual_spellings_of_a_time(tmp_path):
    evening = ["04.03.2024 20:05", "4/3/2024 8:05 pm", "2024/03/04 20:05:00", "04-MAR-24 08.05.00.000000 PM"]
    evening += [
        "Monday, March 4th, 2024 at 8:05 p.m.",
        "04MAR2024:20:05:00",
        "202403042005",
        "2024-03-05 01:05 UTC",
    ]
    evening += ["04MAR24:20:05", "Mar  4 2024  8:05PM", "4/3/2024 2005", "4/3/2024 20:05 PM"]
    evening += ["2024-03-04 17:05:00 -08:00", "20240304T200500"]
    others = {"20240304": datetime(2024, 3, 4), "25/3/2024 12:10 AM": datetime(2024, 3, 25, 0, 10)}  # noqa: DTZ001
    unreadable = ["12345", "2024", "31/2/2024", "2024-03-04 20:05 EST"]
    assert deaths(tmp_path, *evening, *others, *unreadable) == [
        *[datetime.fromisoformat("2024-03-04 20:05")] * len(evening),
        *others.values(),
        *[None] * len(unreadable),
    ]


def test_a_spreadsheets_count_of_days_and_a_stated_order(tmp_path):
    noon = datetime.fromisoformat("2024-03-04 12:00")
    assert (
        deaths(tmp_path, "45355.5", "45355,5", "03/04/2024 12:00", source='date_order = "mdy"') == [noon] * 3
    )


@pytest.mark.parametrize(
    ("written", "source", "message"),
    [
        (["03/04/2024"], "", 'patients.csv: "death_at" could be day-first or month-first.*date_order'),
        (["13/04/2024", "04/13/2024"], "", "mixes two orders"),
        (["13/04/2024"], 'date_order = "mdy"', "does not fit date_order"),
        (["24/03/15"], "", "two-digit years"),
    ],
)
def test_an_order_of_dates_is_never_guessed(tmp_path, written, source, message):
    with pytest.raises(ReadmitError, match=message):
        deaths(tmp_path, *written, source=source)


def test_a_placeholder_neither_settles_nor_upsets_the_order_of_dates(tmp_path):
    placeholders = ["12/31/9999", "12/30/1899 12:00:00 AM", "01/01/1900"]
    found = deaths(tmp_path / "day_first", "03/04/2024", "13/04/2024", *placeholders)
    assert [f"{time:%F}" for time in found[:2]] == ["2024-04-03", "2024-04-13"]
    with pytest.raises(ReadmitError, match="day-first or month-first in 1 rows"):
        deaths(tmp_path / "open", "03/04/2024", *placeholders)


def test_a_note_may_span_lines_and_hold_commas(tmp_path):
    note = "one, two, three\nfour, five, six\n\nseven"
    staged = patients(tmp_path, f'patient_id,birth_date,race\n1,1950-01-01,"{note}"\n2,1950-01-01,5" tall\n')
    assert rows(staged, "patient_id, race") == [("1", note), ("2", '5" tall')]


@pytest.mark.parametrize("number", [pl.Decimal(38, 10), pl.Decimal(18, 2), pl.Float64])
def test_whole_numbers_from_parquet_have_no_fraction(tmp_path, number):
    frame = FRAME.with_columns(
        patient_id=pl.Series([0, 9_007_199_254_740_900]).cast(number), race=pl.Series([428.0, 4.5])
    )
    staged = patients(tmp_path, as_parquet(frame), "patients.parquet")
    assert rows(staged, "patient_id, race") == [("0", "428.0"), ("9007199254740900", "4.5")]


def counts(folder, *written, source=""):
    census = "counted_at;beds\n" + "".join(
        f"2024-01-{day:02};{text}\n" for day, text in enumerate(written, 1)
    )
    staged = stage(project(folder, source=source, census=census), "census")
    return [float(beds) for _, beds in rows(staged, "counted_at, beds")]


def test_a_decimal_mark_is_settled_by_its_column_or_a_setting(tmp_path):
    assert counts(tmp_path / "comma", "1,5", "1.234", "2 000,25") == [1.5, 1234, 2000.25]
    assert counts(tmp_path / "point", "1.5", "1,234", "($2.50)") == [1.5, 1234, -2.5]
    assert counts(tmp_path / "stated", "1.234", source='decimal = ","') == [1234]
    with pytest.raises(ReadmitError, match=r'"beds" has 1 numbers like.*Set decimal'):
        counts(tmp_path / "open", "1,234", "7")


def test_the_encoding_setting_overrides_and_late_accents_are_found(tmp_path):
    polish = patients(
        tmp_path / "set", CLEAN.replace("Métis", "Śląska").encode("cp1250"), source='encoding = "cp1250"'
    )
    assert rows(polish, "race")[0] == ("Śląska",)
    padding = "".join(f"x{number},1950-01-01,F,{'y' * 99_000},\n" for number in range(21))
    late = patients(tmp_path / "late", CLEAN.replace("007", padding + "007").encode("cp1252"))
    assert rows(late, "race")[0] == ("Métis",)


def padded_archive(megabytes):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr("xl/sharedStrings.xml", bytes(megabytes * 1_000_000))
    return content.getvalue()


FILLER = (b"1,1950-01-01,F," + b"x" * 99_000 + b",\n") * 22
WIDE = ["patient_id", "birth_date", *map(str, range(2000))]
REFUSED = {
    "rounded.csv": (
        lambda: CLEAN.replace("007", "1.23E+11"),
        '"patient_id" has 1 ids that a spreadsheet rounded',
    ),
    "century.csv": (lambda: CLEAN.replace("1950-02-23", "2/23/50"), "years of two digits"),
    "two_encodings.csv": (
        lambda: CLEAN.encode() + "9,1950-01-01,F,Métis,\n".encode("cp1252"),
        "one encoding",
    ),
    "two_encodings_far_apart.csv": (
        lambda: CLEAN.encode("cp1252") + FILLER + "9,1950-01-01,F,d’Arc,\n".encode(),
        "one encoding",
    ),
    "late_stray_byte.csv": (
        lambda: CLEAN.encode() + FILLER + b"9,1950-01-01,F,\xe9,\n",
        "one encoding",
    ),
    "swallowed.csv": (
        lambda: CLEAN.replace("Métis", '"Métis').replace("M,,", 'M,5",'),
        "line 2: a quote opens",
    ),
    "swallowed_unevenly.tsv": (
        lambda: CLEAN.replace(",F", ',"F').replace("M,,", 'M,5",').replace(",", "\t").encode("utf-16"),
        "line 2: a quote opens",
    ),
    "single_precision.parquet": (
        lambda: as_parquet(
            FRAME.with_columns(patient_id=pl.Series([123456789, 123456790], dtype=pl.Float32))
        ),
        "2 ids that",
    ),
    "headless.csv": (lambda: CLEAN.partition("\n")[2], "has no header"),
    "twice.csv": (lambda: CLEAN.replace("race", "Birth Date"), 'two columns are called "birth_date"'),
    "two_sheets.xlsx": (lambda: workbook(SHEET, SHEET), "several sheets"),
    "cut.xlsx": (lambda: workbook(SHEET)[:-50], "cut off"),
    "wide.csv": (lambda: ",".join(WIDE) + "\n", "limit of 2,000"),
    "wide.ndjson": (lambda: json.dumps(dict.fromkeys(WIDE)), "limit of 2,000"),
    "endless.csv.gz": (lambda: gzip.compress(b"x" * 10_000_000, 1) * 500, "limit of 2 MB"),
    "endless.ndjson.gz": (lambda: gzip.compress(b"[" * 10_000_000, 1) * 500, "limit of 16 MB"),
    "deep.ndjson": (lambda: '{"patient_id": ' + "[" * 1000 + "]" * 1000 + "}", "limit of 1,000 levels"),
    "array.ndjson": (FRAME.write_json, "one JSON object on each line"),
    "far_cell.xlsx": (lambda: workbook(SHEET | {"XFD1048576": [1]}), "limit of 10,000,000 cells"),
    "unpacked.xlsx": (lambda: padded_archive(251), "limit of 250 MB"),
}


@pytest.mark.parametrize("name", REFUSED)
def test_what_is_lost_in_doubt_or_past_a_limit_is_refused(tmp_path, name):
    content, message = REFUSED[name]
    with pytest.raises(ReadmitError, match=message) as raised:
        patients(tmp_path, content(), "patients." + name.partition(".")[2])
    assert "1950" not in str(raised.value)


def test_json_that_is_wide_or_cut_short_is_only_a_row(tmp_path):
    wide = json.dumps({"patient_id": "9", "birth_date": [[]] * 2000, "note": '"' + "[" * 2000}) + "\n"
    staged = patients(
        tmp_path, FRAME.write_ndjson() + " \t\n" + wide + '{"patient_id": "1', "patients.ndjson"
    )
    assert account(staged) == (2, 0, 0, 2)


@pytest.mark.parametrize("text", ["é", "Ã", "99 ℃, 66 µm, № 20", "👩‍🔧 ✅", "干冷监副", "Типу", "É’€"])
@pytest.mark.parametrize("padding", [0, 999_999, 1_000_000, 1_000_001])
def test_utf_8_is_never_taken_for_another_encoding(tmp_path, text, padding):
    path = tmp_path / "file.csv"
    path.write_bytes(("x\n" * (padding // 2) + "x" * (padding % 2) + text + "\n").encode())
    assert examine(path, tmp_path, None, max_line_mb=1).encoding == "utf-8"


def test_a_separator_at_the_end_of_each_line_adds_no_count_to_the_census(tmp_path):
    staged = stage(project(tmp_path, census="counted_at,Beds Free,\n2024-01-01,3,\n"), "census")
    assert list(staged.summary["columns"]) == ["site", "counted_at", "beds_free"]

"""A large gzipped file gives what its plain copy does, and goes to disk only if it has to be tidied."""

import gzip
from datetime import UTC, datetime
from itertools import count

import polars as pl
import pytest
from dagster import DagsterExecutionInterruptedError

from readmit_dag.errors import ReadmitError
from readmit_dag.settings.project import load_project
from readmit_dag.sources import reading
from readmit_dag.sources.extract import Extract
from readmit_dag.sources.text_files import Survey, examine
from readmit_dag.staging.parsing import parse_files
from readmit_dag.tables import TABLES
from tests.support import write_files, write_project

HEADER = b"patient_id,name,ordered_at,remark\n"
# Over two blocks of the survey, each of which ends within quotes.
ROWS = b"".join(b'p%d,aspirin,2024-03-01 08:00,"%s"\n' % (n, b"a, b " * 400) for n in range(2100))
LAST = b"p1,heparin,2024-03-02 08:00,\n"
STREAMED = {
    "malformed lines": HEADER + b"p1,short\n" + ROWS + b"p2,caf\xc3\xa9,,\np3,a,b,c,d\n" + LAST.strip(),
    "another spelling": HEADER + ROWS.replace(b"2024-03-01", b"13/03/2024"),
}
UNPACKED = {
    "a title": b"Orders\n" + HEADER + ROWS,
    "a footer": HEADER + ROWS + b"(2100 rows)\n",
    "a late encoding": HEADER + ROWS + b"p2,caf\xe9,,\n",
    "a late line end": HEADER + ROWS + LAST.replace(b"\n", b"\r\n") + LAST,
    "late padding": HEADER + ROWS + b"p2\0\0,heparin,,\n",
}
PACKED = gzip.compress(HEADER + ROWS, 1)


def parsed(folder, name, content):
    project = load_project(write_project(write_files(folder, {f"extract/{name}": content})))
    (part,) = Extract(project).parts(TABLES["medications"])
    parse_files(project, TABLES["medications"], part, datetime(2025, 1, 1, tzinfo=UTC), folder)
    rows, malformed = (pl.read_parquet(folder / f"{kind}.parquet") for kind in ("rows", "malformed"))
    assert set(malformed["file"]) <= {name}
    return rows.drop("_file").sort(pl.all()).rows(), malformed.drop("file").sort("line").rows()


@pytest.mark.slow
@pytest.mark.parametrize("case", [*STREAMED, *UNPACKED])
def test_it_gives_the_rows_and_malformed_lines_of_its_plain_copy(tmp_path, monkeypatch, case):
    content, unpacked = (STREAMED | UNPACKED)[case], []
    expected = parsed(tmp_path / "plain", "medications.csv", content)
    monkeypatch.setattr(reading, "examine", lambda path, *rest: unpacked.append(path) or examine(path, *rest))
    assert parsed(tmp_path / "packed", "medications.csv.gz", gzip.compress(content, 1)) == expected
    assert len(expected[0]) >= 2100
    assert bool(unpacked) == (case in UNPACKED)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (PACKED[:-200], "cut off"),
        (PACKED[:-4], "cut off"),
        (PACKED[:-8] + bytes(4) + PACKED[-4:], "damaged"),
        (PACKED + gzip.compress(b'p1,"a,,\n' + LAST + b'p1,b",,\n'), "line 2102: a quote opens here"),
        (PACKED + gzip.compress(b"x" * 5_000_000, 1), "limit of 2 MB"),
    ],
    ids=["cut", "no length", "wrong checksum", "stray quote", "endless line"],
)
def test_a_fault_near_its_end_stops_it(tmp_path, content, message):
    with pytest.raises(ReadmitError, match=rf"medications\.csv\.gz.*{message}"):
        parsed(tmp_path, "medications.csv.gz", content)


@pytest.mark.parametrize("case", STREAMED)
@pytest.mark.parametrize("interruption", [KeyboardInterrupt, DagsterExecutionInterruptedError])
def test_an_interruption_while_it_is_unpacked_is_not_taken_for_a_fault(
    tmp_path, monkeypatch, case, interruption
):
    blocks, readings = Survey.blocks, count()
    # The first look is at its start. Another spelling has it read again, after it has proved whole.
    interrupted = 2 if case == "another spelling" else 1

    def interrupted_blocks(survey):
        if next(readings) == interrupted:
            raise interruption
        yield from blocks(survey)

    monkeypatch.setattr(Survey, "blocks", interrupted_blocks)
    with pytest.raises(KeyboardInterrupt):
        parsed(tmp_path, "medications.csv.gz", gzip.compress(STREAMED[case], 1))


@pytest.mark.parametrize(
    ("end", "is_unpaired"), [(b"", False), (b'p1,"a', True), (b'p1,"a\n', True), (b'p1,"a\rb"\n', True)]
)
@pytest.mark.parametrize("rows", [ROWS, ROWS.replace(b'"', b"")], ids=["many quotes", "few"])
def test_only_a_line_with_an_odd_number_of_quotes_calls_for_a_look_at_each(tmp_path, rows, end, is_unpaired):
    path = write_files(tmp_path, {"file.csv": HEADER + rows + end}) / "file.csv"
    assert examine(path, tmp_path, None).has_unpaired_quotes == is_unpaired

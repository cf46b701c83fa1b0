"""Shows a source file as a table of text. DuckDB's sniffer guesses in silence, so it decides nothing."""

import csv
import gzip
import re
import zlib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

import duckdb

from readmit_dag.errors import ReadmitError
from readmit_dag.etl.database import Database, identifier, parquet, sql

SUFFIXES = (".csv", ".tsv", ".csv.gz", ".tsv.gz", ".parquet")
MAX_LINE_BYTES = 2_000_000
_SEPARATORS = ",;\t|"


def plain_name(name: str) -> str:
    """A header or file name, without regard to case or spacing."""
    return re.sub(r"[\W_]+", "_", name.lower()).strip("_")


def _header(path: Path) -> tuple[str, list[str]]:
    """A text file's separator and column names."""
    with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as file:
        line = file.readline(MAX_LINE_BYTES).decode("utf-8-sig").splitlines()[:1]
    if not line or not line[0].strip():
        raise ReadmitError(f"{path.name} has no header in its first line. Was it copied whole?")
    separator = max(_SEPARATORS, key=line[0].count)
    names = [name.strip() for name in next(csv.reader(line, delimiter=separator))]
    names = [name or f"column_{position}" for position, name in enumerate(names, 1)]
    if len({name.lower() for name in names}) < len(names):
        raise ReadmitError(f"{path.name}: two columns of the header have the same name. Rename one.")
    return separator, names


def _as_text(path: Path) -> str:
    if path.suffix.lower() == ".parquet":
        return f"SELECT COLUMNS(*)::VARCHAR FROM {parquet(path)}"
    separator, names = _header(path)
    return sql("staging/read_csv", path=path, separator=separator, names=names, max_line=MAX_LINE_BYTES)


def show_as_text(database: Database, view: str, paths: Sequence[Path]) -> list[str]:
    """Create a view of the files' rows, and tell its columns."""
    database.view(view, "\nUNION ALL BY NAME\n".join(map(_as_text, paths)))
    return list(database.columns(f"FROM {identifier(view)}"))


def malformed_lines(database: Database) -> str:
    """A query for the lines that the statements so far could not split into columns."""
    has_read_text = database.value("SELECT count(*) FROM duckdb_tables() WHERE table_name = 'reject_errors'")
    query = sql("staging/malformed_lines", has_read_text=has_read_text)
    for fault in database.rows(
        f"SELECT file, fault, min(line) AS line FROM ({query}) GROUP BY ALL ORDER BY ALL"
    ):
        if fault["fault"]:
            raise ReadmitError(f"{fault['file']}, line {fault['line']}: {fault['fault']}")
    return query


@contextmanager
def reading(paths: Sequence[Path]) -> Iterator[None]:
    """Word the ways in which a file cannot be read at all. The libraries' own messages quote rows."""
    names = ", ".join(path.name for path in paths)
    try:
        yield
    except UnicodeDecodeError:
        raise ReadmitError(f"{names}: not UTF-8 text. Save it as UTF-8.") from None
    except (EOFError, gzip.BadGzipFile, zlib.error):
        raise ReadmitError(f"{names}: the archive is cut off or damaged. Copy it again.") from None
    except (duckdb.IOException, duckdb.InvalidInputException) as error:
        if "No space left" in str(error):
            raise ReadmitError("The disk is full. Free some space and run again.") from None
        raise ReadmitError(
            f"{names}: cut off, damaged, or mixing kinds of line end. Export or copy it again."
        ) from None


def text_or_null(columns: Mapping[str, str | None], view: str) -> str:
    """Select the view's columns under new names. One that it lacks is empty."""
    selected = (
        f"{identifier(found) if found else 'NULL'}::VARCHAR AS {identifier(name)}"
        for name, found in columns.items()
    )
    return f"SELECT {', '.join(selected)} FROM {identifier(view)}"

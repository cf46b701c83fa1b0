"""Shows source files as tables of text. DuckDB's sniffer guesses in silence, so it decides nothing."""

import gzip
import json
import re
import tempfile
import zipfile
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from itertools import accumulate
from pathlib import Path

import duckdb
from isal.igzip_lib import IsalError

from readmit_dag.database import Database, identifier, literal, parquet, sql
from readmit_dag.errors import ReadmitError
from readmit_dag.sources.parquet_cells import as_text
from readmit_dag.sources.quotes import line_of_stray_quote
from readmit_dag.sources.streams import Streams
from readmit_dag.sources.text_files import MAX_COLUMNS, MAX_LINE_MB, examine, open_bytes, squashed
from readmit_dag.sources.workbooks import sheets_as_csv

_JSON = (".ndjson", ".jsonl", ".ndjson.gz", ".jsonl.gz")
SUFFIXES = (".csv", ".tsv", ".txt", ".csv.gz", ".tsv.gz", ".txt.gz", ".parquet", ".xlsx", *_JSON)
# A FHIR resource may carry a narrative or an attachment.
MAX_JSON_LINE_MB = 16
MAX_JSON_DEPTH = 1_000


def plain_name(name: str) -> str:
    """A header or file name, without regard to case or spacing."""
    return re.sub(r"[\W_]+", "_", name.lower()).strip("_")


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Word the ways in which a file cannot be read at all. The libraries' own messages quote rows."""
    try:
        yield
    except UnicodeError:
        raise ReadmitError(
            f"{path.name} is not text in one encoding. Export it again as UTF-8. "
            "Set encoding only if the whole file is in another one."
        ) from None
    # isal's stubs declare its error as an instance.
    except (EOFError, gzip.BadGzipFile, IsalError, zipfile.BadZipFile, duckdb.InvalidInputException):  # type: ignore[misc]
        raise ReadmitError(
            f"{path.name} is cut off, damaged, or not what its name says. Export or copy it again."
        ) from None


def is_json(path: Path) -> bool:
    return path.name.lower().endswith(_JSON)


def resource_type(path: Path) -> str | None:
    """The type of FHIR resource in a file. Bulk export keeps to one a file, but leaves names free."""
    if not is_json(path):
        return None
    with reading(path), open_bytes(path) as file:
        start = file.read(65_536) + file.readline(MAX_JSON_LINE_MB * 1_000_000)
    for line in start.splitlines():
        try:
            return str(json.loads(line)["resourceType"])
        except (ValueError, LookupError, TypeError, RecursionError):
            continue
    return None


class Reader:
    """Creates views of files, and keeps the lines of them that could not be split into columns."""

    def __init__(
        self,
        database: Database,
        expected: Collection[str],
        encoding: str | None = None,
        renames: bool = True,
        is_expected: Callable[[str], bool] | None = None,
        streams: Streams | None = None,
    ) -> None:
        """`is_expected` tells further names by which a header is known."""
        self.is_expected, self.streams = is_expected, streams
        self.database, self.expected, self.encoding, self.renames = database, expected, encoding, renames
        # The SELECT that reads each file shown so far.
        self.selects: dict[Path, str] = {}
        database.table("broken_json", "SELECT '' AS file, 0::BIGINT AS line, '' AS text LIMIT 0")

    def show(self, view: str, paths: Sequence[Path], optional: Sequence[str] = ()) -> list[str]:
        """Create a view of the files' rows, with any optional column that they lack, and tell its columns."""
        for path in paths:
            with reading(path):
                self.selects[path] = self._as_text(path)
        self.database.view(view, union([self.selects[path] for path in paths], optional))
        return list(self.database.columns(f"FROM {identifier(view)}"))

    def headers(self, path: Path) -> set[str]:
        """A shown file's columns, in lower case."""
        return {name.lower() for name in self.database.columns(f"FROM ({self.selects[path]})")}

    def _as_text(self, path: Path) -> str:
        if path.suffix.lower() == ".parquet":
            types = self.database.columns(f"FROM {parquet(path)}")
            names = self._names(path, list(types))
            return _select(
                [as_text(self.database, path, *column) for column in types.items()], names, parquet(path)
            )
        folder = Path(tempfile.mkdtemp(dir=self.database.scratch))
        return self._json(path, folder) if is_json(path) else self._delimited(path, folder)

    def _names(self, path: Path, headers: list[str]) -> list[str]:
        """A header that differs from an expected name only in spacing takes that name."""
        if len(headers) > MAX_COLUMNS:
            raise ReadmitError(f"{path.name} has more columns than the limit of {MAX_COLUMNS:,}.")
        expected, seen = {squashed(name): name for name in self.expected}, Counter[str]()
        exact, names = {name.lower() for name in self.expected}, []
        for position, header in enumerate(headers, 1):
            name = (
                header
                if header.lower() in exact or not self.renames
                else expected.get(squashed(header), header)
            )
            seen[name.lower()] += 1
            if seen[name.lower()] > 1 and name.lower() in exact:
                raise ReadmitError(f'{path.name}: two columns are called "{name}". Rename one.')
            names.append(name if name and seen[name.lower()] == 1 else f"{name or 'column'}_{position}")
        return names

    def _delimited(self, path: Path, folder: Path) -> str:
        start = self.streams.start_of(path, folder, self.encoding) if self.streams else None
        if path.suffix.lower() == ".xlsx":
            files = [examine(sheet, folder, "utf-8") for sheet in sheets_as_csv(path, folder)]
        else:
            files = [start or examine(path, folder, self.encoding)]
        found = [(header, file) for file in files if (header := file.header(self.expected, self.is_expected))]
        if not found:
            some = ", ".join(list(self.expected)[:5]) or "patient_id"
            raise ReadmitError(
                f"{path.name} has no header with any column expected ({some}). "
                "Check that it has one and was copied whole, or set columns or encoding."
            )
        header, file = max(found, key=lambda each: each[0].fit)
        if sum(other.fit[0] == header.fit[0] for other, _ in found) > 1:
            raise ReadmitError(f"{path.name}: several sheets have the columns. Save each as its own file.")
        names = self._names(path, header.names)
        layout = {"names": names, "header": header, "max_line": MAX_LINE_MB * 1_000_000}
        if self.streams and start:
            address = self.streams.address_of(path, folder, header)
            return sql("staging/read_csv", path=address, compression="zstd", **layout)
        tidied = file.tidied(folder, header)
        if file.has_unpaired_quotes and path.suffix.lower() != ".xlsx":
            with tidied.open(encoding="utf-8-sig") as lines:
                line = line_of_stray_quote(lines, header.separator, len(names))
            if line:
                raise ReadmitError(
                    f"{path.name}, line {line}: a quote opens here, and takes later rows into its cell. "
                    "Remove it, or export the file again with every text in quotes."
                )
        return sql("staging/read_csv", path=tidied, compression="none", **layout)

    def _json(self, path: Path, folder: Path) -> str:
        """FHIR resources are shown whole, as `resource`. Other objects have a column for each key."""
        tidied = examine(path, folder, self.encoding, MAX_JSON_LINE_MB).tidied(folder)
        options = {"path": tidied, "max_line": MAX_JSON_LINE_MB * 1_000_000}
        lines, kind = sql("staging/read_lines", **options), resource_type(path)
        is_sound = sql("staging/is_json_object", resource_type=kind)
        may_be_deep = sql("staging/may_be_deep", limit=MAX_JSON_DEPTH)
        counts = self.database.row(
            f"SELECT count_if(NOT ({is_sound})) AS broken, count_if({may_be_deep}) AS deep FROM ({lines})"
        )
        if counts["deep"]:
            self._refuse_deep_lines(path, f"SELECT text FROM ({lines}) WHERE {may_be_deep}")
        if counts["broken"]:
            numbered = f"SELECT {literal(path.name)}, row_number() OVER (), text FROM ({lines})"
            self.database.execute(f"INSERT INTO broken_json FROM ({numbered}) WHERE NOT ({is_sound})")
            lines = f"FROM ({lines}) WHERE {is_sound}"
        objects = f"(FROM ({lines}) WHERE text >= '{{' OR contains(text, '{{'))"
        if kind:
            return f"SELECT text AS resource FROM {objects}"
        found = f"SELECT DISTINCT unnest(json_keys(text)) AS key FROM {objects} ORDER BY key"
        keys = [row["key"] for row in self.database.rows(f"{found} LIMIT {MAX_COLUMNS + 1}")]
        if not keys and self.database.value(
            f"SELECT count(*) FROM broken_json WHERE file = {literal(path.name)}"
        ):
            raise ReadmitError(f"{path.name} is not NDJSON, which has one JSON object on each line.")
        if not keys:
            return "SELECT NULL::VARCHAR AS resource WHERE false"
        names, structure = self._names(path, keys), literal(json.dumps(dict.fromkeys(keys, "VARCHAR")))
        parsed = f"(SELECT from_json(text, {structure}) AS object FROM {objects})"
        return _select([f"object.{identifier(key)}" for key in keys], names, parsed)

    def _refuse_deep_lines(self, path: Path, lines: str) -> None:
        found = self.database.connection.execute(sql("staging/json_brackets", lines=lines))
        while row := found.fetchone():
            depths = accumulate(1 if bracket in "[{" else -1 for bracket in row[0])
            if any(depth > MAX_JSON_DEPTH for depth in depths):
                raise ReadmitError(
                    f"{path.name}: a line nests deeper than the limit of {MAX_JSON_DEPTH:,} levels. "
                    "No export does that: check where the file came from."
                )

    def malformed_lines(self) -> str:
        """A query for the lines that the statements so far could not split into columns."""
        has_read_text = self.database.value(
            "SELECT count(*) FROM duckdb_tables() WHERE table_name = 'reject_errors'"
        )
        query = sql("staging/malformed_lines", has_read_text=has_read_text)
        faults = f"SELECT file, line, fault FROM ({query}) WHERE fault IS NOT NULL ORDER BY ALL LIMIT 1"
        for fault in self.database.rows(faults):
            raise ReadmitError(f"{fault['file']}, line {fault['line']}: {fault['fault']}")
        return query


def union(selects: list[str], optional: Sequence[str]) -> str:
    empty = ", ".join(f"NULL::VARCHAR AS {identifier(name)}" for name in optional)
    return "\nUNION ALL BY NAME\n".join([*selects, f"SELECT {empty} WHERE false"] if optional else selects)


def _select(cells: list[str], names: list[str], source: str) -> str:
    named = (f"{cell} AS {identifier(name)}" for cell, name in zip(cells, names, strict=True))
    return f"SELECT {', '.join(named)} FROM {source}"

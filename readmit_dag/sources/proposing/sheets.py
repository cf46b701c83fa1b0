"""The extract as sheets: files with one name and header, and a sample of their rows."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cache, cached_property, partial
from pathlib import Path

from readmit_dag.database import Database, code_table, identifier, sql
from readmit_dag.errors import ReadmitError
from readmit_dag.settings.project import Project
from readmit_dag.sources.extract import Extract
from readmit_dag.sources.listing import is_readable, stem
from readmit_dag.sources.ordering import MONTH_NAME
from readmit_dag.sources.proposing.measure_names import measure_named
from readmit_dag.sources.proposing.names import is_id, pieces, table_named, words
from readmit_dag.sources.queries import users_sql
from readmit_dag.sources.reading import Reader, plain_name, union
from readmit_dag.tables import TABLES

SAMPLE_ROWS = 200_000
_PART = rf"(?<![a-z])(?:{MONTH_NAME})(?=[ _-]?\d)|\d+"
_NUMBERING = re.compile(rf"(?i)(?:{_PART})(?:[_-]?(?:{_PART}))*")


@cache
def _telling_words() -> frozenset[str]:
    return frozenset(word for row in code_table("export_words") for word in row["word"].split())


def _looks_like_a_header(text: str) -> bool:
    is_name = bool(re.fullmatch(r"[^\W\d].{0,79}", text))
    return is_name and bool(words(text) & _telling_words() or measure_named(text))


class Look:
    """How the source is looked at. A folder's files are there already."""

    # Whether names that differ only in a number or a date are parts of one table.
    has_parts = True

    def __init__(self) -> None:
        # By file, why it can't be read.
        self.problems: dict[Path, str] = {}

    def extract(self, project: Project) -> Extract:
        return Extract(project)

    def complete(self, paths: Sequence[Path]) -> None:
        """Make sure that the files have all their rows."""

    def title(self, name: object) -> str:
        """What the user calls a file, or a pattern of files."""
        return str(name)


class Sheet:
    def __init__(self, database: Database, look: Look, extract: Extract, paths: list[Path]) -> None:
        self.database, self.extract, self.paths, self._look = database, extract, paths, look
        self.pattern = look.title((look.has_parts and _pattern(extract, paths)) or paths[-1])
        self._reader = Reader(database, [], renames=False, is_expected=_looks_like_a_header)
        self._view = f"sheet {paths[0]} to {paths[-1]}"
        self.headers = self._reader.show(self._view, [extract.root / paths[-1]])
        # A patient's row, in a file without a header, may have a known word by chance. It has numbers too.
        numbers = sum(bool(re.fullmatch(r"[\d\W]+(T[\d\W]+Z?)?", header)) for header in self.headers)
        if sum(map(_looks_like_a_header, self.headers)) < 2 + 4 * numbers:
            raise ReadmitError(f"{look.title(paths[-1])} has no header with two names that are known.")
        self.name = look.title(paths[0]) if len(paths) == 1 else self.pattern
        self.table = table_named(re.sub(r"\.\w+(\.gz)?$", "", str(paths[0])))
        self.ids = [header for header in self.headers if is_id(header)]
        self._distinct: dict[str, int] = {}
        self._ids: dict[tuple[str, str | None], tuple[str, float]] = {}

    @cached_property
    def _files(self) -> str:
        """A view of its files, with the number of each one's file."""
        paths = [self.extract.root / path for path in self.paths]
        if len(paths) > 1:
            self._reader.show(self._view, paths)
        selects = (
            f"SELECT *, {n} AS _file FROM ({self._reader.selects[path]})" for n, path in enumerate(paths)
        )
        self.database.view(f"all of {self._view}", union(list(selects), []))
        return identifier(f"all of {self._view}")

    @cached_property
    def sample(self) -> str:
        with users_sql(self.name):
            sampled = f"FROM {self._files} USING SAMPLE reservoir({SAMPLE_ROWS} ROWS) REPEATABLE (0)"
            self.database.table(f"some of {self._view}", sampled)
        return identifier(f"some of {self._view}")

    @cached_property
    def size(self) -> int:
        """Of the sample."""
        return int(self.database.value(f"SELECT count(*) FROM {self.sample}"))

    @property
    def is_small(self) -> bool:
        """Whether the sample has every row."""
        return self.size < SAMPLE_ROWS

    @cached_property
    def rows(self) -> str:
        """All its rows, from memory if they are there."""
        if self.is_small:
            return self.sample
        self._look.complete(self.paths)
        return self._files

    def distinct(self, header: str) -> int:
        """How many ids a column has in the sample."""
        if header not in self._distinct:
            counted = f"SELECT count(DISTINCT as_id({identifier(header)})) FROM {self.sample}"
            self._distinct[header] = self.database.value(counted)
        return self._distinct[header]

    def ids_in(self, key: str, owner: str | None) -> tuple[str, float]:
        """A table of all of a column's ids, and `Overlap.chance`. Many columns are tried against each."""
        if (key, owner) not in self._ids:
            name = f"ids {len(self._ids)} of {self._view}"
            self.database.table(name, sql("proposing/ids", rows=self.rows, key=key, owner=owner))
            chance = self.database.value(sql("proposing/chance", ids=identifier(name)))
            self._ids[key, owner] = identifier(name), chance
        return self._ids[key, owner]

    def is_key(self, header: str) -> bool:
        """Whether no file has two different rows with one id."""

        def holds_in(rows: str) -> bool:
            return bool(self.database.value(sql("proposing/is_key", rows=rows, header=header)))

        return holds_in(self.sample) and (self.is_small or holds_in(self.rows))

    def ids_with_several(self, header: str, others: list[str]) -> int:
        query = sql("proposing/several", rows=self.sample, header=header, others=others)
        return int(self.database.value(query))

    @cached_property
    def views(self) -> list[str]:
        """The names under which a SELECT reads just these files. There may be none."""
        stems = list(dict.fromkeys(map(stem, self.paths)))
        starts = [stems[0][: found.start()] for found in re.finditer(r"_|(?<=\D)\d", stems[0])]
        starts += [stems[0], *map(plain_name, self.paths[0].parent.parts)]
        for names in [*([start] for start in starts if self._look.has_parts), stems]:
            with suppress(ReadmitError):
                if sorted(path for name in names for path in self.extract.files_of(name)) == sorted(
                    self.paths
                ):
                    return names
        return []


def _pattern(extract: Extract, paths: list[Path]) -> str | None:
    """One that matches these files and tomorrow's, and no others."""
    longest = str(max(paths, key=lambda path: len(str(path)))).replace("[", "[[]")
    numbered = _NUMBERING.sub("*", longest)
    patterns = (
        numbered,
        _NUMBERING.sub("[0-9]*", longest),
        re.sub(r"[ _-]\*", "*", numbered),
        longest,
        f"{Path(numbered).parent}/*",
    )
    for pattern in patterns:
        with suppress(ReadmitError):
            if sorted(extract.matching(pattern)) == sorted(paths):
                return pattern
    return None


def _alike(first: Sheet, second: Sheet) -> bool:
    names = [set(map(words, sheet.headers)) for sheet in (first, second)]
    return len(names[0] & names[1]) > 0.6 * max(map(len, names))


def _without_numbering(path: Path) -> tuple[str, ...]:
    """In a folder named after a table, the files may have any names."""
    name = path.parent if path.parent.name.lower() in TABLES else path
    return tuple(pieces(_NUMBERING.sub("_", str(name))))


def sheets_of(database: Database, look: Look, extract: Extract) -> Iterator[Sheet]:
    sheet = partial(Sheet, database, look, extract)
    groups: dict[object, list[Path]] = defaultdict(list)
    for path in filter(is_readable, extract.files):
        groups[_without_numbering(path) if look.has_parts else path].append(path)
    for paths in groups.values():
        try:
            together = sheet(paths)
            # PATIENT and PATIENT_2 may be different tables.
            if len(paths) == 1 or (_pattern(extract, paths) and _alike(together, sheet(paths[:1]))):
                yield together
            else:
                yield from [sheet([path]) for path in paths]
        except ReadmitError as error:
            look.problems[paths[-1]] = str(error)

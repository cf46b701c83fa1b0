"""Shows a part of the source under a staged table's column names, and tells what its codes mean."""

import re
from collections.abc import Mapping

from readmit_dag.database import Database, sql
from readmit_dag.errors import ReadmitError
from readmit_dag.settings.source import TableMapping
from readmit_dag.sources.cells import Cells, headers_for, headers_read, is_sql, stated_columns
from readmit_dag.sources.extract import SourceFileGroup
from readmit_dag.sources.meanings import meanings_of
from readmit_dag.sources.mistakes import mistakes_in
from readmit_dag.sources.reading import Reader, plain_name
from readmit_dag.sources.selecting import Selection
from readmit_dag.sources.shapes import shaped
from readmit_dag.sources.spellings import Respeller
from readmit_dag.sources.streams import Streams
from readmit_dag.sources.text_files import squashed
from readmit_dag.tables import Column, Table


class MappedPart:
    """Creates the view `mapped`: the table's columns that the part has, as text."""

    def __init__(
        self,
        database: Database,
        table: Table,
        part: SourceFileGroup,
        mapping: TableMapping,
        streams: Streams | None = None,
    ) -> None:
        self.database, self.table, self.part, self.mapping = database, table, part, mapping
        self.stated, wanted = stated_columns(mapping), headers_read(mapping, table)
        keys = [name for versions in part.versions.values() for name in versions.key]
        self.reader = Reader(database, [*part.names, *keys, *wanted], mapping.encoding, streams=streams)
        self.selection = Selection(self.reader, part, str(self.stated.get("updated_at", "updated_at")))
        headers = self.selection.headers
        if table.name == "census":
            taken = set(map(squashed, wanted))
            further = dict.fromkeys(plain_name(header) for header in headers if squashed(header) not in taken)
            further |= dict.fromkeys(mapping.columns)
            # A separator at the end of each line leaves a column without a name.
            named = [name for name in further if not re.fullmatch(r"(column_\d+)?", name)]
            self.table = table.with_columns([Column(name, "number") for name in named])
            # Only the file tells which counts there are.
            if mistakes := mistakes_in(mapping, self.table):
                raise ReadmitError("\n".join(mistakes))
        self.headers = self._match(headers) if headers else {}
        database.view("mapped", self._rows() if self.headers else "SELECT NULL FROM selected")
        if self.selection.unkeyed_views and table.key in self.headers:
            self._refuse_undecided_rows(self.selection.unkeyed_views)

    def _setting(self, column: str) -> str:
        return f"readmit.toml: source.{self.table.name}.columns.{column}"

    def _refuse_undecided_rows(self, views: list[str]) -> None:
        query = sql("staging/undecided_ids", key=self.table.key, has_updates="updated_at" in self.headers)
        if count := self.database.value(query):
            raise ReadmitError(
                f"{self.part.name} returns {count:,} ids in different rows, from the several files of "
                f"{', '.join(views)}. For the later file to win, name the column that identifies a row in "
                f'keys.toml beside it, as in {views[0]} = "<column>". Or return a column updated_at.'
            )

    def _rows(self) -> str:
        cells = Cells(self.database, self.selection.headers, self._respeller)
        by_column = {
            column.name: cells.of(self.stated.get(column.name, column.name)) for column in self.columns
        }
        written = {self._setting(name): each.sql for name, each in self.stated.items() if is_sql(each)}
        if self.mapping.where:
            written[f"readmit.toml: source.{self.table.name}.where"] = self.mapping.where
        for setting, expression in written.items():
            self.database.execute(sql("staging/spellings/date_and_time"))
            with self.selection.worded(setting):
                self.database.columns(f"SELECT (\n{expression}\n) FROM selected")
        query, names = shaped(cells, by_column, self.table, self.mapping)
        self.headers |= {name: name for name in names if name not in self.headers}
        return query

    def _match(self, headers: list[str]) -> dict[str, str]:
        """By column, what messages call it."""
        matched, problems = {}, []
        for column in self.table.read_columns:
            stated, found = self.stated.get(column.name, column.name), []
            wanted = headers_for(stated, self._setting(column.name))
            for name in [] if is_sql(stated) else wanted:
                alike = [header for header in headers if squashed(header) == squashed(name)]
                found += alike
                if len(alike) > 1:
                    problems.append(f'{self.part.name}: two columns are called "{name}". Rename one.')
                elif not alike and (column.is_required or column.name in self.stated):
                    problems.append(
                        f'{self.part.name}: there is no column "{name}". '
                        f"Add it, or name it with columns.{column.name} under [source.{self.table.name}]."
                    )
            if found or column.name in self.stated:
                matched[column.name] = ", ".join(found or wanted) or column.name
        if problems:
            raise ReadmitError("\n".join(problems))
        return matched

    @property
    def columns(self) -> list[Column]:
        return [column for column in self.table.read_columns if column.name in self.headers]

    def set_meanings(self) -> list[str]:
        """Give `$<column>_values` to each column that has codes, and tell which those are."""
        coded = []
        for column in self.columns:
            stated = (values.get(column.name, {}) for values in (self.part.values, self.mapping.values))
            if meanings := meanings_of(column, *stated):
                self.database.set(
                    **{f"{column.name}_values": {"key": [*meanings], "value": [*meanings.values()]}}
                )
                coded.append(column.name)
        return coded

    def _respeller(self, headers: Mapping[str, str]) -> Respeller:
        return Respeller(self.database, self.mapping, self.part.name, "[source] in readmit.toml", headers)

    def respelled(self, with_times: bool = True, with_numbers: bool = True) -> str | None:
        """The rows with times and numbers in standard spelling, or None if they are in it already."""
        return self._respeller(self.headers).query(
            "mapped",
            times=[column.name for column in self.columns if with_times and column.type in ("time", "date")],
            numbers=[column.name for column in self.columns if with_numbers and column.is_number],
            births=["birth_date"],
        )

"""Shows a part of the source under a staged table's column names, and tells what its codes mean."""

import re

from readmit_dag.database import Database, identifier, sql
from readmit_dag.errors import ReadmitError
from readmit_dag.settings.source import Expression, TableMapping
from readmit_dag.settings.toml_files import suggest
from readmit_dag.sources.extract import SourceFileGroup
from readmit_dag.sources.meanings import UNKNOWN, allowed_values, code_key, meanings_of
from readmit_dag.sources.queries import columns_read_by
from readmit_dag.sources.reading import Reader, plain_name
from readmit_dag.sources.selecting import Selection
from readmit_dag.sources.spellings import Respeller
from readmit_dag.sources.text_files import squashed
from readmit_dag.tables import Column, Table


def _headers_for(stated: str | Expression, where: str) -> list[str]:
    return [stated] if isinstance(stated, str) else columns_read_by(stated.sql, where)


def mistakes_in(mapping: TableMapping, table: Table) -> list[str]:
    where, columns = f"readmit.toml: source.{table.name}", {each.name: each for each in table.read_columns}
    mistakes = [
        f'{where}: no column "{name}". {suggest(name, columns)}'
        for name in [*mapping.columns, *mapping.values]
        if name not in columns
    ]
    for name, stated in mapping.columns.items():
        try:
            _headers_for(stated, f"{where}.columns.{name}")
        except ReadmitError as error:
            mistakes.append(str(error))
    for name, values in mapping.values.items():
        allowed, owners = allowed_values(columns[name]) if name in columns else None, dict[str, str]()
        for meaning, codes in values.items():
            if allowed and meaning not in allowed and (meaning != UNKNOWN or not columns[name].may_be_empty):
                mistakes.append(f'{where}.values.{name}: no value "{meaning}". {suggest(meaning, allowed)}')
            mistakes += [
                f'{where}.values.{name}: "{code}" is under both {owners[code_key(code)]} and {meaning}.'
                for code in codes
                if owners.setdefault(code_key(code), meaning) != meaning
            ]
    return mistakes


class MappedPart:
    """Creates the view `mapped`: the table's columns that the part has, as text."""

    def __init__(
        self, database: Database, table: Table, part: SourceFileGroup, mapping: TableMapping
    ) -> None:
        self.database, self.table, self.part, self.mapping = database, table, part, mapping
        stated = {column.name: column.name for column in table.read_columns} | mapping.columns
        wanted = [
            header for name, each in stated.items() for header in _headers_for(each, self._setting(name))
        ]
        keys = [name for versions in part.versions.values() for name in versions.key]
        self.reader = Reader(database, [*part.names, *keys, *wanted], mapping.encoding)
        self.selection = Selection(self.reader, part, str(stated.get("updated_at", "")))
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
        cells = (f"{self._cell(column)} AS {identifier(column.name)}" for column in self.columns)
        database.view("mapped", f"SELECT {', '.join(cells) or 'NULL'} FROM selected")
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

    def _cell(self, column: Column) -> str:
        stated = self.mapping.columns.get(column.name)
        if isinstance(stated, Expression):
            cell = f"(\n{stated.sql}\n)::VARCHAR"
            self.database.execute(sql("staging/spellings/date_and_time"))
            with self.selection.worded(self._setting(column.name)):
                self.database.columns(f"SELECT {cell} FROM selected")
            return cell
        return f"{identifier(self.headers[column.name])}::VARCHAR"

    def _match(self, headers: list[str]) -> dict[str, str]:
        matched, problems = {}, []
        for column in self.table.read_columns:
            wanted = self.mapping.columns.get(column.name, column.name)
            if isinstance(wanted, Expression):
                matched[column.name] = (
                    ", ".join(_headers_for(wanted, self._setting(column.name))) or column.name
                )
                continue
            found = [header for header in headers if squashed(header) == squashed(wanted)]
            if len(found) > 1:
                problems.append(f'{self.part.name}: two columns are called "{wanted}". Rename one.')
            elif found:
                matched[column.name] = found[0]
            elif column.is_required or column.name in self.mapping.columns:
                problems.append(
                    f'{self.part.name}: there is no column "{wanted}". '
                    f"Add it, or name it with columns.{column.name} under [source.{self.table.name}]."
                )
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

    def respelled(self, with_times: bool = True, with_numbers: bool = True) -> str | None:
        """The rows with times and numbers in standard spelling, or None if they are in it already."""
        respeller = Respeller(
            self.database, self.mapping, self.part.name, "[source] in readmit.toml", self.headers
        )
        return respeller.query(
            "mapped",
            times=[column.name for column in self.columns if with_times and column.type in ("time", "date")],
            numbers=[column.name for column in self.columns if with_numbers and column.is_number],
            births=["birth_date"],
        )

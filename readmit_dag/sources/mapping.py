"""Shows a part of the source under a staged table's column names, and tells what its codes mean."""

import re

from readmit_dag.database import Database, identifier
from readmit_dag.errors import ReadmitError
from readmit_dag.settings.source import TableMapping
from readmit_dag.settings.toml_files import suggest
from readmit_dag.sources.extract import SourceFileGroup
from readmit_dag.sources.meanings import UNKNOWN, allowed_values, code_key, meanings_of
from readmit_dag.sources.queries import users_sql
from readmit_dag.sources.reading import Reader, plain_name
from readmit_dag.sources.spellings import Respeller
from readmit_dag.sources.text_files import squashed
from readmit_dag.tables import Column, Table


def mistakes_in(mapping: TableMapping, table: Table) -> list[str]:
    where, columns = f"readmit.toml: source.{table.name}", {each.name: each for each in table.read_columns}
    mistakes = [
        f'{where}: no column "{name}". {suggest(name, columns)}'
        for name in [*mapping.columns, *mapping.values]
        if name not in columns
    ]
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
        wanted = [mapping.columns.get(column.name, column.name) for column in table.read_columns]
        self.reader = Reader(database, [*part.names, *wanted], mapping.encoding)
        headers = self._select()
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
        cells = (
            f"{identifier(header)}::VARCHAR AS {identifier(name)}" for name, header in self.headers.items()
        )
        database.view("mapped", f"SELECT {', '.join(cells) or 'NULL'} FROM selected")

    def _select(self) -> list[str]:
        part = self.part
        for view, paths in part.views.items():
            self.reader.show(view, paths, part.optional.get(view, ()))
        with users_sql("macros.sql"):
            self.database.execute(part.macros)
        for view, query in part.shared.items():
            with users_sql(f"views/{view}.sql"):
                self.database.view(view, query)
        with users_sql(part.name):
            self.database.view("selected", part.query)
        headers = list(self.database.columns("FROM selected"))
        # An NDJSON file without a line has no keys either.
        return headers if part.paths and headers != ["resource"] else []

    def _match(self, headers: list[str]) -> dict[str, str]:
        matched, problems = {}, []
        for column in self.table.read_columns:
            wanted = self.mapping.columns.get(column.name, column.name)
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

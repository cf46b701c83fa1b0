"""Shows a part of the source under a staged table's column names, and tells what its codes mean."""

import re
from collections.abc import Mapping

from readmit_dag.errors import ReadmitError
from readmit_dag.etl.database import Database, code_table, identifier
from readmit_dag.etl.formats import Part
from readmit_dag.etl.queries import users_sql
from readmit_dag.etl.reading import Reader, plain_name
from readmit_dag.etl.spellings import Respeller
from readmit_dag.etl.tables import Column, Table
from readmit_dag.etl.text_files import squashed
from readmit_dag.settings.source import TableMapping
from readmit_dag.settings.toml_files import suggest

# Under `values`, the meaning of a site's ways to say "not known".
UNKNOWN = "unknown"


def code_key(text: str) -> str:
    """The twin of the macro of this name."""
    is_literal = re.fullmatch(r"-?\d+(\.0+)?|[\W_]+", text)
    return re.sub(r"(\d)\.0+$", r"\1", text) if is_literal else plain_name(text)


def allowed_values(column: Column) -> list[str] | None:
    """What a site's codes may be mapped to. None is anything."""
    if column.value_set:
        rows = code_table("value_sets")
        return [row["value"] for row in rows if row["value_set"] == column.value_set and row["value"]]
    if column.name == "measure":
        return [row["measure"] for row in code_table("measures")]
    return {"flag": ["true", "false"], "acuity": list("12345")}.get(column.type)


def meanings_of(column: Column, *stated: Mapping[str, tuple[str, ...]]) -> dict[str, str]:
    """Each code of a column with its meaning, later statements overriding. An empty one is "not known"."""
    built_in = {
        row["value"]: (row["value"], *row["spellings"].split(";"))
        for row in code_table("value_sets")
        if row["value_set"] == column.value_set
    }
    keys: dict[str, str] = {}
    written: set[str] = set()
    for values in (built_in, *stated):
        for meaning, codes in values.items():
            keys |= {code_key(code): "" if meaning == UNKNOWN else meaning for code in codes if code}
            written.update(filter(None, codes))
    # A code spelled as it was stated is found without working out its key.
    return {code: keys[code_key(code)] for code in sorted(written)} | keys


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

    def __init__(self, database: Database, table: Table, part: Part, mapping: TableMapping) -> None:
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

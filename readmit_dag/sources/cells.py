"""A column's setting as SQL over the view `selected`, and the file's columns that it reads."""

from collections.abc import Callable, Mapping, Sequence
from datetime import date
from typing import TypeGuard

from readmit_dag.database import Database, identifier, literal, sql
from readmit_dag.settings.columns import Age, Constant, Expression, Length, Stated
from readmit_dag.settings.source import MeasurementsMapping, PatientsMapping, TableMapping
from readmit_dag.sources.queries import columns_read_by
from readmit_dag.sources.spellings import Respeller
from readmit_dag.sources.text_files import squashed
from readmit_dag.tables import Table


def is_sql(stated: Stated) -> TypeGuard[Expression]:
    return isinstance(stated, Expression)


def combines_rows(mapping: TableMapping) -> bool:
    """Each of a patient's ages narrows the birth date down, so ages are always read together."""
    has_ages = isinstance(mapping.columns.get("birth_date"), Age)
    return isinstance(mapping, PatientsMapping) and (mapping.combine_rows or has_ages)


def stated_columns(mapping: TableMapping) -> dict[str, Stated]:
    """`columns`, with `measures` as the lists that it stands for."""
    if not (isinstance(mapping, MeasurementsMapping) and mapping.measures):
        return dict(mapping.columns)
    pairs = [(measure, header) for measure, headers in mapping.measures.items() for header in headers]
    # Beside a list, which is unnested, DuckDB unnests this one in step.
    names = Expression(sql=f"unnest([{', '.join(literal(measure) for measure, _ in pairs)}])")
    return {**mapping.columns, "measure": names, "value": tuple(header for _, header in pairs)}


def headers_for(stated: Stated, where: str) -> list[str]:
    match stated:
        case Expression():
            return columns_read_by(stated.sql, where)
        case Constant():
            return []
        case Age():
            return [name for name in (stated.age, stated.on) if isinstance(name, str)]
        case Length():
            return [stated.days, stated.after]
    return [stated] if isinstance(stated, str) else list(stated)


def headers_read(mapping: TableMapping, table: Table) -> list[str]:
    """Every column that a section reads if its files have it."""
    where = f"readmit.toml: source.{table.name}"
    stated = {column.name: column.name for column in table.read_columns} | stated_columns(mapping)
    return [
        *(header for name, each in stated.items() for header in headers_for(each, f"{where}.columns.{name}")),
        *(columns_read_by(mapping.where, f"{where}.where") if mapping.where else []),
    ]


class Cells:
    def __init__(
        self, database: Database, headers: Sequence[str], respeller: Callable[[Mapping[str, str]], Respeller]
    ) -> None:
        self.database, self._respeller = database, respeller
        self._headers = {squashed(header): header for header in headers}

    def _text(self, name: str) -> str:
        return f"selected.{identifier(self._headers[squashed(name)])}::VARCHAR"

    def of(self, stated: Stated) -> str:
        """Text, except that an age gives the first and last birth date that it allows."""
        match stated:
            case Expression():
                return f"(\n{stated.sql}\n)::VARCHAR"
            case Constant():
                return literal(stated.value)
            case Age():
                self.database.execute(sql("staging/shapes/days"))
                return f"births_at({self._text(stated.age)}, {self.time(stated.on)}::DATE)"
            case Length():
                self.database.execute(sql("staging/shapes/days"))
                return f"days_after({self._text(stated.days)}, {self.time(stated.after)}::DATE)"
            case tuple():
                return f"unnest([{', '.join(map(self._text, stated))}])"
        return self._text(stated)

    def time(self, stated: Stated | date) -> str:
        """A time that a cell is worked out from, in whatever spelling the file has."""
        if isinstance(stated, date):
            return f"{literal(stated)}::TIMESTAMPTZ"
        cell, name = self.of(stated), ", ".join(headers_for(stated, "readmit.toml"))
        self.database.view("given_times", f"SELECT {cell} AS time FROM selected")
        self._respeller({"time": name}).query("given_times", times=["time"], numbers=[])
        self.database.table(
            f"times of {name}", "SELECT text AS _given, standard AS _standard FROM respellings"
        )
        standard = f"(SELECT _standard FROM {identifier(f'times of {name}')} WHERE _given = {cell})"
        return f"read_time(coalesce({standard}, without_blanks({cell})))"

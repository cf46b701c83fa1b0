"""What is wrong with a table's section of readmit.toml, as far as that shows without its files."""

from collections.abc import Iterator

from readmit_dag.errors import ReadmitError
from readmit_dag.settings.columns import Age, Constant, Expression, Length
from readmit_dag.settings.source import MeasurementsMapping, TableMapping
from readmit_dag.settings.toml_files import suggest
from readmit_dag.sources.cells import headers_for
from readmit_dag.sources.meanings import UNKNOWN, allowed_values, code_key, meanings_of
from readmit_dag.sources.shapes import listed_column
from readmit_dag.tables import Column, Table


def _misplaced(mapping: TableMapping, table: Table, where: str) -> Iterator[str]:
    """Settings that can't mean anything where they stand."""
    columns, listed = {column.name: column for column in table.read_columns}, listed_column(table)
    for name, stated in mapping.columns.items():
        about, column = f"{where}.columns.{name}", columns.get(name, Column(name))
        if isinstance(stated, Age) and name != "birth_date":
            yield f"{about}: an age can only stand for birth_date."
        elif isinstance(stated, Length) and column.type != "time":
            yield f"{about}: days after a day can only stand for a time."
        elif isinstance(stated, tuple) and not listed:
            yield f"{about}: this table takes no list of columns. Name one."
        elif isinstance(stated, tuple) and not isinstance(mapping.columns.get(listed), tuple):
            yield f"{about}: a list gives several rows, so columns.{listed} must be a list too."
        elif isinstance(stated, Constant) and column.value_set:
            value = str(stated.value)
            if code_key(value) not in meanings_of(column, mapping.values.get(name, {})):
                yield f'{about}: no value "{value}". {suggest(value, allowed_values(column) or [])}'
    if isinstance(mapping, MeasurementsMapping):
        known = allowed_values(columns["measure"]) or []
        for name in (name for name in [*mapping.measures, *mapping.units] if name not in known):
            yield f'{where}: no measure "{name}". {suggest(name, known)}'


def mistakes_in(mapping: TableMapping, table: Table) -> list[str]:
    where, columns = f"readmit.toml: source.{table.name}", {each.name: each for each in table.read_columns}
    mistakes = [
        f'{where}: no column "{name}". {suggest(name, columns)}'
        for name in [*mapping.columns, *mapping.values]
        if name not in columns
    ]
    mistakes += _misplaced(mapping, table, where)
    settings = {f"columns.{name}": stated for name, stated in mapping.columns.items()}
    for key, stated in (settings | {"where": Expression(sql=mapping.where or "true")}).items():
        try:
            headers_for(stated, f"{where}.{key}")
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

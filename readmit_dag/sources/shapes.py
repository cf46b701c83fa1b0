"""Rows that are not the file's own: several from one row, or one from several."""

from readmit_dag.database import identifier, sql
from readmit_dag.settings.columns import Age, Constant, Expression
from readmit_dag.settings.source import MeasurementsMapping, TableMapping
from readmit_dag.sources.cells import Cells, combines_rows, stated_columns
from readmit_dag.sources.meanings import BLOOD_PRESSURE, UNKNOWN, code_key
from readmit_dag.tables import Table


def listed_column(table: Table) -> str:
    """The column that may be a list. Each of its filled cells gives a row."""
    return next((name for name in ("code", "value", "name") if name in table.names), "")


def shaped(
    cells: Cells, columns: dict[str, str], table: Table, mapping: TableMapping
) -> tuple[str, list[str]]:
    """A query for the table's rows, and its columns. `columns` has each one's cell."""
    stated, columns = stated_columns(mapping), dict(columns)
    listed = stated.get(listed_column(table))
    if isinstance(listed, tuple) and "rank" in table.names and "rank" not in stated:
        columns["rank"] = f"unnest(range(1, {len(listed) + 1}))::VARCHAR"
    if isinstance(mapping, MeasurementsMapping) and mapping.units:
        columns.setdefault("unit", "NULL::VARCHAR")
    selected = [f"{cell} AS {identifier(name)}" for name, cell in columns.items()]
    if combines_rows(mapping):
        order = cells.time(stated.get("updated_at", "updated_at")) if "updated_at" in columns else "NULL"
        selected.append(f"{order} AS _order")
    conditions = [f"(\n{mapping.where}\n)"] if mapping.where else []
    # A constant must not make a row of an empty line.
    if not isinstance(listed, tuple) and any(isinstance(each, Constant) for each in stated.values()):
        given = [name for name in columns if isinstance(stated.get(name, name), str | Expression)]
        filled = ", ".join(f"without_blanks({columns[name]})" for name in given)
        conditions += [f"coalesce({filled}) IS NOT NULL"] if given else []
    query = f"SELECT {', '.join(selected)} FROM selected WHERE {' AND '.join(conditions) or 'true'}"
    if isinstance(listed, tuple):
        empty = _keys(mapping, listed_column(table), UNKNOWN)
        query = sql("staging/shapes/filled", rows=query, column=listed_column(table), empty=empty)
    if combines_rows(mapping):
        has_ages = isinstance(stated.get("birth_date"), Age)
        query = sql("staging/shapes/combined", rows=query, names=list(columns), has_ages=has_ages)
    if isinstance(mapping, MeasurementsMapping):
        query = _measurements(query, mapping)
    return query, list(columns)


def _keys(mapping: TableMapping, column: str, meaning: str) -> list[str]:
    return [code_key(code) for code in mapping.values.get(column, {}).get(meaning, ())]


def _measurements(query: str, mapping: MeasurementsMapping) -> str:
    def names(measure: str) -> list[str]:
        return [measure, *_keys(mapping, "measure", measure)]

    if BLOOD_PRESSURE in {*mapping.measures, *mapping.values.get("measure", {})}:
        query = sql("staging/shapes/pressures", rows=query, names=names(BLOOD_PRESSURE))
    if mapping.numbers_only:
        query = sql("staging/shapes/numbers", rows=query)
    if mapping.units:
        units = [(names(measure), unit) for measure, unit in mapping.units.items()]
        query = sql("staging/shapes/units", rows=query, units=units)
    return query

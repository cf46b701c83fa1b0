"""Reads each table as a run would, to find the values and spellings that are still open."""

import polars as pl

from readmit_dag.database import Database, connect, sql
from readmit_dag.errors import ReadmitError
from readmit_dag.sources.extract import Extract
from readmit_dag.sources.mapping import MappedPart
from readmit_dag.sources.meanings import allowed_values, stated_meanings
from readmit_dag.sources.queries import users_sql
from readmit_dag.tables import Table

_MOST_LISTED = 12


class Trial:
    def __init__(self, extract: Extract) -> None:
        self.project, self.extract = extract.project, extract
        # The ids in `patients`, which is tried first.
        self._patients: pl.DataFrame | None = None

    def doubts(self, table: Table, section: int) -> list[str]:
        """From the section's biggest part."""
        doubts: list[str] = []
        try:
            parts = [part for part in self.extract.parts(table) if part.section == section]
            part = max(parts, key=lambda each: sum(path.stat().st_size for path in each.paths))
            with connect(self.project) as database, users_sql(part.name):
                mapped = MappedPart(database, table, part, self.project.source.mapping(table.name, section))
                coded = mapped.set_meanings()
                if "disposition" in coded:
                    doubts += _bare_dispositions(database, mapped)
                if table.key == "patient_id" and table.key in mapped.headers:
                    self._patients = database.frame(sql("staging/patient_ids"))
                doubts += self._unknown_values(database, mapped, coded)
                if table.key:
                    mapped.respelled(with_numbers=False)
        except ReadmitError as error:
            doubts.append(str(error))
        return doubts

    def _unknown_values(self, database: Database, mapped: MappedPart, coded: list[str]) -> list[str]:
        if has_known := self._patients is not None:
            database.connection.register("known", self._patients)
        doubts = []
        for column in mapped.columns:
            if not (allowed := allowed_values(column)):
                continue
            has_meanings = column.name in coded
            query = sql(
                "staging/unknown_values", column=column, has_meanings=has_meanings, has_known=has_known
            )
            left = [
                f'"{found["quoted"]}" ({found["total"]:,} rows)'
                if found["quoted"]
                else "values too rare to quote"
                for found in database.rows(query)
            ]
            if left:
                more = f" and {len(left) - _MOST_LISTED:,} more" if len(left) > _MOST_LISTED else ""
                choices = (
                    "a measure of the data dictionary" if column.name == "measure" else ", ".join(allowed)
                )
                doubts.append(
                    f"Unknown {column.name}: {', '.join(left[:_MOST_LISTED])}{more}. "
                    f"Add to values.{column.name}, under {choices}."
                )
        return doubts


def _bare_dispositions(database: Database, mapped: MappedPart) -> list[str]:
    of_format = mapped.part.values.get("disposition", {})
    stated = stated_meanings(of_format, mapped.mapping.values.get("disposition", {}))
    database.set(stated_dispositions={"key": [*stated], "value": [*stated.values()]} if stated else None)
    query = sql(
        "staging/bare_dispositions", present=mapped.headers, is_ub04=False, has_own_codes=bool(of_format)
    )
    if not (count := database.value(query)):
        return []
    return [
        f'"{mapped.headers["disposition"]}" has numbers in {count:,} rows, of no known system. '
        'If they are UB-04 status codes, set disposition_codes = "ub04". '
        "Otherwise give each its meaning under values.disposition."
    ]

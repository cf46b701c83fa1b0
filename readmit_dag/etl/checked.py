"""The extract as it stood at `as_of`. This step exists only for data that passed every check."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from readmit_dag.errors import SettingsError
from readmit_dag.etl.database import Database, connect, parquet, sql
from readmit_dag.etl.formats import Extract
from readmit_dag.etl.mapping import mistakes_in
from readmit_dag.etl.parsing import ExtractTable
from readmit_dag.etl.reading import plain_name
from readmit_dag.etl.staging import StagedTable
from readmit_dag.etl.tables import TABLES, Column
from readmit_dag.settings.study import Family, Study
from readmit_dag.store.step import Run, Step, Summary

_OF_EVERY_COHORT = ("patients", "encounters", "diagnoses")
_OF_THE_TIMELINE = ("procedures", "measurements", "medications", "contacts")
_OF_FAMILIES: dict[Family, tuple[str, ...]] = {
    "measurements": ("measurements",),
    "medications": ("medications",),
    "procedures": ("procedures",),
    "before_stay": _OF_THE_TIMELINE,
    "during_stay": _OF_THE_TIMELINE,
    "after_stay": _OF_THE_TIMELINE,
    "department": ("census",),
}


def _tables_used_by(studies: Iterable[Study]) -> set[str]:
    families = {family for study in studies if study.cohort for family in study.features.families}
    return {*_OF_EVERY_COHORT, *(table for family in families for table in _OF_FAMILIES.get(family, ()))}


def _staged_tables(run: Run, extract: Extract) -> dict[str, StagedTable]:
    further = {
        name: Column(name, "numeral" if column.type == "number" else "text", is_required=True)
        for study in run.project.studies.values()
        if study.cohort
        for name, column in study.features.encounter_columns.items()
    }
    staged: dict[str, StagedTable] = {}
    mistakes = []
    for name, table in TABLES.items():
        if name == "encounters":
            table = table.with_columns([further[column] for column in sorted(further)])
        if name == "patients":
            contacts = map(plain_name, run.project.settings.worklist.contact_columns)
            private = tuple(column for column in dict.fromkeys(contacts) if column not in table.names)
            table = table.with_columns([Column(column, is_required=True) for column in private])
            table = replace(table, private=private)
        mapping = run.project.source.mapping(name)
        counts = [*mapping.columns, *mapping.values] if name == "census" else []
        mistakes += mistakes_in(mapping, table.with_columns([Column(count, "number") for count in counts]))
        referenced = [other for other in staged.values() if other.table.key in table.names]
        staged[name] = StagedTable(run, ExtractTable(run, extract, table), referenced)
    if mistakes:
        raise SettingsError("\n".join(mistakes))
    return staged


class Checked(Step):
    description = (
        "The staged tables as they stood at `as_of`. It exists only for data that passed every check."
    )
    code, libraries = ("etl", "sql/macros.sql", "sql/checked"), ("duckdb",)

    def __init__(self, run: Run, reads_all: bool = False) -> None:
        """Unless it `reads_all`, it has only the tables that the project's studies use."""
        self.extract = Extract(run.project)
        tables = TABLES if reads_all else _tables_used_by(run.project.studies.values())
        self.staged = {
            name: step for name, step in _staged_tables(run, self.extract).items() if name in tables
        }
        super().__init__(run, "checked", list(self.staged.values()))

    def inputs(self) -> object:
        return self.project.as_of, self.project.source.is_shifted, self.extract.is_simulated

    def unused_tables(self) -> list[str]:
        """Those that the extract has, and that were not read."""
        return [name for name in TABLES if name not in self.staged and self.extract.paths(TABLES[name])]

    def require(self) -> None:
        # The checks also compare with the last release, which may be newer than this output.
        self.require_parents()
        super().require()

    def build(self, folder: Path) -> Summary:
        with self._connect() as database:
            written = database.write(sql("checked/encounters"), folder / "encounters.parquet")
            database.view("encounters", f"FROM {parquet(folder / 'encounters.parquet')}")
            return written | database.row(sql("checked/summary"))

    @contextmanager
    def _connect(self) -> Iterator[Database]:
        variables = {"as_of": self.project.as_of, "is_shifted": self.project.source.is_shifted}
        with connect(self.run, variables) as database:
            for name, staged in self.staged.items():
                database.view(f"staged_{name}", staged.rows_query())
                if staged.table.own_time:
                    database.view(name, sql("checked/events", table=staged.table))
            database.view("patients", sql("checked/patients"))
            yield database

    @contextmanager
    def connect(self) -> Iterator[Database]:
        """A database with a view of each checked table, under the table's name."""
        with self._connect() as database:
            database.view("encounters", f"FROM {parquet(self.folder / 'encounters.parquet')}")
            doubtful = self.staged["encounters"].folder / "doubtful.parquet"
            database.view("doubtful_encounters", f"FROM {parquet(doubtful)}")
            yield database

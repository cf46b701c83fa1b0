"""The staged tables as one project has them: with the further columns that its settings name."""

from collections.abc import Iterator
from dataclasses import replace

from readmit_dag.database import measure_rows
from readmit_dag.errors import SettingsError
from readmit_dag.settings.project import Project
from readmit_dag.sources.mistakes import mistakes_in
from readmit_dag.sources.reading import plain_name
from readmit_dag.sources.text_files import squashed
from readmit_dag.tables import TABLES, Column, Table

_DECLARABLE = ("unit", "service")


def _measures_declared_twice(project: Project) -> Iterator[str]:
    # The features work this one out themselves.
    owners = {"mean_pressure": "mean_pressure"}
    for row in measure_rows(project.settings.measures):
        name = row["measure"]
        for spelling in dict.fromkeys(filter(None, [name, *row["loinc"].lower().split(";")])):
            if spelling in owners:
                yield (
                    f'readmit.toml: measures.{name}: "{spelling}" is the measure {owners[spelling]} already. '
                    "Remove it, or choose another."
                )
            owners[spelling] = name


def _outside_scores_as_inputs(project: Project) -> Iterator[str]:
    outside = set(map(squashed, project.outside_scores))
    standard = {squashed(column.name) for column in TABLES["encounters"].read_columns}
    for study in (study for study in project.studies.values() if study.cohort):
        for name in study.features.encounter_columns:
            if squashed(name) in outside:
                yield (
                    f"{study.name}.toml: features.encounter_columns: {name} is named under [compare] in this "
                    "project, so it can't be an input. Remove one of the two."
                )
        if study.compare and study.compare.column and squashed(study.compare.column) in standard:
            yield (
                f"{study.name}.toml: compare.column: {study.compare.column} is a standard column, which "
                "features may read. Name a further one."
            )


def project_tables(project: Project) -> dict[str, Table]:
    """Refuses a mapping that names a column or a value that no table has."""
    further = {
        name: Column(name, "numeral" if column.type == "number" else "text", is_required=True)
        for study in project.studies.values()
        if study.cohort
        for name, column in study.features.encounter_columns.items()
    }
    for study in project.studies.values():
        if study.cohort and study.compare and study.compare.column:
            name = plain_name(study.compare.column)
            further[name] = Column(name, "numeral", is_required=True)
    tables, mistakes = {}, [*_measures_declared_twice(project), *_outside_scores_as_inputs(project)]
    for name, table in TABLES.items():
        if name == "encounters":
            # A study that declares one of these needs it, and may read it as a number.
            own = (
                further.get(each.name, each) if each.name in _DECLARABLE else each for each in table.columns
            )
            table = replace(table, columns=tuple(own)).with_columns(
                [further[each] for each in sorted(further)]
            )
        if name == "patients":
            contacts = map(plain_name, project.settings.worklist.contact_columns)
            private = tuple(column for column in dict.fromkeys(contacts) if column not in table.names)
            table = table.with_columns([Column(column, is_required=True) for column in private])
            table = replace(table, private=private)
        if name == "measurements":
            named = tuple(project.settings.measures)
            own = (
                replace(each, own_values=named) if each.name == "measure" else each for each in table.columns
            )
            table = replace(table, columns=tuple(own))
        for mapping in project.source.mappings(name):
            counts = [*mapping.columns, *mapping.values] if name == "census" else []
            mistakes += mistakes_in(mapping, table.with_columns([Column(each, "number") for each in counts]))
        tables[name] = table
    if mistakes:
        raise SettingsError("\n".join(mistakes))
    return tables

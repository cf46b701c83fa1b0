"""The staged tables as one project has them: with the further columns that its settings name."""

from dataclasses import replace

from readmit_dag.errors import SettingsError
from readmit_dag.settings.project import Project
from readmit_dag.sources.mapping import mistakes_in
from readmit_dag.sources.reading import plain_name
from readmit_dag.tables import TABLES, Column, Table


def project_tables(project: Project) -> dict[str, Table]:
    """Refuses a mapping that names a column or a value that no table has."""
    further = {
        name: Column(name, "numeral" if column.type == "number" else "text", is_required=True)
        for study in project.studies.values()
        if study.cohort
        for name, column in study.features.encounter_columns.items()
    }
    tables, mistakes = {}, []
    for name, table in TABLES.items():
        if name == "encounters":
            table = table.with_columns([further[column] for column in sorted(further)])
        if name == "patients":
            contacts = map(plain_name, project.settings.worklist.contact_columns)
            private = tuple(column for column in dict.fromkeys(contacts) if column not in table.names)
            table = table.with_columns([Column(column, is_required=True) for column in private])
            table = replace(table, private=private)
        mapping = project.source.mapping(name)
        counts = [*mapping.columns, *mapping.values] if name == "census" else []
        mistakes += mistakes_in(mapping, table.with_columns([Column(count, "number") for count in counts]))
        tables[name] = table
    if mistakes:
        raise SettingsError("\n".join(mistakes))
    return tables

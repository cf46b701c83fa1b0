"""The column of the extract that a factor's values come from, and what the project's codes there mean."""

from dataclasses import dataclass

from readmit_dag.features.facts import FACT_PREFIX
from readmit_dag.settings.project import Project
from readmit_dag.settings.source import FormatFile
from readmit_dag.settings.toml_files import read_toml, validate
from readmit_dag.sources.extract import Extract
from readmit_dag.sources.meanings import allowed_values
from readmit_dag.tables import TABLES, Column


@dataclass(frozen=True)
class Origin:
    table: str
    name: str
    # The branch of sql/scoring/values.sql that turns the column's text into the feature's value.
    rule: str

    @property
    def column(self) -> Column:
        return next(
            (each for each in TABLES[self.table].columns if each.name == self.name), Column(self.name)
        )

    def stated_values(self, project: Project) -> list[dict[str, tuple[str, ...]]]:
        """The column's `values` in the source's format, and then in readmit.toml."""
        if project.settings.source is None:
            return []
        files = [path for path in Extract(project).mapping_files if path.name == "format.toml"]
        tables = [
            validate(FormatFile, read_toml(path), path.name).values.get(self.table, {}) for path in files
        ]
        tables += [mapping.values for mapping in reversed(project.source.mappings(self.table))]
        return [values.get(self.name, {}) for values in tables]


_ORIGINS = {
    "sex": Origin("patients", "sex", "value_set"),
    **{name: Origin("patients", name, "plain") for name in ("race", "ethnicity", "marital_status")},
    **{
        name: Origin("encounters", name, "plain")
        for name in ("site", "payer", "arrival_mode", "provider_type")
    },
    "disposition": Origin("encounters", "disposition", "disposition"),
    "complaint": Origin("encounters", "chief_complaint", "complaint"),
    "is_planned": Origin("encounters", "planned", "flag"),
    "diagnosis_codes": Origin("diagnoses", "code", "diagnosis"),
    "principal_diagnosis": Origin("diagnoses", "code", "diagnosis"),
    "procedure_codes": Origin("procedures", "code", "procedure"),
    "procedure_categories": Origin("procedures", "category", "plain"),
    "medications": Origin("medications", "name", "drug"),
    "during_document_types": Origin("contacts", "type", "document"),
}
CODE_SYSTEM = Origin("diagnoses", "system", "value_set")


def origin_of(factor: str) -> Origin:
    """Any other factor is a column of `encounters` under its own name, or is counted and so has no codes."""
    if factor.startswith(FACT_PREFIX):
        return Origin("facts", "value", "lower")
    return _ORIGINS.get(factor) or Origin("encounters", factor, "lower")


def closed_set(factor: str) -> list[str]:
    """A factor's value set, if it has one."""
    column = origin_of(factor).column
    return (allowed_values(column) or []) if column.value_set else []

"""Where the extract is, and how its files map to the staged tables."""

from typing import Literal, Self

from pydantic import model_validator

from readmit_dag.settings.toml_files import Settings


class TableMapping(Settings):
    """Where one table's files differ from the native names."""

    file: str | None = None
    columns: dict[str, str] = {}
    values: dict[str, dict[str, tuple[str, ...]]] = {}


class Source(Settings):
    format: Literal["native", "mimic-iv", "sql"] = "native"
    path: str
    dates: Literal["real", "shifted"] | None = None
    sql: str | None = None
    patients: TableMapping = TableMapping()
    encounters: TableMapping = TableMapping()
    diagnoses: TableMapping = TableMapping()
    procedures: TableMapping = TableMapping()
    measurements: TableMapping = TableMapping()
    medications: TableMapping = TableMapping()
    contacts: TableMapping = TableMapping()
    census: TableMapping = TableMapping()

    @model_validator(mode="after")
    def _sql_goes_with_its_format(self) -> Self:
        if (self.format == "sql") != (self.sql is not None):
            raise ValueError('format = "sql" and sql = "<folder of SELECTs>" go together')
        return self

    @property
    def is_shifted(self) -> bool:
        return self.dates == "shifted" if self.dates else self.format == "mimic-iv"

    def mapping(self, table: str) -> TableMapping:
        return getattr(self, table)

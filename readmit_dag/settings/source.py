"""Where the extract is, and how its files map to the staged tables."""

import codecs
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, create_model, field_validator, model_validator

from readmit_dag.settings.columns import ColumnSetting
from readmit_dag.settings.databases import DatabaseSource
from readmit_dag.settings.formats import Format
from readmit_dag.settings.toml_files import Settings
from readmit_dag.tables import TABLES

# A code may be written as a number, and a single one without its list.
Codes = Annotated[
    tuple[str, ...],
    BeforeValidator(lambda given: list(map(str, given if isinstance(given, list | tuple) else [given]))),
]


class Spelling(Settings):
    """How files are written, for those that don't settle it themselves."""

    encoding: str | None = None
    date_order: Literal["mdy", "dmy"] | None = None
    decimal: Literal[".", ","] | None = None

    @field_validator("encoding")
    @classmethod
    def _is_an_encoding(cls, name: str) -> str:
        try:
            "".encode(name)
        except LookupError:
            raise ValueError(f'no encoding "{name}". Expected a name like "cp1252" or "utf-16".') from None
        return codecs.lookup(name).name


class TableMapping(Spelling):
    """Where one table's files differ from the native names."""

    file: str | None = None
    # In place of `file`: a SELECT in the folder that `sql` names.
    select: str | None = None
    where: str | None = None
    columns: dict[str, ColumnSetting] = {}
    values: dict[str, dict[str, Codes]] = {}
    # Further files of the same table, each with settings of its own.
    also: tuple[Self, ...] = ()

    @model_validator(mode="after")
    def _says_one_thing(self) -> Self:
        if self.file and self.select:
            raise ValueError("file and select both say where the rows are. Remove one")
        if any(other.also or not (other.file or other.select) for other in self.also):
            raise ValueError("each section under also needs its own file, and has no also of its own")
        if len({len(each) for each in self.columns.values() if isinstance(each, tuple)}) > 1:
            raise ValueError("columns: the lists go together by position, so they must be equally long")
        return self


class PatientsMapping(TableMapping):
    # The files have a row for each visit, and not for each patient.
    combine_rows: bool = False


class EncountersMapping(TableMapping):
    # Whose numbers the dispositions are, where the files don't show it.
    disposition_codes: Literal["ub04"] | None = None


class MeasurementsMapping(TableMapping):
    # By measure: the column that holds it, and its unit in rows that give none.
    measures: dict[str, Codes] = {}
    units: dict[str, str] = {}
    numbers_only: bool = False

    @model_validator(mode="after")
    def _is_wide_or_long(self) -> Self:
        has_lists = any(isinstance(each, tuple) for each in self.columns.values())
        if self.measures and (has_lists or {"measure", "value"} & set(self.columns)):
            raise ValueError("measures takes the place of columns.measure, columns.value and any list")
        return self


SECTIONS: dict[str, type[TableMapping]] = dict.fromkeys(TABLES, TableMapping) | {
    "patients": PatientsMapping,
    "encounters": EncountersMapping,
    "measurements": MeasurementsMapping,
}
_Sections: Any = create_model(
    "Sections",
    __base__=Spelling,
    **{name: (kind, kind()) for name, kind in SECTIONS.items()},  # type: ignore[call-overload]
)


class Source(_Sections, DatabaseSource):
    """It also has a section for each staged table, under the table's name."""

    format: Format = "native"
    path: str | None = None
    dates: Literal["real", "shifted"] | None = None
    sql: str | None = None

    @model_validator(mode="after")
    def _is_in_one_place(self) -> Self:
        if (self.path is None) == (self.url_env is None):
            raise ValueError('set either path = "<folder of files>" or url_env = "<variable with a URL>"')
        if self.path is not None and self.model_fields_set & DatabaseSource.model_fields.keys():
            raise ValueError(
                "schema, snapshot, timeout_seconds and partial go with url_env, and not with path"
            )
        return self

    @model_validator(mode="after")
    def _settings_go_with_their_format(self) -> Self:
        sections = [(table, mapping) for table in TABLES for mapping in self.mappings(table)]
        for table, mapping in sections:
            if (mapping.file or mapping.select) and self.format != "native":
                key = "file" if mapping.file else "select"
                raise ValueError(f'{table}.{key}: only format = "native" reads it; others find files by name')
            if mapping.select and not self.sql:
                raise ValueError(f'{table}.select: name its folder under [source], as in sql = "mapping"')
        reads_sql = self.format == "sql" or any(mapping.select for _, mapping in sections)
        if reads_sql != (self.sql is not None):
            raise ValueError('format = "sql" and sql = "<folder of SELECTs>" go together')
        return self

    @property
    def is_shifted(self) -> bool:
        return self.dates == "shifted" if self.dates else self.format == "mimic-iv"

    def mapping(self, table: str, section: int = 0) -> TableMapping:
        """A table's settings, with the source's spelling where it states none of its own.

        The sections after the first are those under `also`.
        """
        first: TableMapping = getattr(self, table)
        own = (first, *first.also)[section]
        inherited = {name: getattr(own, name) or getattr(self, name) for name in Spelling.model_fields}
        return own.model_copy(update=inherited | {"also": ()})

    def mappings(self, table: str) -> list[TableMapping]:
        return [self.mapping(table, section) for section in range(1 + len(getattr(self, table).also))]


class KeysFile(Settings):
    """`keys.toml` in a folder of SELECTs."""

    # By view: the columns that identify a row, so that a later file can replace it.
    keys: dict[str, Codes] = {}


class FormatFile(Settings):
    """`format.toml` in a folder of SELECTs."""

    # By view: the columns to show as empty when its file is absent, or when the file lacks them.
    optional_files: dict[str, tuple[str, ...]] = {}
    optional_columns: dict[str, tuple[str, ...]] = {}
    # By staged table: the format's own codes, as under `values` in readmit.toml, which overrides them.
    values: dict[str, dict[str, dict[str, Codes]]] = {}

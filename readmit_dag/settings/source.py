"""Where the extract is, and how its files map to the staged tables."""

import codecs
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, create_model, field_validator, model_validator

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


class Expression(Settings):
    """A column that is worked out from the file's own."""

    sql: str


def _name_or_expression(given: object) -> object:
    is_expression = isinstance(given, dict) and list(given) == ["sql"] and isinstance(given["sql"], str)
    if not (is_expression or isinstance(given, str | Expression)):
        raise ValueError('expected the name of a column, or { sql = "<expression>" }')
    return given


class TableMapping(Spelling):
    """Where one table's files differ from the native names."""

    file: str | None = None
    columns: dict[str, Annotated[str | Expression, BeforeValidator(_name_or_expression)]] = {}
    values: dict[str, dict[str, Codes]] = {}


class EncountersMapping(TableMapping):
    # Whose numbers the dispositions are, where the files don't show it.
    disposition_codes: Literal["ub04"] | None = None


def _section(table: str) -> Any:
    mapping = EncountersMapping if table == "encounters" else TableMapping
    return mapping, mapping()


_Sections: Any = create_model("Sections", __base__=Spelling, **{name: _section(name) for name in TABLES})


class Source(_Sections):
    """It also has a section for each staged table, under the table's name."""

    format: Format = "native"
    path: str
    dates: Literal["real", "shifted"] | None = None
    sql: str | None = None

    @model_validator(mode="after")
    def _settings_go_with_their_format(self) -> Self:
        if (self.format == "sql") != (self.sql is not None):
            raise ValueError('format = "sql" and sql = "<folder of SELECTs>" go together')
        for table, mapping in self:
            if isinstance(mapping, TableMapping) and mapping.file and self.format != "native":
                raise ValueError(f'{table}.file: only format = "native" reads it; others find files by name')
        return self

    @property
    def is_shifted(self) -> bool:
        return self.dates == "shifted" if self.dates else self.format == "mimic-iv"

    def mapping(self, table: str) -> TableMapping:
        """A table's settings, with the source's spelling where it states none of its own."""
        own: TableMapping = getattr(self, table)
        inherited = {name: getattr(own, name) or getattr(self, name) for name in Spelling.model_fields}
        return own.model_copy(update=inherited)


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

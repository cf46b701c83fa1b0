"""The staged tables, declared once. Reading, row rules and profiles follow from this."""

from dataclasses import dataclass, replace
from typing import Literal

# Each type has a `read_<type>` macro in sql/macros.sql. A `coded` column's values are in value_sets.csv.
ColumnType = Literal["text", "coded", "time", "date", "flag", "number", "rank", "acuity"]


@dataclass(frozen=True)
class Column:
    name: str
    type: ColumnType = "text"
    is_required: bool = False
    may_be_empty: bool = True
    # For a coded column: its value set, and what an unknown value becomes.
    value_set: str | None = None
    unknown: str | None = None


def _required(name: str, column_type: ColumnType = "text", value_set: str | None = None) -> Column:
    return Column(name, column_type, is_required=True, may_be_empty=False, value_set=value_set)


@dataclass(frozen=True)
class Table:
    name: str
    description: str
    columns: tuple[Column, ...]
    key: str | None = None
    # The column that says when an event happened. Without a value there, its encounter's end does.
    own_time: str | None = None
    is_required: bool = False
    # Columns that only the worklist may show.
    private: tuple[str, ...] = ()

    @property
    def names(self) -> list[str]:
        return [column.name for column in self.columns]

    @property
    def read_columns(self) -> tuple[Column, ...]:
        """Tables with a key also read what tells one version of a row from another."""
        versioning = (Column("updated_at", "time"), Column("deleted", "flag"))
        return self.columns + versioning if self.key else self.columns

    def with_columns(self, further: list[Column]) -> "Table":
        return replace(self, columns=(*self.columns, *(new for new in further if new.name not in self.names)))


_PATIENT = _required("patient_id")
_ENCOUNTER = Column("encounter_id")
_SYSTEM = Column("system", "coded", value_set="system", unknown="other")

TABLES = {
    table.name: table
    for table in (
        Table(
            "patients",
            "One row per patient.",
            (
                _PATIENT,
                _required("birth_date", "date"),
                Column("sex", "coded", value_set="sex"),
                Column("race"),
                Column("ethnicity"),
                Column("marital_status"),
                Column("death_at", "time"),
            ),
            key="patient_id",
            is_required=True,
        ),
        Table(
            "encounters",
            "One row per visit or stay.",
            (
                _required("encounter_id"),
                _PATIENT,
                _required("kind", "coded", "encounter_kind"),
                _required("started_at", "time"),
                Column("ended_at", "time", is_required=True),
                Column("disposition", "coded", value_set="disposition", unknown="other"),
                Column("planned", "flag"),
                Column("site"),
                Column("payer"),
                Column("arrival_mode"),
                Column("acuity", "acuity"),
                Column("chief_complaint"),
                Column("provider_type"),
                Column("triaged_at", "time"),
                Column("roomed_at", "time"),
                Column("seen_at", "time"),
            ),
            key="encounter_id",
            is_required=True,
        ),
        Table(
            "diagnoses",
            "One row per recorded diagnosis.",
            (
                _PATIENT,
                _ENCOUNTER,
                _SYSTEM,
                _required("code"),
                Column("rank", "rank"),
                Column("recorded_at", "time"),
            ),
            own_time="recorded_at",
        ),
        Table(
            "procedures",
            "One row per procedure, image or test.",
            (
                _PATIENT,
                _ENCOUNTER,
                Column("system"),
                _required("code"),
                Column("category"),
                Column("performed_at", "time"),
            ),
            own_time="performed_at",
        ),
        Table(
            "measurements",
            "One row per vital sign, lab result or score, in its standard unit.",
            (
                _PATIENT,
                _ENCOUNTER,
                _required("measure"),
                _required("value", "number"),
                Column("unit"),
                _required("measured_at", "time"),
                Column("resulted_at", "time"),
            ),
            own_time="measured_at",
        ),
        Table(
            "medications",
            "One row per order.",
            (_PATIENT, _ENCOUNTER, _required("name"), Column("route"), Column("ordered_at", "time")),
            own_time="ordered_at",
        ),
        Table(
            "contacts",
            "One row per appointment, message or document.",
            (
                _PATIENT,
                _ENCOUNTER,
                _required("kind", "coded", "contact_kind"),
                Column("type"),
                _required("occurred_at", "time"),
            ),
            own_time="occurred_at",
        ),
        Table(
            "census",
            "Counts of a department's beds and staff over time: every further column is a number.",
            (Column("site"), _required("counted_at", "time")),
            own_time="counted_at",
        ),
    )
}

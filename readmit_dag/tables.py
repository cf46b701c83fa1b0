"""The staged tables, declared once. Reading, row rules, profiles and the data dictionary follow from this."""

from dataclasses import dataclass, replace
from typing import Literal

# Each type has a `read_<type>` macro in sql/macros.sql. A `coded` column's values are in value_sets.csv.
# A `numeral` is a number in standard spelling, kept as text.
ColumnType = Literal["text", "id", "coded", "time", "date", "flag", "number", "numeral", "rank", "acuity"]
_SQL_TYPES = {
    "time": "TIMESTAMPTZ",
    "date": "DATE",
    "flag": "BOOLEAN",
    "number": "DOUBLE",
    "rank": "INTEGER",
    "acuity": "INTEGER",
}


@dataclass(frozen=True)
class Column:
    name: str
    type: ColumnType = "text"
    description: str = ""
    is_required: bool = False
    may_be_empty: bool = True
    # For a coded column: its value set, and what an unknown value becomes.
    value_set: str | None = None
    unknown: str | None = None
    # What a project may map its codes to, beyond the built-in values.
    own_values: tuple[str, ...] = ()

    @property
    def sql_type(self) -> str:
        return _SQL_TYPES.get(self.type, "VARCHAR")

    @property
    def is_number(self) -> bool:
        return self.type in ("number", "numeral", "rank", "acuity")


def _required(name: str, column_type: ColumnType, description: str, value_set: str | None = None) -> Column:
    return Column(name, column_type, description, is_required=True, may_be_empty=False, value_set=value_set)


_VERSIONING = (
    Column("updated_at", "time", "Of rows with one id, the latest wins. Not staged."),
    Column("deleted", "flag", "True in the latest row removes the id. Not staged."),
)
_MERGED_INTO = Column("merged_into", "id", "The record that this one was merged into, if any. Not staged.")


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
    # Columns that are read to decide what becomes of a row, and are not staged.
    unstaged: tuple[Column, ...] = ()

    @property
    def names(self) -> list[str]:
        return [column.name for column in self.columns]

    @property
    def read_columns(self) -> tuple[Column, ...]:
        return self.columns + self.unstaged

    def with_columns(self, further: list[Column]) -> "Table":
        return replace(self, columns=(*self.columns, *(new for new in further if new.name not in self.names)))


_PATIENT = _required("patient_id", "id", "A patient in `patients`.")
_ENCOUNTER = Column("encounter_id", "id", "The patient's encounter that it belongs to.")
_OR_AT_THE_END = "Without it, the encounter's end."

TABLES = {
    table.name: table
    for table in (
        Table(
            "patients",
            "One row per patient.",
            (
                _required("patient_id", "id", "The same in every table."),
                _required("birth_date", "date", "With a year of four digits."),
                Column("sex", "coded", "As recorded.", value_set="sex"),
                Column("race", "text", "For checks by subgroup; a feature only if a study asks."),
                Column("ethnicity", "text", "Like `race`."),
                Column("marital_status", "text", "A feature if a study asks."),
                Column("death_at", "time", "In or out of hospital. A date will do."),
                Column(
                    "deceased", "flag", "True for a patient who has died. Needed only without `death_at`."
                ),
                Column(
                    "earliest_death_at",
                    "time",
                    "If only a death's month or year is known, its first day. `death_at` is then its last.",
                ),
            ),
            key="patient_id",
            is_required=True,
            unstaged=(_MERGED_INTO, *_VERSIONING),
        ),
        Table(
            "encounters",
            "One row per visit or stay.",
            (
                _required("encounter_id", "id", "Unique across kinds and sites."),
                _PATIENT,
                _required("kind", "coded", "The setting of care.", "encounter_kind"),
                _required("started_at", "time", "Arrival or admission."),
                Column("ended_at", "time", "Departure or discharge. Empty while open.", is_required=True),
                Column("disposition", "coded", "How it ended.", value_set="disposition", unknown="other"),
                Column(
                    "planned",
                    "flag",
                    "Never an outcome. Empty means unplanned, but if no stay is marked, codes decide.",
                ),
                Column("site", "text", "The hospital or department."),
                Column("unit", "text", "The ward that the patient is on, or left from."),
                Column("service", "text", "The specialty in charge now, or at discharge."),
                Column("payer", "text", "The kind of insurance, as last recorded."),
                Column("arrival_mode", "text", "Such as ambulance or walk-in."),
                Column("acuity", "acuity", "The triage level; 1 is the most urgent."),
                Column("chief_complaint", "text", "As taken at triage."),
                Column("provider_type", "text", "Who saw the patient, such as a resident."),
                Column("triaged_at", "time", "When triage was done."),
                Column("roomed_at", "time", "When the patient got a room."),
                Column("seen_at", "time", "When a provider first saw the patient."),
            ),
            key="encounter_id",
            is_required=True,
            unstaged=_VERSIONING,
        ),
        Table(
            "diagnoses",
            "One row per recorded diagnosis.",
            (
                _PATIENT,
                _ENCOUNTER,
                Column(
                    "system",
                    "coded",
                    "If empty, inferred where the code's form settles it.",
                    value_set="system",
                    unknown="other",
                ),
                _required("code", "text", "With or without its dot, in any case. A cell may hold several."),
                Column("rank", "rank", "1 is the principal diagnosis."),
                Column("recorded_at", "time", f"When it became known. {_OR_AT_THE_END}"),
            ),
            own_time="recorded_at",
        ),
        Table(
            "procedures",
            "One row per procedure, image or test.",
            (
                _PATIENT,
                _ENCOUNTER,
                Column("system", "text", "The code's system."),
                _required("code", "text", "In any system. A cell may hold several."),
                Column("category", "text", "Such as `imaging` or `ecg`."),
                Column("performed_at", "time", f"When it was done. {_OR_AT_THE_END}"),
            ),
            own_time="performed_at",
        ),
        Table(
            "measurements",
            "One row per vital sign, lab result or score, in its standard unit.",
            (
                _PATIENT,
                _ENCOUNTER,
                _required("measure", "text", "A standard name or its LOINC code."),
                _required("value", "number", "Missing if impossible, or in an unknown unit."),
                Column("unit", "text", "Empty means the standard unit."),
                _required("measured_at", "time", "When it was taken or drawn."),
                Column("resulted_at", "time", "When it became known, if that was later."),
            ),
            own_time="measured_at",
        ),
        Table(
            "medications",
            "One row per order.",
            (
                _PATIENT,
                _ENCOUNTER,
                _required("name", "text", "The drug."),
                Column("route", "text", "Such as oral or intravenous."),
                Column("ordered_at", "time", f"When it was ordered. {_OR_AT_THE_END}"),
            ),
            own_time="ordered_at",
        ),
        Table(
            "contacts",
            "One row per appointment, message or document.",
            (
                _PATIENT,
                _ENCOUNTER,
                _required("kind", "coded", "The sort of contact.", "contact_kind"),
                Column("type", "text", "A finer class, in the site's own words."),
                _required("occurred_at", "time", "When it took place."),
            ),
            own_time="occurred_at",
        ),
        Table(
            "facts",
            "One row per thing learned about a patient, such as an answer to a screen or a vendor's score.",
            (
                _PATIENT,
                _required("name", "text", "What was asked or scored, such as `housing`."),
                Column("value", "text", "A number or a word. An empty one is passed over.", is_required=True),
                _required("known_at", "time", "When it was recorded. A date counts as the end of its day."),
            ),
            own_time="known_at",
        ),
        Table(
            "census",
            "Counts of a department's beds and staff over time: every further column is a number.",
            (Column("site", "text", "As in `encounters`."), _required("counted_at", "time", "When.")),
            own_time="counted_at",
        ),
    )
}

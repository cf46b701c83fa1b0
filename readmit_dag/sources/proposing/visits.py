"""Which sheets hold encounters, and which further encounters a sheet adds."""

from collections.abc import Sequence

from readmit_dag.database import identifier, literal
from readmit_dag.settings.columns import Constant, Expression
from readmit_dag.sources.meanings import code_key
from readmit_dag.sources.proposing.draft import (
    Draft,
    first_filled,
    is_among,
    is_filled,
    is_native,
    is_time,
    meaning,
)
from readmit_dag.sources.proposing.encounters import kinds_in
from readmit_dag.sources.proposing.names import fit, kind_named, pieces, words
from readmit_dag.sources.proposing.sheets import Sheet

# A file with one of these in its name has parts of stays, a copy of them, or what relatives had.
_ASIDE = {"icu", "transfer", "transfers", "moves", "old", "backup", "bak", "copy", "tmp", "family"}


def has_column(sheet: Sheet, table: str, *columns: str) -> bool:
    return any(fit(header, table, column) for header in sheet.headers for column in columns)


def is_aside(sheet: Sheet) -> bool:
    return bool(_ASIDE & set(pieces(sheet.name)))


def encounter_sheets(sheets: Sequence[Sheet]) -> list[Sheet]:
    """Those that could hold encounters, the likeliest first."""

    def has_times(sheet: Sheet) -> bool:
        return has_column(sheet, "encounters", "started_at") and has_column(
            sheet, "encounters", "ended_at", "days"
        )

    def speaks_of_visits(sheet: Sheet) -> bool:
        said = (words(header) for header in sheet.headers)
        return any("when" in each and each & {"admission", "arrival", "encounter"} for each in said)

    def order(sheet: Sheet) -> tuple[object, ...]:
        known = sum(has_column(sheet, "encounters", name) for name in ("kind", "disposition", "encounter_id"))
        is_other_kind = kind_named(sheet.name) not in (None, "inpatient")
        return (
            is_aside(sheet),
            sheet.table != "encounters",
            is_other_kind,
            -known,
            -sheet.size,
            len(sheet.name),
        )

    timed = [sheet for sheet in sheets if has_times(sheet)]
    named = [sheet for sheet in sheets if sheet.table == "encounters"]
    unnamed = [sheet for sheet in timed if sheet.table in (None, "patients") and speaks_of_visits(sheet)]
    likely = [sheet for sheet in timed if sheet in named] + unnamed
    others = [sheet for sheet in timed if not sheet.table or speaks_of_visits(sheet)]
    return sorted(likely or named or others, key=order)


def belongs_with(draft: Draft, taken: Sequence[Draft]) -> bool:
    """Whether a further sheet has other encounters than those taken. Ids that clash get a prefix."""
    if draft.missing or is_aside(draft.sheet):
        return False
    kind, key = kind_named(draft.sheet.name), draft.field("encounter_id")
    shares_ids = any(
        key and each.key and draft.rows.overlap(key, each.sheet, each.key).found for each in taken
    )

    def lacks_the_kind(other: Draft) -> bool:
        field = other.field("kind")
        return (
            kind not in kinds_in(field) if field else other.columns.get("kind") != Constant(value=kind or "")
        )

    is_other_site = draft.sheet.headers == taken[0].sheet.headers and key and not shares_ids
    if not (is_other_site or (kind and all(map(lacks_the_kind, taken)))):
        return False
    if shares_ids and key:
        draft.prefix = f"{kind}-"
        draft.set("encounter_id", Expression(sql=f"{literal(draft.prefix)} || as_id({identifier(key.name)})"))
    return True


def emergency_part(stays: Draft) -> Draft | None:
    """The visits that ended in admission, where the visit and its stay are one row, as at Epic."""
    key = stays.field("encounter_id")
    draft = Draft("encounters", stays.rows)
    times = [
        next(
            (each for each in draft.candidates(name) if each.counts and not each.join and is_time(each)), None
        )
        for name in ("reached_emergency_at", "left_emergency_at", "became_inpatient_at")
    ]
    reached, left, admitted = times
    field = stays.field("kind")
    # Without emergency visits that went home, those that did not would look like all there are.
    if not (key and field and reached and left) or left.name == stays.columns["ended_at"]:
        return None
    named = {text: meaning("kind", text) or code_key(text) for text in field.counts}
    listed = [text for text, meant in named.items() if meant in ("inpatient", "observation")]
    if not listed or "emergency" not in named.values():
        return None
    shared = ("patient_id", "site", "payer", "arrival_mode", "acuity", "chief_complaint", "triaged_at")
    for name in (
        name for name in (*shared, "roomed_at", "seen_at", "updated_at", "deleted") if name in stays.columns
    ):
        draft.set(name, stays.columns[name])
    draft.values = {name: stays.values[name] for name in draft.columns if name in stays.values}
    draft.set("encounter_id", Expression(sql=f"'emergency-' || as_id({identifier(key.name)})"))
    draft.set("kind", Constant(value="emergency"))
    draft.set("started_at", reached.name)
    draft.set("ended_at", left.name)
    draft.set("disposition", Constant(value="admitted"))
    # The stay's own would tell a triage model who was admitted.
    for name in ("planned", "unit", "service"):
        if any(is_native(each, name) for each in draft.rows.own):
            draft.set(name, Constant(value=""))
    draft.use(field.name)
    draft.settings["where"] = f"{is_among(field, listed)} AND {is_filled(left.name)}"
    draft.doubts.append(f'A stay with a time in "{left.name}" is taken to have begun as an emergency visit.')
    if admitted and (start := stays.field("started_at")) and start is not admitted:
        stays.set("started_at", first_filled([admitted, start]))
    return draft

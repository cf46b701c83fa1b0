"""Proposes the encounters: their key, their times and their kind."""

from typing import Any

from readmit_dag.database import identifier, sql
from readmit_dag.settings.columns import Constant, Expression, Length, Stated
from readmit_dag.sources.cells import headers_for
from readmit_dag.sources.meanings import code_key
from readmit_dag.sources.proposing.courses import choose_cancelled, choose_disposition, choose_planned
from readmit_dag.sources.proposing.draft import (
    Draft,
    first_filled,
    is_native,
    is_time,
    meaning,
)
from readmit_dag.sources.proposing.names import fit, kind_named, words
from readmit_dag.sources.proposing.rows import Field, Rows

_NOT_THE_KIND = {
    "source",
    "from",
    "origin",
    "previous",
    "next",
    "disposition",
    "discharge",
    "referral",
    "readmission",
}


def _choose_times(draft: Draft) -> None:
    others = [field for field in draft.candidates("started_at") if not field.join and is_time(field)]
    if not draft.choose_time("started_at", own_only=True):
        draft.choose_time("started_at", loosely=True, own_only=True)
    start = draft.field("started_at")
    if start and start.filled < 0.98 and (spare := [each for each in others if each in draft.free]):
        draft.set("started_at", first_filled([start, spare[0]]))
    if not (draft.choose_time("ended_at", own_only=True) or draft.choose_time("ended_at", True, True)):
        days = [field for field in draft.candidates("days") if field.is_numeric]
        if days and "started_at" in draft.columns:
            day = day_field(draft.rows, draft.columns["started_at"]).name
            draft.set("ended_at", Length(days=days[0].name, after=day))
            draft.doubts.append(f'"{days[0].name}" is taken for the number of midnights in a stay.')
    if (end := draft.field("ended_at")) and end.filled < 0.9 and draft.sheet.size > 100:
        draft.doubts.append(
            f'"{end.name}" is empty in {1 - end.filled:.0%} of the rows, which count as open.'
        )


def _choose_key(draft: Draft) -> None:
    sheet, owner = draft.sheet, draft.field("patient_id")
    read = (
        headers_for(draft.columns[name], name)
        for name in ("patient_id", "started_at")
        if name in draft.columns
    )
    spelled = {header.lower(): header for header in sheet.headers}
    visit = [spelled[name.lower()] for names in read for name in names if name.lower() in spelled]
    bare = [field for field in draft.free if words(field.name) == {"id"}]
    named = dict.fromkeys([*draft.candidates("encounter_id"), *bare, *draft.candidates("encounter_id", True)])
    fewest = 0.5 * sheet.distinct(owner.header) if owner and not owner.join else 0.02 * sheet.size
    fields = [
        field
        for field in named
        if not field.join and (is_native(field, "encounter_id") or sheet.distinct(field.header) > fewest)
    ]
    # Else any id that differs in every row, but not the patient's other one.
    spare = (each for each in draft.free if each.name in sheet.ids and not fit(each.name, "", "patient_id"))
    fields = fields or [each for each in spare if sheet.distinct(each.header) == sheet.size > 2 * fewest]
    if not fields:
        if owner and len(visit) > 1:
            parts = (f"trim({identifier(header)})" for header in visit)
            draft.set("encounter_id", Expression(sql=f"concat_ws(' ', {', '.join(parts)})"))
            draft.doubts.append(
                "No column looks like encounter_id, so the patient and the start stand for it."
            )
        return
    # An account may span several visits, and then has several starts.
    clashes = {field: sheet.ids_with_several(field.header, visit) if visit else 0 for field in fields}
    key = min(fields, key=lambda field: (field.filled < 0.98, clashes[field] > 0.01 * sheet.size))
    draft.take("encounter_id", key)
    draft.key = key.header
    if clashes[key]:
        draft.doubts.append(
            f'{clashes[key]:,} ids in "{key.name}" have several starts or patients in one file. '
            "A run rejects those, unless updated_at says which row is the latest."
        )


def kinds_in(field: Field) -> set[str]:
    return {meaning("kind", text) or code_key(text) for text in field.counts}


def _choose_kind(draft: Draft) -> None:
    def is_priority(field: Field) -> bool:
        """Beside Elective, an Emergency is a type of admission."""
        has_priorities = any(
            meaning("planned", text) and "emer" not in code_key(text) for text in field.counts
        )
        return has_priorities and "inpatient" not in kinds_in(field)

    named = [
        field for field in draft.candidates("kind") if is_native(field, "kind") or not is_priority(field)
    ]
    by_values = (
        [
            field
            for field in draft.free
            if field.is_own and not words(field.name) & _NOT_THE_KIND and "when" not in words(field.name)
            if len(field.counts) < 30
            and "inpatient" in kinds_in(field)
            and draft.understood("kind", field) >= 0.8
        ]
        if not any(draft.is_readable("kind", field) for field in named)
        else []
    )
    understood = [field for field in named if is_native(field, "kind") or draft.is_readable("kind", field)]
    if found := understood or by_values or [field for field in named if field.counts]:
        draft.take("kind", found[0])
        if found is by_values:
            draft.doubts.append(f'"{found[0].name}" is taken for kind, by its values alone.')
    elif kind := _only_kind(draft):
        draft.set("kind", Constant(value=kind))
        draft.doubts.append(f"No column gives the kind, so every row is taken for {kind}.")
    else:
        draft.doubts.append('If all rows are of one kind, say so: columns.kind = { value = "inpatient" }.')


def _only_kind(draft: Draft) -> str | None:
    """By the file's name, or for stays by their length. Most visits end on their day, and few stays do."""
    kind, start, end = kind_named(draft.sheet.name), *map(draft.columns.get, ("started_at", "ended_at"))
    if kind not in (None, "inpatient") or not (start and end):
        return kind
    if isinstance(end, Length):
        same_day = draft.rows.fields[end.days].share(lambda text: code_key(text) == "0")
    else:
        same_day = days_of(draft.rows, day_field(draft.rows, start), day_field(draft.rows, end))["same_day"]
    if same_day is None:
        return kind
    return "inpatient" if same_day <= (0.5 if kind else 0.15) else None


def day_field(rows: Rows, time: Stated) -> Field:
    """The first field that a time is worked out from, which has its date."""
    name = headers_for(time, "readmit.toml")[0].lower()
    return next(field for field in rows.own if field.name.lower() == name)


def days_of(rows: Rows, start: Field, end: Field) -> dict[str, Any]:
    cells = f"{identifier(start.name)} AS started, {identifier(end.name)} AS ended"
    rows.database.view(
        "file", f"SELECT {cells} FROM {rows.sheet.sample} USING SAMPLE 2000 ROWS (reservoir, 0)"
    )
    return rows.database.row(sql("proposing/days"))


def propose_encounters(draft: Draft) -> None:
    """`patient_id` is settled already."""
    _choose_times(draft)
    _choose_key(draft)
    _choose_kind(draft)
    choose_planned(draft)
    choose_disposition(draft)
    draft.choose_rest("kind", "planned", "disposition", "started_at", "ended_at")
    choose_cancelled(draft)

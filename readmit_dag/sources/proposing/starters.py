"""Starter SQL: the joins that settings can't say. Names, codes and spellings stay with the settings."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from readmit_dag.database import identifier
from readmit_dag.sources.cells import headers_read
from readmit_dag.sources.proposing.draft import Draft
from readmit_dag.sources.proposing.rows import Field, Join, Rows
from readmit_dag.sources.proposing.sheets import Sheet
from readmit_dag.sources.text_files import squashed


def _table_of(sheet: Sheet) -> str:
    views = list(map(identifier, sheet.views))
    return views[0] if len(views) == 1 else f"(FROM {' UNION ALL BY NAME FROM '.join(views)})"


def fields_read(draft: Draft) -> list[Field]:
    """A joined field is read only if a setting names it."""
    read = set(map(squashed, headers_read(draft.mapping, draft.table)))
    named = read & draft.used
    fields = draft.rows.fields.values()
    return [
        each
        for each in fields
        if each in draft.kept_by or squashed(each.name) in (named if each.join else read)
    ]


def joins_read(draft: Draft) -> list[Join]:
    return [join for field in fields_read(draft) for join in field.joins]


def row_keys(drafts: Sequence[Draft]) -> dict[Sheet, str]:
    """What identifies a row of each sheet that SQL reads, so that a later file can replace it."""
    keys = {join.sheet: join.key for draft in drafts for join in joins_read(draft)}
    for draft in (each for each in drafts if each.table.key and each.key):
        if draft.key and (draft.sheet in keys or select_of(draft)):
            keys[draft.sheet] = draft.key
    # A patient's visits must not replace each other.
    combined = [draft.sheet for draft in drafts if "combine_rows" in draft.settings]
    visits = [draft.sheet for draft in drafts if draft.table.name == "encounters" and draft.key]
    return {sheet: key for sheet, key in keys.items() if sheet in visits or sheet not in combined}


def select_of(draft: Draft) -> str | None:
    """None if the sheet's own columns are enough."""
    fields = fields_read(draft)
    if draft.select or not any(field.join for field in fields):
        return draft.select
    return draft.rows.query(fields, _table_of(draft.sheet), _table_of)


def stacked(parts: Sequence[tuple[Rows, Mapping[str, str]]]) -> str:
    """Several sheets' rows in one. Each comes with its own header for each of the result's names."""
    selects = []
    for rows, names in parts:
        fields = {squashed(name): field for name, field in rows.fields.items()}
        renamed = [replace(fields[squashed(own)], name=name) for name, own in names.items()]
        selects.append(rows.query(renamed, _table_of(rows.sheet), _table_of))
    return "\nUNION ALL BY NAME\n".join(selects)

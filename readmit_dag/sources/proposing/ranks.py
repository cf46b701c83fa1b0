"""Proposes which diagnosis is the principal one."""

from collections.abc import Sequence
from itertools import product

from readmit_dag.database import identifier, sql
from readmit_dag.settings.columns import Constant, Expression
from readmit_dag.sources.meanings import code_key
from readmit_dag.sources.proposing.codes import place_of
from readmit_dag.sources.proposing.draft import Draft, is_flag, is_native, meaning
from readmit_dag.sources.proposing.names import pieces, words
from readmit_dag.sources.proposing.rows import Field


def choose_rank(draft: Draft, fields: Sequence[Field], is_their_sheet: bool) -> None:
    places = [place_of(field) for field in fields]
    is_secondary = "secondary" in words(fields[0].name) | words(draft.sheet.name) or (places[0] or 0) > 2
    if {"problem", "problems"} & set(pieces(draft.sheet.name)):
        is_secondary = True
        draft.doubts.append("This is taken for a problem list, whose first is no principal diagnosis.")
    if is_secondary and places[0] != 0:
        draft.set("rank", Constant(value=2))
    elif len(fields) == 1 or not isinstance(draft.columns["code"], tuple):
        _choose_rank_column(draft, places[0] is not None or not is_their_sheet)
    elif places[0] != 0:
        draft.doubts.append(f'"{fields[0].name}" is taken for the principal diagnosis.')
    is_by_place = "rank" not in draft.columns and isinstance(draft.columns["code"], tuple)
    key = draft.key if is_by_place and not fields[0].join else None
    if key and (count := draft.sheet.ids_with_several(key, [fields[0].header])):
        draft.doubts.append(
            f'{count:,} encounters have rows that differ in "{fields[0].name}", and so several principal '
            "diagnoses. Choose one row of each with where, such as a spell's first episode."
        )


def _has_places(field: Field) -> bool:
    """A diagnosis' id may begin at 1 too, but each encounter has a first place."""
    first = field.share(lambda text: code_key(text) in ("0", "1"))
    return field.is_numeric and first >= 0.02 and not {"id", "key"} & set(pieces(field.name))


def _choose_rank_column(draft: Draft, may_be_principal: bool) -> None:
    def is_worded(field: Field) -> bool:
        ranks = {meaning("rank", text) for text in field.counts}
        is_a_flag = "principal" in words(field.name) and field.share(is_flag) == 1
        return is_a_flag or (
            "1" in ranks and not field.is_numeric and field.share(lambda text: meaning("rank", text)) > 0.9
        )

    if worded := list(filter(is_worded, [*draft.candidates("principal"), *draft.candidates("rank")])):
        draft.set("rank", worded[0].name)
        for text in worded[0].counts:
            if found := meaning("rank", text):
                draft.add_value("rank", found, text)
    elif field := draft.choose("rank", _has_places):
        counts = {code_key(text): rows for text, rows in field.counts.items()}
        if counts.get("0", 0) >= counts.get("1", 0) and not is_native(field, "rank"):
            draft.set("rank", Expression(sql=f"try_cast({identifier(field.name)} AS INTEGER) + 1"))
            draft.doubts.append(f'"{field.name}" counts from 0, which is taken for the principal diagnosis.')
    elif may_be_principal and (not draft.key or draft.sheet.is_key(draft.key)):
        draft.set("rank", Constant(value=1))
    else:
        # A list of one column would make each code the principal one.
        if isinstance(draft.columns["code"], tuple):
            draft.set("rank", Constant(value=""))
        draft.doubts.append("No column says which diagnosis is the principal one. Set columns.rank.")


def _agreement(own: Draft, listed: Draft, code: str) -> float | None:
    """How often a list's first diagnosis is the one in the encounter's row. None if that can't be told."""
    fields = list(filter(None, map(listed.field, ("encounter_id", "code", "rank"))))
    if len(fields) < 3 or not own.field("encounter_id") or listed.values.get("rank"):
        return None
    query = sql("proposing/same_principal", listed=listed.rows.sampled(fields), own=own, code=code)
    share: float | None = own.rows.database.value(query)
    return share


def settle_principal(drafts: Sequence[Draft]) -> list[Draft]:
    """A list of diagnoses may repeat the one in the encounter's row, or hold only those after it."""
    kept = list(drafts)
    for own, listed in product(
        [each for each in drafts if each.key], [each for each in drafts if not each.key]
    ):
        names = own.columns["code"]
        if not isinstance(names, tuple) or (share := _agreement(own, listed, names[0])) is None:
            continue
        if share < 0.5 and place_of(own.rows.fields[names[0]]) is not None:
            listed.set("rank", Constant(value=2))
            listed.doubts.append(
                f'These are taken for secondary diagnoses, since their first is not "{names[0]}".'
            )
        elif len(names) == 1 and own in kept:
            kept.remove(own)
    return kept

"""Proposes which diagnosis is the principal one."""

from collections.abc import Sequence

from readmit_dag.database import identifier, sql
from readmit_dag.settings.columns import Constant, Expression
from readmit_dag.sources.meanings import code_key
from readmit_dag.sources.proposing.codes import place_of
from readmit_dag.sources.proposing.draft import Draft, is_flag, is_native, meaning
from readmit_dag.sources.proposing.names import words
from readmit_dag.sources.proposing.rows import Field


def choose_rank(draft: Draft, fields: Sequence[Field], is_their_sheet: bool) -> None:
    places = [place_of(field) for field in fields]
    is_secondary = "secondary" in words(fields[0].name) | words(draft.sheet.name) or (places[0] or 0) > 2
    if is_secondary and places[0] != 0:
        draft.set("rank", Constant(value=2))
    elif len(fields) == 1 or not isinstance(draft.columns["code"], tuple):
        _choose_rank_column(draft, places[0] is not None or not is_their_sheet)
    elif places[0] != 0:
        draft.doubts.append(f'"{fields[0].name}" is taken for the principal diagnosis.')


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
    elif field := draft.choose(
        "rank", lambda each: each.is_numeric and bool({"0", "1"} & set(map(code_key, each.counts)))
    ):
        zeros, ones = (field.share(lambda text, n=n: code_key(text) == n) for n in "01")  # type: ignore[misc]
        if zeros >= ones and not is_native(field, "rank"):
            draft.set("rank", Expression(sql=f"try_cast({identifier(field.name)} AS INTEGER) + 1"))
            draft.doubts.append(f'"{field.name}" counts from 0, which is taken for the principal diagnosis.')
    elif may_be_principal and (not draft.key or draft.sheet.is_key(draft.key)):
        draft.set("rank", Constant(value=1))
    else:
        # A list of one column would make each code the principal one.
        if isinstance(draft.columns["code"], tuple):
            draft.set("rank", Constant(value=""))
        draft.doubts.append("No column says which diagnosis is the principal one. Set columns.rank.")


def settle_principal(drafts: Sequence[Draft]) -> list[Draft]:
    """A list of diagnoses beside a principal one in the encounter's row may hold only the others."""
    for own in (each for each in drafts if each.key and isinstance(each.columns["code"], tuple)):
        for other in (each for each in drafts if not each.key):
            fields = [other.field(name) for name in ("encounter_id", "code", "rank")]
            names, key = own.columns["code"], own.field("encounter_id")
            if not (all(fields) and key and isinstance(names, tuple)) or other.values.get("rank"):
                continue
            listed = other.rows.sampled(list(filter(None, fields)))
            query = sql(
                "proposing/same_principal",
                listed=listed,
                fields=fields,
                sheet=own.sheet,
                key=key,
                code=names[0],
            )
            share = own.rows.database.value(query)
            if share is not None and share < 0.5:
                other.set("rank", Constant(value=2))
                other.doubts.append(
                    f'These are taken for secondary diagnoses, since their first is not "{names[0]}".'
                )
            elif share is not None and len(names) == 1:
                drafts = [each for each in drafts if each is not own]
    return list(drafts)

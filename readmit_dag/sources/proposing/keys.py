"""Finds the column that names a row's patient or encounter, and proves it by joining on it."""

from collections.abc import Sequence
from dataclasses import dataclass

from readmit_dag.database import identifier, literal
from readmit_dag.settings.columns import Expression
from readmit_dag.sources.proposing.draft import Draft
from readmit_dag.sources.proposing.names import fit, fits, is_id, kind_named, words
from readmit_dag.sources.proposing.rows import Field, Overlap
from readmit_dag.sources.proposing.sheets import Sheet

_SURE = 0.95
# An id with one of these words is seldom the same number as an id without it.
_SERIES = {"mrn", "account"}


@dataclass(frozen=True)
class Link:
    field: Field
    sheet: Sheet
    header: str
    overlap: Overlap
    # 0 if the two have one name, 1 if both are named like the key, and 2 if only the values say so.
    distance: int
    has_owners: bool

    def __str__(self) -> str:
        return f'"{self.field.name}" is joined to "{self.header}" of {self.sheet.name}'


def _distance(name: str, header: str, column: str) -> int:
    if words(name) == words(header) and words(name) != {"id"}:
        return 0
    named = [fits(each, "", column) or words(each) == {"id"} for each in (name, header)]
    return (
        1 if fits(name, "", column) and named[1] and words(name) & _SERIES == words(header) & _SERIES else 2
    )


def best_link(
    draft: Draft, column: str, sheet: Sheet, headers: Sequence[str], owners: tuple[Field, str] | None = None
) -> Link | None:
    """`headers` are the columns of `sheet` to try, its key first."""
    other = "encounter_id" if column == "patient_id" else "patient_id"
    fields = [field for field in draft.free if is_id(field.name) and not fits(field.name, "", other)]
    links = []
    for field, header in ((field, header) for field in fields for header in headers):
        found = draft.rows.overlap(field, sheet, header, owners)
        distance = _distance(field.name, header, column)
        # Counters overlap by chance, so a name or the patient must say the same as the join.
        is_telling = owners or found.chance < 0.5 or (column == "patient_id" and fit(field.name, "", column))
        is_enough = found.share >= 0.05 if distance < 2 else is_telling and found.share >= 0.9
        if is_enough and found.agreeing >= 0.9 * found.found:
            links.append(Link(field, sheet, header, found, distance, bool(owners)))
    most = max((link.overlap.found for link in links), default=0)

    def order(link: Link) -> tuple[object, ...]:
        rank = fit(link.field.name, "", column) or (True, 999)
        is_short = link.overlap.found < 0.9 * most
        return (
            link.distance == 2,
            is_short,
            link.distance,
            headers.index(link.header),
            len(link.field.joins),
            rank,
        )

    return min(links, key=order, default=None)


def note_doubts(draft: Draft, column: str, links: Sequence[Link]) -> None:
    share = min(sum(link.overlap.share for link in links), 1)
    if share < _SURE:
        draft.doubts.append(f"{column}: {links[0]}, but only {share:.0%} of its ids are found.")
    elif links[0].distance == 2 and not links[0].has_owners:
        draft.doubts.append(f"{column}: {links[0]}. Their values match, but their names don't.")


def take_unproved(draft: Draft, column: str, parent: Sheet | None) -> None:
    """A wrong patient id is safe to propose, since a run rejects its rows and stops."""
    if (field := draft.choose(column, loosely=True)) and parent and field.counts:
        draft.doubts.append(
            f'{column}: the ids in "{field.name}" are in no column of {parent.name}. '
            "Export both with the same id, leading zeros too."
        )


def patient_ids(sheet: Sheet) -> list[str]:
    """The columns of a sheet of patients that could identify one, the likeliest first."""
    ids = [header for header in sheet.ids if sheet.distinct(header) and not fits(header, "", "encounter_id")]
    most = max(map(sheet.distinct, ids), default=0)
    found = [
        header
        for header in ids
        if sheet.distinct(header) >= (0.1 if fits(header, "", "patient_id") else 0.5) * most
    ]
    return sorted(found, key=lambda header: fit(header, "", "patient_id") or (True, 999))


def link_patient(draft: Draft, patients: Draft | None) -> bool:
    key = patients and patients.field("patient_id")
    if not (patients and key):
        return False
    sheet = patients.sheet
    others = [each for each in patient_ids(sheet) if fits(each, "", "patient_id") and sheet.views]
    link = best_link(draft, "patient_id", sheet, list(dict.fromkeys([key.header, *others])))
    if link is None:
        return False
    is_key = link.header == key.header
    draft.take(
        "patient_id", link.field if is_key else draft.rows.fetch(link.field, sheet, link.header, key.header)
    )
    note_doubts(draft, "patient_id", [link])
    return True


def _link_to(draft: Draft, encounters: Draft) -> Link | None:
    sheet, key, owner = encounters.sheet, encounters.key, encounters.field("patient_id")
    if key is None or owner is None:
        return None
    others = [
        header
        for header in sheet.ids
        if header != owner.name and not fits(header, "", "patient_id") and sheet.views and draft.sheet.views
        if sheet.distinct(header) >= 0.3 * sheet.distinct(key)
    ]
    own = draft.field("patient_id")
    owners = (own, owner.header) if own and not owner.join else None
    return best_link(draft, "encounter_id", sheet, list(dict.fromkeys([key, *others])), owners)


def _either(cells: list[tuple[str, Field]]) -> str | Expression:
    """The first of some fields that has a value, each after its prefix."""
    cells = list(dict.fromkeys(cells))
    if len(cells) == 1 and not cells[0][0]:
        return cells[0][1].name
    texts = [
        f"{literal(prefix)} || " * bool(prefix) + f"as_id({identifier(each.name)})" for prefix, each in cells
    ]
    return Expression(sql=f"coalesce({', '.join(texts)})" if len(texts) > 1 else texts[0])


def link_encounter(draft: Draft, encounters: Sequence[Draft]) -> list[tuple[Link, Draft]]:
    """Set encounter_id, and patient_id too if the rows have none of their own."""
    have_shared_ids = any(each.prefix for each in encounters)
    kind = kind_named(draft.sheet.name)
    meant = [each for each in encounters if have_shared_ids and kind and kind == kind_named(each.sheet.name)]
    links = [(link, each) for each in meant or encounters if (link := _link_to(draft, each))]
    links = [pair for pair in links if pair[0].distance < 2] or links
    # A visit's row may name the stay that it led to, whose rows are not the visit's.
    direct = [link.field for link, each in links if link.header == each.key]
    links = [(link, each) for link, each in links if link.header == each.key or link.field not in direct]
    if not links or (not links[0][0].has_owners and sum(link.overlap.share for link, _ in links) < 0.5):
        for field in draft.candidates("encounter_id")[:1] if encounters else []:
            draft.doubts.append(
                f'"{field.name}" is not read: no join to {encounters[0].sheet.name} shows it to be its id.'
            )
        return []

    def fetched(link: Link, header: str) -> Field:
        return draft.rows.fetch(link.field, link.sheet, link.header, header)

    ids, owners = [], []
    for link, each in links:
        assert each.key
        is_direct = link.header == each.key and not (have_shared_ids and len(links) > 1)
        ids.append((each.prefix, link.field if is_direct else fetched(link, each.key)))
        if "patient_id" not in draft.columns and (owner := each.field("patient_id")) and not owner.join:
            owners.append(("", fetched(link, owner.header)))
        if link.header != each.key and (several := each.sheet.ids_with_several(link.header, [each.key])):
            draft.doubts.append(
                f"{link}, where {several:,} ids have several encounters. Each gets these rows."
            )
        draft.use(link.field.name)
    draft.set("encounter_id", _either(ids))
    if owners and draft.sheet.views and all(link.sheet.views for link, _ in links):
        draft.set("patient_id", _either(owners))
    if have_shared_ids and len(links) > 1:
        draft.doubts.append(
            f"A row whose id is in several files of encounters goes to {links[0][0].sheet.name}."
        )
    note_doubts(draft, "encounter_id", [link for link, _ in links])
    return links

"""Proposes columns of diagnoses and procedures, if their codes are of that kind."""

import re
from collections.abc import Sequence

from readmit_dag.settings.columns import Constant
from readmit_dag.sources.meanings import UNKNOWN
from readmit_dag.sources.proposing.code_kinds import (
    NO_CODE,
    coded_share,
    has_diagnoses,
    has_procedures,
    is_empty,
    systems_of,
)
from readmit_dag.sources.proposing.draft import Draft, first_filled, is_native, is_time
from readmit_dag.sources.proposing.names import fit, pieces, words
from readmit_dag.sources.proposing.rows import Field
from readmit_dag.sources.text_files import squashed

_ABOUT_A_CODE = words("poa type version date flag count id rank line system status priority")
_NOT_FINAL = {"admitting", "admission", "reason", "working", "referral"}
# The diagnosis of the next stay would tell a model that there was one.
_NOT_ITS_OWN = {"readmission", "next", "previous", "death", "family", "mother"}


def _named(draft: Draft, is_their_sheet: bool) -> list[Field]:
    own_word = "diagnosis" if draft.table.name == "diagnoses" else "procedure"

    def is_named(field: Field) -> bool:
        said = words(field.name)
        if is_their_sheet and fit(field.name, draft.table.name, "code"):
            return not said & (_ABOUT_A_CODE - {"flag"})
        subject = "procedure" if said & {"procedure", "cpt"} else "diagnosis"
        has_subject = said & {"procedure", "cpt", "diagnosis", "icd"}
        is_subject = (has_subject and subject == own_word) or (
            is_their_sheet and bool(said & {"icd", "snomed"})
        )
        return bool(is_subject) and not said & _ABOUT_A_CODE and (is_their_sheet or field.is_own)

    return list(filter(is_named, draft.free))


def place_of(field: Field) -> int | None:
    """0 for the principal code's column, and else the number in a column's name."""
    # ICD10_DX2 is the second. ICD9 alone is no ninth, though in a series ICD1, ICD2, ... it would be.
    is_series = any(re.fullmatch(r"(?i)icd[ _-]?2", name) for name in field.rows.fields)
    name = field.name if is_series else re.sub(r"(?i)icd[ _-]?(9|10)|\bi10", "", field.name)
    numbers = re.findall(r"\d+", name)
    if "principal" in words(field.name) and not (numbers and int(numbers[-1]) > 1):
        return 0
    return int(numbers[-1]) + 1 if numbers else 1 if "secondary" in words(field.name) else None


def _series(field: Field) -> list[str]:
    return [piece for piece in pieces(field.name) if not piece.isdigit()]


def _checked(draft: Draft, named: Sequence[Field]) -> list[Field]:
    """The columns whose codes are of the table's kind, and the empty ones of their series."""
    is_diagnoses = draft.table.name == "diagnoses"
    filled = [field for field in named if not is_empty(field)]
    test = has_diagnoses if is_diagnoses else has_procedures
    passed = [field for field in filled if test(field) or is_native(field, "code")]
    if not is_diagnoses or any("name" not in words(field.name) for field in passed):
        passed = [field for field in passed if "name" not in words(field.name)] or passed[:1]
    failed = [field for field in filled if field not in passed and "name" not in words(field.name)]
    if failed:
        held = "no ICD or SNOMED diagnoses" if is_diagnoses else "diagnoses, and not procedures"
        draft.doubts.append(f"Not read, since they hold {held}: {', '.join(field.name for field in failed)}.")
    sound = [_series(field) for field in passed if _series(field) not in map(_series, failed)]
    return [field for field in named if field in passed or (field not in filled and _series(field) in sound)]


def choose_codes(draft: Draft, is_their_sheet: bool) -> list[Field]:
    named = _named(draft, is_their_sheet)
    others = _NOT_ITS_OWN | (_NOT_FINAL if len(named) > 1 or not is_their_sheet else set())
    if aside := [each for each in named if words(each.name) & others]:
        draft.doubts.append(f'"{aside[0].name}" is not read, since it is no final code of this encounter.')
    fields = _checked(draft, [field for field in named if field not in aside])
    if is_their_sheet and not fields and draft.table.name == "diagnoses":
        # Bare numbers could be anything, but letters and dots tell.
        fields = [
            each for each in draft.free if each not in aside and not each.is_numeric and has_diagnoses(each)
        ][:1]
    places = {field: place for field in fields if (place := place_of(field)) is not None}
    if len(fields) > 1 and places:
        # A column without a number, as in dx, dx2, dx3, is the first.
        fields.sort(key=lambda field: places.get(field, 1 if "secondary" in words(field.name) else 0.5))
        draft.set("code", tuple(field.name for field in fields))
    elif fields:
        # One diagnosis may be written in both ICD-10 and ICD-9.
        fields.sort(key=lambda field: (not is_native(field, "code"), "10" not in field.name, -field.filled))
        fields = fields[:1] if fields[0].filled > 0.98 or is_native(fields[0], "code") else fields
        is_listed = not is_their_sheet or fields[0].share(NO_CODE.fullmatch) > 0
        one = (fields[0].name,) if is_listed else fields[0].name
        draft.set("code", first_filled(fields) if len(fields) > 1 else one)
    if isinstance(draft.columns.get("code"), tuple):
        for text in (text for field in fields for text in field.counts if NO_CODE.fullmatch(text)):
            draft.add_value("code", UNKNOWN, text)
    return fields


def choose_dates(draft: Draft, fields: Sequence[Field]) -> None:
    """Numbered procedures may each have a numbered date."""
    dates = {
        place_of(field): field
        for field in draft.free
        if {"procedure", "when"} <= words(field.name) and not field.join and is_time(field)
    }
    if isinstance(draft.columns["code"], tuple) and all(place_of(field) in dates for field in fields):
        draft.set("performed_at", tuple(dates[place_of(field)].name for field in fields))


def choose_system(draft: Draft, fields: Sequence[Field]) -> None:
    if draft.choose("system", lambda field: draft.is_readable("system", field)):
        return
    cells = [found for field in fields for text in field.counts if (found := systems_of(text))]
    shared = set.intersection(*cells) if cells else set()
    # In a big sheet, the sample may have missed the few codes of another system.
    is_named = [each for each in shared if all(each in squashed(field.name) for field in fields)]
    # A run tells most codes' system by their form, but not that of ICD-9's V and E codes.
    is_needed = "icd9" in is_named or any(len(found) > 1 for found in cells)
    if is_needed and (is_named or (len(shared) == 1 and draft.sheet.is_small)):
        draft.set("system", Constant(value=next(iter(is_named or shared))))
    unread = max(
        1 - coded_share(field, systems_of) for field in fields if not is_empty(field) or field is fields[0]
    )
    if unread > 0.02 and cells:
        draft.doubts.append(
            f"Up to {unread:.0%} of a column's codes are no ICD or SNOMED diagnosis. Have they lost zeros?"
        )

"""Proposes the patients, from a sheet of their own or from the encounters' rows."""

import re
from collections.abc import Sequence
from datetime import date

from readmit_dag.database import identifier
from readmit_dag.settings.columns import Age, Expression
from readmit_dag.sources.cells import headers_for
from readmit_dag.sources.proposing.draft import Draft
from readmit_dag.sources.proposing.encounters import day_field, days_of
from readmit_dag.sources.proposing.names import fits, words
from readmit_dag.sources.proposing.rows import Field, Rows
from readmit_dag.sources.proposing.sheets import Sheet
from readmit_dag.sources.proposing.starters import stacked
from readmit_dag.sources.proposing.visits import has_column
from readmit_dag.sources.text_files import squashed

_BIRTH = ("birth_date", "birth_year", "age")


def patient_sheet(sheets: Sequence[Sheet], encounters: Sequence[Sheet]) -> Sheet | None:
    """None if only the encounters tell how old their patients are."""
    found = [
        sheet
        for sheet in sheets
        if sheet not in encounters and sheet.table in ("patients", None) and sheet.ids
    ]
    born = [sheet for sheet in found if has_column(sheet, "patients", "birth_date", "birth_year")]
    if not born and any(has_column(sheet, "patients", *_BIRTH) for sheet in encounters[:1]):
        return None
    aged = [sheet for sheet in found if encounters and has_column(sheet, "patients", "age")]
    named = [sheet for sheet in found if sheet.table and has_column(sheet, "patients", "sex", "patient_id")]
    return min(
        born or aged or named, key=lambda sheet: (not sheet.table, -sheet.size, len(sheet.name)), default=None
    )


def _has_versions(sheet: Sheet) -> bool:
    return any(words(header) & {"effective", "eff", "valid"} for header in sheet.headers)


def choose_lasting_id(draft: Draft, ids: Sequence[str]) -> None:
    """A warehouse gives each version of a patient's row a new key, under which a return would be missed."""
    sheet, key = draft.sheet, draft.field("patient_id")
    if key is None:
        return
    born = [header for header in sheet.headers if fits(header, "patients", "birth_date")]
    for header in (each for each in ids if fits(each, "", "patient_id")):
        count = sheet.ids_with_several(header, [key.header])
        if not count or sheet.ids_with_several(key.header, [header]):
            continue
        # Two hospitals may give one number to two people.
        is_one_person = _has_versions(sheet) or (born and not sheet.ids_with_several(header, born))
        several = f'{count:,} ids in "{header}" have several in "{key.name}"'
        if is_one_person and draft.rows.fields[header].filled == 1 and sheet.views:
            draft.set("patient_id", header)
            draft.doubts.append(f"{several}, which are taken for one patient's.")
        else:
            draft.doubts.append(f"{several}, which count as different patients.")
        return


def _is_age(field: Field) -> bool:
    return field.share(re.compile(r"[<>\[]? ?(\d\d?|1[01]\d)(\D|$)").match) >= 0.7


def _choose_birth(draft: Draft, visit: Field | None, visits: Sheet | None) -> None:
    year = re.compile(r"(19|20)\d\d(\.0)?").fullmatch
    years = [
        each
        for each in [*draft.candidates("birth_date"), *draft.candidates("birth_year")]
        if each.share(year) > 0.9
    ]
    draft.use(*(field.name for field in years))
    if not years and (draft.choose_time("birth_date") or draft.choose_time("birth_date", loosely=True)):
        return
    ages = [field for field in draft.candidates("age", loosely=True) if _is_age(field)]
    if ages and visit:
        draft.set("birth_date", Age(age=ages[0].name, on=visit.name))
        draft.doubts.append(f'"{ages[0].name}" is taken for the age in years on the day in "{visit.name}".')
    elif years:
        draft.set("birth_date", Expression(sql=f"as_id({identifier(years[0].name)}) || '-01-01'"))
        draft.doubts.append(f'"{years[0].name}" has only years, so each birth is put on 1 January.')
    elif ages and visits and (last_year := _last_year(visits)):
        draft.set("birth_date", Age(age=ages[0].name, on=date(last_year, 12, 31)))
        draft.doubts.append(f'"{ages[0].name}" is taken for the age when the last year ended. Check that.')


def _last_year(visits: Sheet) -> int | None:
    draft = Draft("encounters", Rows(visits))
    starts = draft.candidates("started_at", loosely=True)
    return days_of(draft.rows, starts[0], starts[0])["last_year"] if starts else None


def propose_patients(draft: Draft, visits: Sheet | None, encounters: Draft | None = None) -> None:
    """`patient_id` is settled already. `encounters` is given if it has the same rows."""
    start = encounters.columns.get("started_at") if encounters else None
    visit = day_field(draft.rows, start) if start else None
    _choose_birth(draft, visit, visits)
    # Insurance expires too, and so does a row in a table that keeps versions.
    for field in draft.candidates("death_at", loosely=True):
        is_of_the_patient = fits(field.name, "patients", "death_at") and not _has_versions(draft.sheet)
        if "expire" in squashed(field.name) and not is_of_the_patient:
            draft.use(field.name)
    if not draft.choose_time("death_at"):
        draft.choose_time("death_at", loosely=True)
    # In a visit's row, these are the visit's.
    draft.choose_rest("birth_date", "death_at", *(["updated_at", "deleted"] if encounters else []))
    if not {"death_at", "deceased"} & set(draft.columns):
        draft.doubts.append("No column looks like death_at, so a death after discharge counts as no return.")
    key, born = draft.field("patient_id"), draft.field("birth_date")
    if encounters or (key and "updated_at" not in draft.columns and not draft.sheet.is_key(key.header)):
        draft.settings["combine_rows"] = True
    elif key:
        draft.key = key.header
    if encounters and visit:
        draft.set("updated_at", visit.name)
    if encounters and any(field.name.lower() == "deleted" for field in draft.rows.own):
        draft.set("deleted", Expression(sql="false"))
    if key and born and not born.join and (count := draft.sheet.ids_with_several(key.header, [born.header])):
        draft.doubts.append(
            f'{count:,} ids in "{key.name}" have several birth dates, so they may be several people.'
        )


def from_all(drafts: Sequence[Draft]) -> Draft:
    """The patients of several sheets of encounters, as one section that has the first one's names."""
    first, renamed = drafts[0], []
    for draft in drafts:
        names: dict[str, str] = {}
        for column, stated in first.columns.items():
            if type(own := draft.columns.get(column)) is type(stated) and own:
                names |= dict(zip(headers_for(stated, column), headers_for(own, column), strict=False))
        renamed.append((draft.rows, names))
        if "birth_date" not in draft.columns or type(draft.columns["birth_date"]) is not type(
            first.columns.get("birth_date")
        ):
            first.doubts.append(f"{draft.sheet.name} does not give birth_date as {first.sheet.name} does.")
    if len(drafts) > 1 and all(draft.sheet.views for draft in drafts):
        first.select = stacked(renamed)
    return first

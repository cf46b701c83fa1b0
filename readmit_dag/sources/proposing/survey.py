"""Decides which sheet gives which table, and draws up a section for each."""

from collections.abc import Sequence

from readmit_dag.sources.proposing import events, keys, ranks
from readmit_dag.sources.proposing.draft import Draft
from readmit_dag.sources.proposing.encounters import propose_encounters
from readmit_dag.sources.proposing.names import fits, is_generic
from readmit_dag.sources.proposing.patients import (
    choose_lasting_id,
    from_all,
    patient_sheet,
    propose_patients,
)
from readmit_dag.sources.proposing.rows import Field, Rows, is_entity
from readmit_dag.sources.proposing.sheets import Sheet
from readmit_dag.sources.proposing.visits import belongs_with, emergency_part, encounter_sheets, is_aside
from readmit_dag.tables import TABLES

# Tables that a sheet is tried for even if its name does not speak of them.
_KNOWN_BY_CONTENT = ("diagnoses", "measurements")


class Survey:
    def __init__(self, sheets: Sequence[Sheet]) -> None:
        self.sheets = sheets
        self.drafts: dict[str, list[Draft]] = {name: [] for name in TABLES}
        # By table, what belongs to none of its sections.
        self.doubts: dict[str, list[str]] = {name: [] for name in TABLES}
        self._visits = visits = encounter_sheets(sheets)
        people = patient_sheet(sheets, visits)
        self._taken = [*visits[:1], *filter(None, [people])]
        if people:
            self._add_patients(people, visits[:1])
        for sheet in visits:
            self._add_encounters(sheet)
        if not people and self.drafts["encounters"]:
            self._add_patients_of_encounters()
        self._add_events([sheet for sheet in sheets if sheet not in [*visits, *self._taken]])
        if len(stays := self.drafts["encounters"]) == 1 and not stays[0].missing:
            stays += filter(None, [emergency_part(stays[0])])

    @property
    def _patients(self) -> Draft | None:
        return next(iter(self.drafts["patients"]), None)

    def _rows(self, sheet: Sheet, table: str) -> Rows:
        """Only a patient's row is widened by the patient's id, and only an encounter's by the encounter's."""

        def may_join(field: Field, other: Sheet) -> bool:
            if not is_entity(field):
                return True
            key = TABLES[table].key
            is_own = key and (fits(field.name, "", key) or is_generic(field.name))
            return bool(is_own and other.table in (None, table) and other not in self._visits)

        rows = Rows(sheet)
        rows.widen(
            [other for other in self.sheets if other not in self._taken and not is_aside(other)], may_join
        )
        return rows

    def _add_patients(self, sheet: Sheet, visits: Sequence[Sheet]) -> None:
        """Of a patient's several ids, the key is the one that the encounters use."""
        draft, ids = Draft("patients", self._rows(sheet, "patients")), keys.patient_ids(sheet)
        links = (keys.best_link(Draft("encounters", Rows(each)), "patient_id", sheet, ids) for each in visits)
        if link := next(filter(None, links), None):
            draft.set("patient_id", link.header)
        elif not draft.choose("patient_id") and (bare := list(filter(is_generic, ids))):
            draft.set("patient_id", bare[0])
        choose_lasting_id(draft, ids)
        propose_patients(draft, next(iter(visits), None))
        self.drafts["patients"].append(draft)

    def _add_encounters(self, sheet: Sheet) -> None:
        draft, taken = Draft("encounters", self._rows(sheet, "encounters")), self.drafts["encounters"]
        if not keys.link_patient(draft, self._patients):
            keys.take_unproved(draft, "patient_id", self._patients.sheet if self._patients else None)
        propose_encounters(draft)
        if not taken or belongs_with(draft, taken):
            taken.append(draft)
            self._taken.append(sheet)
        else:
            self.doubts["encounters"].append(
                f"{sheet.name} may belong here too, and is not read. "
                "If it has other encounters, give it a section [[source.encounters.also]]."
            )

    def _add_patients_of_encounters(self) -> None:
        drafts = []
        for encounters in self.drafts["encounters"]:
            if key := encounters.field("patient_id"):
                drafts.append(draft := Draft("patients", self._rows(encounters.sheet, "patients")))
                draft.set("patient_id", key.name)
                propose_patients(draft, None, encounters)
        if drafts and "birth_date" in drafts[0].columns:
            self.drafts["patients"].append(from_all(drafts))

    def _add_events(self, sheets: Sequence[Sheet]) -> None:
        encounters = [each for each in self.drafts["encounters"] if not each.missing]
        for each in encounters:
            for draft in events.in_the_row(each, self.doubts["encounters"]):
                self.drafts[draft.table.name].append(draft)
        unfinished = []
        for sheet in (sheet for sheet in sheets if sheet.ids or sheet.table == "census"):
            is_named = sheet.table and not TABLES[sheet.table].key
            tables = [sheet.table] if sheet.table and is_named else _KNOWN_BY_CONTENT
            if is_aside(sheet):
                self.doubts[tables[0]] += (
                    [f"{sheet.name} may belong here too, and is not read."] if is_named else []
                )
                continue
            rows = self._rows(sheet, tables[0])
            for table in tables:
                draft = events.from_sheet(table, rows, self._patients, self.drafts["encounters"])
                if not (draft.missing or draft.is_unplaced):
                    self.drafts[table].append(draft)
                elif is_named:
                    unfinished.append(draft)
        self.drafts["diagnoses"] = ranks.settle_principal(self.drafts["diagnoses"])
        # A sheet that gives no table may be a dictionary of one.
        read = {join.sheet for drafts in self.drafts.values() for each in drafts for join in each.rows.joins}
        for draft in (each for each in unfinished if each.sheet not in read):
            missing = [
                name for name in draft.missing if name in ("code", "measure", "value")
            ] or draft.missing
            lacks = f", since no column looks like {' or '.join(missing)}" if missing else ""
            self.doubts[draft.table.name] += [f"{draft.sheet.name} is not read{lacks}.", *draft.doubts]

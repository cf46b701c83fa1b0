"""Proposes the tables of events, from sheets of their own and from the encounters' rows."""

from collections.abc import Iterator, Sequence

from readmit_dag.settings.columns import Constant, Length
from readmit_dag.sources.cells import headers_for
from readmit_dag.sources.proposing import codes, keys, measures, ranks
from readmit_dag.sources.proposing.draft import YES, Draft, is_among, is_filled, is_time, withdrawn
from readmit_dag.sources.proposing.measure_names import measure_named
from readmit_dag.sources.proposing.names import words
from readmit_dag.sources.proposing.rows import Rows

_AT_THE_END = "They have no time of their own, so they count as known when the encounter ends."


def _choose_codes(draft: Draft, is_their_sheet: bool) -> bool:
    if not (fields := codes.choose_codes(draft, is_their_sheet)):
        return False
    if draft.table.name == "diagnoses":
        codes.choose_system(draft, fields)
        for field in draft.candidates("principal") if is_their_sheet else []:
            draft.leave_out_kind(field, "provisional")
        ranks.choose_rank(draft, fields, is_their_sheet)
    else:
        codes.choose_dates(draft, fields)
    return True


def in_the_row(encounters: Draft, unread: list[str]) -> Iterator[Draft]:
    """`unread` gets the doubts about columns that give no section."""

    def drafted(table: str) -> Draft:
        draft = Draft(table, encounters.rows)
        draft.used, draft.key = set(encounters.used), encounters.key
        draft.columns = {name: encounters.columns[name] for name in ("patient_id", "encounter_id")}
        return draft

    for table in ("diagnoses", "procedures"):
        if _choose_codes(draft := drafted(table), is_their_sheet=False):
            yield draft
        else:
            unread += draft.doubts
    fields = measures.wide_fields(drafted("measurements"))
    for is_early in (True, False):
        draft = drafted("measurements")
        if not measures.choose_wide(
            draft, [each for each in fields if measures.is_from_arrival(each) == is_early]
        ):
            unread += draft.doubts
            continue
        triaged = encounters.field("triaged_at")
        start = triaged.name if triaged and triaged.filled > 0.98 else encounters.columns["started_at"]
        draft.set("measured_at", time := start if is_early else encounters.columns["ended_at"])
        if not is_early:
            draft.doubts.append(f"{_AT_THE_END} If they are from triage, set measured_at to the start.")
            day = time.days if isinstance(time, Length) else headers_for(time, "ended_at")[0]
            draft.keep(is_filled(day))
        # The encounter's unit is a ward.
        if any(words(header) == {"unit"} for header in draft.sheet.headers):
            draft.set("unit", Constant(value=""))
        yield draft


def _borrow_time(draft: Draft, links: Sequence[tuple[keys.Link, Draft]]) -> None:
    """Measures without a time take their encounter's."""
    link, encounters = links[0]
    is_early = "triage" in draft.sheet.name.lower()
    time = encounters.field("started_at" if is_early else "ended_at")
    if time and len(links) == 1 and link.sheet.views and draft.sheet.views:
        field = draft.rows.fetch(link.field, link.sheet, link.header, time.header)
        draft.set("measured_at", field.name)
        draft.doubts.append(
            "They have no time of their own, so they take the encounter's start." if is_early else _AT_THE_END
        )
        draft.keep(is_filled(field.name))


def _leave_out_void(draft: Draft) -> None:
    """The results in error, the diagnoses that were ruled out and the procedures that were called off."""
    for field in (each for each in draft.free if each.is_own):
        said = words(field.name)
        if test := withdrawn(field):
            draft.leave_out(field, test)
        elif said - {"flag"} in ({"deleted"}, {"cancelled"}):
            draft.leave_out(field, is_among(field, YES))
        elif said & {"status", "certainty"} and not said & {"bill", "billing", "charge", "payment"}:
            draft.leave_out_kind(field, "void")


def from_sheet(table: str, rows: Rows, patients: Draft | None, encounters: Sequence[Draft]) -> Draft:
    """Check the draft's `missing`: the sheet may prove to hold something else."""
    draft, is_their_sheet = Draft(table, rows), rows.sheet.table == table
    if table in ("diagnoses", "procedures"):
        has_content = _choose_codes(draft, is_their_sheet)
    elif table == "measurements":
        is_long = draft.candidates("value") and (draft.candidates("measure") or measures.name_fields(draft))
        has_content = (
            measures.choose_long(draft)
            if is_long
            else measures.choose_wide(draft, measures.wide_fields(draft))
        )
        name = draft.field("measure")
        has_content = has_content and bool(is_their_sheet or not name or name.share(measure_named))
    else:
        has_content = True
    if not has_content:
        return draft
    if table in ("diagnoses", "procedures", "measurements"):
        _leave_out_void(draft)
    links: list[tuple[keys.Link, Draft]] = []
    if "patient_id" in draft.table.names:
        keys.link_patient(draft, patients)
        links = keys.link_encounter(draft, encounters) if "encounter_id" in draft.table.names else []
        if "patient_id" not in draft.columns:
            keys.take_unproved(draft, "patient_id", patients.sheet if patients else None)
    settled = ["code", "rank", "system"] if table == "diagnoses" else ["code", "measure", "value"]
    draft.choose_rest(*(settled if table in ("diagnoses", "procedures", "measurements") else []))
    time = draft.table.own_time or ""
    if time in draft.missing and not draft.choose_time(time, loosely=True):
        times = [
            each for each in draft.free if not each.join and "when" in words(each.name) and is_time(each)
        ]
        if "resulted_at" in draft.columns:
            draft.set(time, draft.columns.pop("resulted_at"))
        elif len(times) == 1 and not words(times[0].name) & {"birth", "admission", "order"}:
            draft.set(time, times[0].name)
            draft.doubts.append(f'"{times[0].name}" is the only time, and is taken for {time}.')
        elif links and table == "measurements":
            _borrow_time(draft, links)
    if not links and time not in draft.columns and not draft.column(time).is_required:
        draft.is_unplaced = True
        draft.doubts.append(
            f"The rows have neither an encounter nor a time. Set columns.encounter_id or columns.{time}."
        )
    elif not links and table == "diagnoses":
        draft.doubts.append("No column names the encounter, so these diagnoses put no stay in a cohort.")
    return draft

"""A source's settings and starter SQL as `init` proposes them, and what is left for a person to settle."""

import json
from contextlib import suppress
from dataclasses import dataclass, field, replace

from readmit_dag.database import connect
from readmit_dag.errors import ReadmitError
from readmit_dag.settings.formats import Format
from readmit_dag.settings.project import Project
from readmit_dag.settings.source import SECTIONS, TableMapping
from readmit_dag.sources.extract import Extract
from readmit_dag.sources.listing import has_name, named, resembling, stem
from readmit_dag.sources.proposing.draft import Draft
from readmit_dag.sources.proposing.names import table_named
from readmit_dag.sources.proposing.sheets import Look, sheets_of
from readmit_dag.sources.proposing.starters import fields_read, joins_read, row_keys, select_of
from readmit_dag.sources.proposing.survey import Survey
from readmit_dag.sources.proposing.trial import Trial
from readmit_dag.sources.reading import Reader, plain_name
from readmit_dag.storage.files import write_text_atomically
from readmit_dag.tables import TABLES

SQL_FOLDER = "mapping"
# A format's file, and columns of it that no other format has.
_SIGNS: dict[Format, tuple[str, ...]] = {
    "omop": ("visit_occurrence", "visit_concept_id"),
    "mimic-iv": ("patients", "anchor_age"),
    "synthea": ("encounters", "encounterclass", "reasoncode"),
}
_MOST_LISTED = 40
_ABSENT = {
    "patients": ["No file has each patient's birth date or age. Set file and columns."],
    "encounters": ["No file has the patient, the start and the end of each visit. Set file and columns."],
}
_UNDATED = (
    "Rows without dates or a patient's id can still be studied as a prepared table: see docs/studies.md."
)


@dataclass
class Section:
    mapping: TableMapping
    doubts: list[str] = field(default_factory=list)
    is_complete: bool = True


@dataclass
class Proposal:
    # Each table has a first section, which may be empty.
    sections: dict[str, list[Section]]
    # By name, the files for the folder of SQL.
    starters: dict[str, str] = field(default_factory=dict)
    unread: list[str] = field(default_factory=list)


def quoted(value: object) -> str:
    """JSON's strings and lists are TOML's too."""
    return json.dumps(value, ensure_ascii=False)


def recognise(project: Project, look: Look) -> Format:
    extract = look.extract(project)
    if "encounter" in extract.resource_types.values():
        return "fhir"
    for found, (name, *columns) in _SIGNS.items():
        with suppress(ReadmitError), connect(project) as database:
            for path in named(extract.files, name, "")[:1]:
                headers = Reader(database, columns, renames=False).show("file", [extract.root / path])
                if set(columns) <= set(map(plain_name, headers)):
                    return found
    return "native"


def propose(project: Project, look: Look) -> Proposal:
    """The project's folder is a scratch one."""
    source = project.source
    if source.format != "native":
        proposal = Proposal({name: [Section(kind())] for name, kind in SECTIONS.items()})
    else:
        proposal = _surveyed(project, look)
        for name, text in proposal.starters.items():
            (project.folder / SQL_FOLDER).mkdir(exist_ok=True)
            write_text_atomically(project.folder / SQL_FOLDER / name, text)
        tables = {
            name: first.mapping.model_copy(update={"also": tuple(each.mapping for each in others)})
            for name, (first, *others) in proposal.sections.items()
        }
        source = source.model_copy(update=tables | {"sql": SQL_FOLDER if proposal.starters else None})
    trial = Trial(
        look.extract(replace(project, settings=project.settings.model_copy(update={"source": source})))
    )
    for name, sections in proposal.sections.items():
        for number, section in enumerate(sections):
            section.doubts += trial.doubts(TABLES[name], number) if section.is_complete else []
    return proposal


def _surveyed(project: Project, look: Look) -> Proposal:
    extract, proposal = look.extract(project), Proposal({})
    with connect(project) as database:
        survey = Survey(list(sheets_of(database, look, extract)))
        drafts = [draft for each in survey.drafts.values() for draft in each]
        for name, kind in SECTIONS.items():
            sections = [_section(draft, drafts, extract, proposal.starters) for draft in survey.drafts[name]]
            sections = sections or [Section(kind(), [*_ABSENT.get(name, [])], is_complete=False)]
            doubts = sections[0].doubts
            if name == "encounters" and not any(
                {"patient_id", "started_at"} <= set(each.columns) for each in survey.drafts[name]
            ):
                doubts.append(_UNDATED)
            doubts += survey.doubts[name]
            doubts += [text for path, text in look.problems.items() if table_named(stem(path)) == name]
            proposal.sections[name] = sections
    sheets = [draft.sheet for draft in drafts] + [
        join.sheet for draft in drafts for join in joins_read(draft)
    ]
    read = {path for sheet in sheets for path in sheet.paths}
    files = dict.fromkeys([*extract.files, *look.problems])
    proposal.unread = [look.title(path) for path in files if path not in read]
    keys = {
        view: key
        for sheet, key in row_keys(drafts).items()
        for view in sheet.views
        if len(sheet.paths) > 1 or not project.source.url_env
    }
    if keys:
        proposal.starters["keys.toml"] = "".join(f"{quoted(view)} = {quoted(keys[view])}\n" for view in keys)
    return proposal


def _section(draft: Draft, drafts: list[Draft], extract: Extract, starters: dict[str, str]) -> Section:
    name, sheet, mapping = draft.table.name, draft.sheet, draft.mapping
    siblings = [each for each in drafts if each.table.name == name]
    sharing = [each for each in drafts if each.sheet is sheet]
    # A file that another section names is no longer found by its own name.
    is_shared = len(siblings) > 1 or len(sharing) > 1
    if select := select_of(draft):
        file = f"{name}.sql" if len(siblings) == 1 else f"{name}.{draft.rows.alias}.sql"
        while file in starters:
            file = file.replace(".sql", ".also.sql")
        starters[file] = select + "\n"
        mapping = mapping.model_copy(update={"select": file})
    elif is_shared or not (
        all(has_name(path, name) and len(path.parts) == 1 for path in sheet.paths)
        and set(resembling(extract.files, name)) <= set(sheet.paths)
    ):
        mapping = mapping.model_copy(update={"file": sheet.pattern})
    doubts = draft.doubts + [
        f"No column of {sheet.name} looks like {column}. Set columns.{column}." for column in draft.missing
    ]
    read = {
        each.name
        for other in sharing
        for field in fields_read(other)
        for each in [field, *(j.left for j in field.joins)]
    }
    unread = [header for header in sheet.headers if header not in read]
    is_last = draft is next((each for each in sharing if each.table.name == "encounters"), sharing[0])
    if unread and is_last and name != "census" and (mapping.columns or draft.missing):
        more = f" and {len(unread) - _MOST_LISTED:,} more" if len(unread) > _MOST_LISTED else ""
        doubts.append(f"Columns that are not read: {', '.join(unread[:_MOST_LISTED])}{more}.")
    return Section(mapping, list(dict.fromkeys(doubts)), not draft.missing)

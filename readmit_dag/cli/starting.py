"""`readmit init`: a commented readmit.toml, any starter SQL, and what a person must still settle."""

import os
import tempfile
import textwrap
from collections.abc import Iterator, Sequence
from datetime import date
from pathlib import Path

from readmit_dag.cli.console import say
from readmit_dag.errors import SettingsError
from readmit_dag.settings.formats import Format
from readmit_dag.settings.project import SETTINGS_FILE, Project, ProjectSettings
from readmit_dag.settings.source import Source
from readmit_dag.settings.toml_files import validate
from readmit_dag.sources.extract import SIMULATED_MARK
from readmit_dag.sources.proposing.proposal import SQL_FOLDER, Proposal, Section, propose, quoted, recognise
from readmit_dag.sources.proposing.sheets import Look

_OPENING = """\
# Written by `readmit init`. Paths are relative to this file. Look over each proposal and each TO DO.

# TO DO: the hospital's time zone, such as "America/New_York". It decides where days begin and end.
timezone = "UTC"
# as_of = 2024-12-31                # the day the extract ends; else that is worked out from the encounters
# studies = ["heart_failure_30d"]   # else the built-in studies, except cms_*, and those in studies/

[source]
{source}
# date_order = "mdy"                # or "dmy"; only where the files don't settle it
# decimal = ","
# encoding = "cp1252"
"""
# The settings that have a line for each of their keys, and how many levels deep.
_DOTTED = {"columns": 1, "values": 2, "measures": 1, "units": 1}


def _toml(value: object) -> str:
    if isinstance(value, date):
        return str(value)
    if isinstance(value, dict):
        return f"{{ {', '.join(f'{key} = {_toml(each)}' for key, each in value.items())} }}"
    if not (isinstance(value, str) and '"' in value and value.isprintable()) or "'''" in value:
        return quoted(value)
    return f"'''{value}'''" if "'" in value else f"'{value}'"


def _lines(key: str, value: object, depth: int) -> Iterator[str]:
    if depth and isinstance(value, dict):
        for name, each in value.items():
            yield from _lines(f"{key}.{name}", each, depth - 1)
    else:
        yield f"{key} = {_toml(value)}"


def _settings(section: Section) -> list[str]:
    stated = section.mapping.model_dump(exclude_defaults=True)
    return [line for key, value in stated.items() for line in _lines(key, value, _DOTTED.get(key, 0))]


def _text(table: str, sections: list[Section]) -> Iterator[str]:
    for section in sections:
        notes = [f"# {line}" for note in section.doubts for line in textwrap.wrap(f"TO DO: {note}", 108)]
        title = f"[source.{table}]" if section is sections[0] else f"[[source.{table}.also]]"
        if lines := [*_settings(section), *notes]:
            yield "\n".join([f"\n{title}", *lines, ""])


def _look_at(
    source: Source, folder: Path, format: Format | None, tables: Sequence[str]
) -> tuple[Format, Proposal]:
    # Copies of the source hold patient data, so they are made in a private folder inside the project.
    with tempfile.TemporaryDirectory(prefix=".", dir=folder) as scratch:

        def project(format: Format, folder: Path = Path(scratch)) -> Project:
            settings = ProjectSettings(source=source.model_copy(update={"format": format}))
            return Project(folder, settings, {})

        look = Look()
        if source.url_env:
            from readmit_dag.sources.proposing.glimpse import Glimpse

            look = Glimpse(project("native", folder), project("native"), tables)
        format = format or recognise(project("native"), look)
        return format, Proposal({}) if format == "sql" else propose(project(format), look)


def _place(
    folder: Path, source: Path | None, database: dict[str, str], tables: Sequence[str]
) -> dict[str, str]:
    """The settings that say where the extract is."""
    if (source is None) != ("url_env" in database) or (source and (database or tables)):
        raise SettingsError("Give either --source PATH, or --url-env NAME with any --schema and --table.")
    if source is None:
        return database
    source = source.expanduser().resolve()
    if not source.is_dir():
        raise SettingsError(f"--source: {source} is not a folder. Name the folder that holds the exports.")
    return {"path": os.path.relpath(source, folder) if source.is_relative_to(folder.parent) else str(source)}


def _refuse_to_overwrite(*paths: Path) -> None:
    for path in filter(Path.exists, paths):
        raise SettingsError(f"{path} exists, and is never overwritten. Edit it, or choose another folder.")


def init_project(
    folder: Path, source: Path | None, format: Format | None, database: dict[str, str], tables: Sequence[str]
) -> None:
    """`database` has `url_env` and any `schema`, and `tables` are patterns of the tables to look at."""
    _refuse_to_overwrite(path := folder / SETTINGS_FILE)
    place = _place(folder.resolve(), source, database, tables)
    found = validate(Source, {"path": str(source.expanduser().resolve())} if source else place, "init")
    folder.mkdir(parents=True, exist_ok=True)
    format, proposal = _look_at(found, folder.resolve(), format, tables)
    stated = {"format": format, **place}
    if format == "sql" or proposal.starters:
        stated["sql"] = SQL_FOLDER
    opening = _OPENING.format(source="\n".join(f"{key} = {quoted(value)}" for key, value in stated.items()))
    files = {folder / SQL_FOLDER / name: text for name, text in proposal.starters.items()}
    files[path] = opening + "".join(text for each in proposal.sections.items() for text in _text(*each))
    _refuse_to_overwrite(*files)
    for file, text in files.items():
        file.parent.mkdir(exist_ok=True)
        with file.open("x", encoding="utf-8") as opened:
            opened.write(text)
    say(f"Wrote {path}, with format = {quoted(format)}.")
    _tell(proposal, format)
    say(f"\nNext: readmit check {folder}")


def _tell(proposal: Proposal, format: Format) -> None:
    sections = [(table, section) for table, each in proposal.sections.items() for section in each]
    if proposal.starters:
        say(f"Wrote the joins that it needs to {SQL_FOLDER}/: {', '.join(proposal.starters)}.")
    if proposed := [f"  {table}: {line}" for table, section in sections for line in _settings(section)]:
        say("\n".join(["\nProposed; look each over:", *proposed]))
    unread = [name for name in proposal.unread if name != SIMULATED_MARK]
    unsettled = [
        "timezone: it is UTC until you set the hospital's.",
        *[f"{SQL_FOLDER}/: write patients.sql and encounters.sql there, one SELECT each."]
        * (format == "sql"),
        *(f"{table}: {note}" for table, section in sections for note in section.doubts),
        *[f"Files that match no table: {', '.join(unread[:20])}."] * bool(unread),
    ]
    say("\n".join(["\nNot settled:", *(f"  {note}" for note in unsettled)]))

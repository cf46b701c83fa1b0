"""`readmit init`: a commented readmit.toml, and the list of what a person must still settle."""

import json
import os
import tempfile
import textwrap
from pathlib import Path

from readmit_dag.cli.console import say
from readmit_dag.errors import SettingsError
from readmit_dag.settings.columns import Expression
from readmit_dag.settings.project import SETTINGS_FILE, Project, ProjectSettings
from readmit_dag.settings.source import Format, Source
from readmit_dag.sources.proposing import Proposal, Proposer

_OPENING = """\
# Written by `readmit init`. Paths are relative to this file. Look over each proposal and each TO DO.

# TO DO: the hospital's time zone, such as "America/New_York". It decides where days begin and end.
timezone = "UTC"
# as_of = 2024-12-31                # the day the extract ends; else that is worked out from the encounters
# studies = ["heart_failure_30d"]   # else the built-in studies, except cms_*, and those in studies/

[source]
format = {format}
path = {path}
{sql}# date_order = "mdy"                # or "dmy"; only where the files don't settle it
# decimal = ","
# encoding = "cp1252"
"""


def _quoted(value: object) -> str:
    """JSON's strings and lists are TOML's too."""
    if isinstance(value, Expression):
        is_plain = "'" not in value.sql and value.sql.isprintable()
        return f"{{ sql = '{value.sql}' }}" if is_plain else f"{{ sql = {_quoted(value.sql)} }}"
    return json.dumps(value, ensure_ascii=False)


def _settings(proposal: Proposal) -> list[str]:
    return [
        *([f"file = {_quoted(proposal.file)}"] if proposal.file else []),
        *(f"columns.{name} = {_quoted(header)}" for name, header in proposal.columns.items()),
        *(
            f"values.{column}.{meaning} = {_quoted(codes)}"
            for column, meanings in proposal.values.items()
            for meaning, codes in meanings.items()
        ),
    ]


def _section(table: str, proposal: Proposal) -> str:
    notes = [f"# {line}" for note in proposal.unsettled for line in textwrap.wrap(f"TO DO: {note}", 108)]
    lines = [*_settings(proposal), *notes]
    return "\n".join([f"\n[source.{table}]", *lines, ""]) if lines else ""


def _look_at(
    source: Path, folder: Path, format: Format | None
) -> tuple[Format, dict[str, Proposal], list[Path]]:
    # Unpacked and tidied copies hold patient data, so they are made in a private folder inside the project.
    with tempfile.TemporaryDirectory(prefix=".", dir=folder) as scratch:

        def proposer(format: Format) -> Proposer:
            settings = ProjectSettings(source=Source(format=format, path=str(source)))
            return Proposer(Project(Path(scratch), settings, {}))

        format = format or proposer("native").recognise()
        return (format, {}, []) if format == "sql" else (format, *proposer(format).propose())


def init_project(folder: Path, source: Path, format: Format | None) -> None:
    path, source = folder / SETTINGS_FILE, source.expanduser().resolve()
    if path.exists():
        raise SettingsError(f"{path} exists, and is never overwritten. Edit it, or choose another folder.")
    if not source.is_dir():
        raise SettingsError(f"--source: {source} is not a folder. Name the folder that holds the exports.")
    folder.mkdir(parents=True, exist_ok=True)
    format, proposals, unread = _look_at(source, folder.resolve(), format)
    is_near = source.is_relative_to(folder.resolve().parent)
    opening = _OPENING.format(
        format=_quoted(format),
        path=_quoted(os.path.relpath(source, folder.resolve()) if is_near else str(source)),
        sql='sql = "mapping"\n' if format == "sql" else "",
    )
    with path.open("x", encoding="utf-8") as file:
        file.write(opening + "".join(_section(*proposed) for proposed in proposals.items()))

    say(f"Wrote {path}, with format = {_quoted(format)}.")
    if proposed := [f"  {table}: {line}" for table, each in proposals.items() for line in _settings(each)]:
        say("\n".join(["\nProposed from common names; look each over:", *proposed]))
    unsettled = [
        "timezone: it is UTC until you set the hospital's.",
        *(
            ["mapping/: write patients.sql and encounters.sql there, one SELECT each."]
            if format == "sql"
            else []
        ),
        *(f"{table}: {note}" for table, each in proposals.items() for note in each.unsettled),
        *([f"Files that match no table: {', '.join(map(str, unread[:20]))}."] if unread else []),
    ]
    say("\n".join(["\nNot settled:", *(f"  {note}" for note in unsettled)]))
    say(f"\nNext: readmit check {folder}")

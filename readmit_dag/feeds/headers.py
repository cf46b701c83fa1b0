"""A column that a night's new file lacks. A rare value, such as a death, would not be missed for weeks."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from readmit_dag.database import connect
from readmit_dag.feeds.findings import Finding
from readmit_dag.feeds.profile import Profile
from readmit_dag.settings.project import Project
from readmit_dag.sources.extract import SourceFileGroup
from readmit_dag.sources.mapping import MappedPart
from readmit_dag.sources.reading import is_json
from readmit_dag.tables import Table

_FILES_KEPT = 7


def _pattern(file: str) -> str:
    return re.sub(r"\d+", "", file)


def newest_headers(project: Project, table: Table, parts: Sequence[SourceFileGroup]) -> dict[str, list[str]]:
    """By dated file, oldest first, the table's columns that it has. JSON may leave out what is empty."""
    if not table.key or len(parts) < 2 or project.source.format != "native":
        return {}
    dated = defaultdict(list)
    for part in parts:
        if re.search(r"\d{4}", part.name) and not is_json(part.paths[0]):
            dated[_pattern(part.name)].append(part)
    headers = {}
    for part in (part for alike in dated.values() for part in alike[-_FILES_KEPT:]):
        with connect(project) as database:
            mapped = MappedPart(database, table, part, project.source.mapping(table.name, part.section))
            headers[part.name] = list(mapped.headers)
    return headers


def dropped_columns(tonight: Profile, last: Profile) -> Iterator[Finding]:
    """Each new file is held to the last one with a name like its own. An empty file has no header."""
    for name in (name for name in tonight.tables if name in last.tables):
        then, now = last.tables[name], tonight.tables[name]
        filled = [column for column in now.filled if then.filled.get(column)]
        before = {_pattern(file): columns for file, columns in then.headers.items()}
        for file, columns in now.headers.items():
            had = then.headers.get(file, before.get(_pattern(file), filled))
            for column in (
                column for column in filled if columns and column in had and column not in columns
            ):
                text = f"{file} has no column for {column}, which earlier files of {name} filled."
                yield Finding(check="blank", subject=f"{name}.{column}", text=text)

"""Which tables of a source database a run reads, and which of their columns."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass, field

from readmit_dag.errors import ReadmitError, SettingsError
from readmit_dag.settings.databases import PartialPull
from readmit_dag.settings.project import Project
from readmit_dag.settings.source import TableMapping
from readmit_dag.settings.toml_files import suggest
from readmit_dag.sources.cells import headers_read, is_sql
from readmit_dag.sources.extract import SourceFileGroup
from readmit_dag.sources.pulled import DatabaseExtract
from readmit_dag.sources.queries import reads_unnamed_columns
from readmit_dag.sources.text_files import squashed
from readmit_dag.tables import Table


@dataclass
class Need:
    # Squashed names, of which the table may have only some.
    columns: set[str] = field(default_factory=set)
    has_all_columns: bool = False
    # The staged tables that read it.
    readers: set[str] = field(default_factory=set)
    partial: PartialPull | None = None

    def keeps(self, column: str) -> bool:
        return self.has_all_columns or squashed(column) in self.columns


def _reads_every_column(table: Table, part: SourceFileGroup, mapping: TableMapping) -> bool:
    """A built-in format names each column that it uses. A star in other SQL may make any column count."""
    written = (
        [part.query, *part.shared.values()] if part.name.endswith(".sql") and not part.is_built_in else []
    )
    written += [f"SELECT {each.sql}" for each in mapping.columns.values() if is_sql(each)]
    written += [f"SELECT {mapping.where}"] if mapping.where else []
    return table.name == "census" or any(reads_unnamed_columns(each, part.name) for each in written)


def needs_of(
    project: Project, names: list[str], tables: Collection[Table], in_use: Collection[str]
) -> dict[str, Need]:
    """The columns are those of all staged `tables`, so that `check` and `run` pull a table alike."""
    extract, needs, problems = DatabaseExtract(project, names), defaultdict[str, Need](Need), []
    owners = {extract.root / path: name for name, (path,) in extract.tables.items()}
    for table in tables:
        try:
            parts = extract.parts(table)
        except ReadmitError as error:
            problems += [str(error)] if table.name in in_use else []
            continue
        for part in parts:
            mapping = project.source.mapping(table.name, part.section)
            for view, paths in part.views.items():
                read = [*part.names, *extract.keys.get(view, ()), *headers_read(mapping, table)]
                for need in (needs[owners[path]] for path in paths):
                    need.columns.update(map(squashed, read))
                    need.has_all_columns |= _reads_every_column(table, part, mapping)
                    need.readers.add(table.name)
    if problems:
        raise ReadmitError("\n".join(dict.fromkeys(problems)))
    _add_partial_pulls(project, needs)
    return dict(needs)


def _add_partial_pulls(project: Project, needs: dict[str, Need]) -> None:
    by_name = {name.lower(): need for name, need in needs.items()}
    for name, partial in project.source.partial.items():
        where = f"readmit.toml: source.partial.{name}"
        if (need := by_name.get(name.lower())) is None:
            raise SettingsError(f"{where}: no table or query of that name is read. {suggest(name, needs)}")
        if whole := sorted(need.readers & {"patients", "encounters"}):
            raise SettingsError(f"{where}: it goes into {whole[0]}, which is always pulled whole. Remove it.")
        need.partial = partial
        need.columns.add(squashed(partial.date_column))

"""Finds the parts that each staged table is read from, in any source format."""

from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from readmit_dag.errors import ReadmitError
from readmit_dag.etl.database import tables_read_by
from readmit_dag.etl.listing import has_name, list_files, matching, named, resembling
from readmit_dag.etl.reading import plain_name
from readmit_dag.etl.tables import TABLES, Table
from readmit_dag.resources import resource
from readmit_dag.settings.project import Project
from readmit_dag.settings.toml_files import read_toml, suggest

SIMULATED_MARK = "SIMULATED.txt"


@dataclass(frozen=True)
class Part:
    """What is read and cached as a unit: one native file, or one SELECT with the files that it reads."""

    name: str
    query: str
    views: dict[str, list[Path]] = field(default_factory=dict)
    # The columns of optional views that have no file.
    empty_views: dict[str, list[str]] = field(default_factory=dict)

    @property
    def paths(self) -> list[Path]:
        return [path for paths in self.views.values() for path in paths]


class Extract:
    """The source folder, as it is listed once in a run."""

    def __init__(self, project: Project) -> None:
        self.project, self.source = project, project.source
        self.root = project.path(self.source.path).resolve()

    @property
    def is_simulated(self) -> bool:
        return (self.root / SIMULATED_MARK).exists()

    @cached_property
    def _files(self) -> list[Path]:
        if not self.root.is_dir():
            raise ReadmitError(f"There is no folder {self.root}. Set path under [source] in readmit.toml.")
        return list_files(self.root, self.project.output)

    def parts(self, table: Table) -> list[Part]:
        parts = self._native_parts(table) if self.source.format == "native" else self._sql_parts(table)
        return parts or [Part("no file", "SELECT NULL AS nothing WHERE false")]

    def _native_parts(self, table: Table) -> list[Part]:
        pattern = self.source.mapping(table.name).file
        paths = matching(self._files, pattern) if pattern else self._named_after(table)
        if not paths and (table.is_required or pattern):
            raise ReadmitError(
                f"{self.root} has no file {pattern or table.name + '.csv'}. "
                f"Add it, or name it with file under [source.{table.name}] in readmit.toml."
            )
        return [Part(str(path), "FROM file", {"file": [self.root / path]}) for path in paths]

    def _named_after(self, table: Table) -> list[Path]:
        patterns = filter(None, (self.source.mapping(name).file for name in TABLES))
        taken = {path for pattern in patterns for path in matching(self._files, pattern)}
        others = [name for name in TABLES if name != table.name]
        files = [
            path for path in self._files if path not in taken and not any(has_name(path, n) for n in others)
        ]
        way_out = f"Move what is not meant, or name what is with file under [source.{table.name}]."
        paths = named(files, table.name, way_out)
        if doubtful := [path for path in resembling(files, table.name) if path not in paths]:
            raise ReadmitError(f"{doubtful[0]} may or may not be part of {table.name}. {way_out}")
        return paths

    @cached_property
    def sql_folder(self) -> Path:
        if not self.source.sql:
            return resource(f"sql/sources/{self.source.format}")
        folder = self.project.path(self.source.sql)
        for path in folder.glob("[!.]*.sql"):
            if (name := path.name.partition(".")[0]) not in TABLES:
                raise ReadmitError(f"{path} is named after no staged table. {suggest(name, TABLES)}")
        return folder

    def _sql_parts(self, table: Table) -> list[Part]:
        selects = sorted(self.sql_folder.glob(f"{table.name}.*sql"))
        if not selects and table.is_required:
            raise ReadmitError(f"{self.sql_folder} has no {table.name}.sql. Write its SELECT there.")
        optional_file = self.sql_folder / "optional.toml"
        optional = read_toml(optional_file) if optional_file.exists() else {}
        return [self._sql_part(select, optional) for select in selects]

    def _sql_part(self, select: Path, optional: dict[str, list[str]]) -> Part:
        query = select.read_text(encoding="utf-8-sig").strip().removesuffix(";")
        views, empty_views = {}, {}
        for view in tables_read_by(query, select.name):
            if paths := named(self._files, plain_name(view), "Move the one that is not meant."):
                views[view] = [self.root / path for path in paths]
            elif view in optional:
                empty_views[view] = optional[view]
            else:
                raise ReadmitError(f"{self.root} has no file {view}.csv, which {select.name} reads. Add it.")
        return Part(select.name, query, views, empty_views)

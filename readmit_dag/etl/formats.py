"""Finds the parts that each staged table is read from, in any source format."""

import re
from dataclasses import dataclass, field
from fnmatch import fnmatch
from functools import cached_property
from pathlib import Path

from readmit_dag.errors import ReadmitError
from readmit_dag.etl.database import tables_read_by
from readmit_dag.etl.reading import SUFFIXES, plain_name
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


def _stem(path: Path) -> str:
    return plain_name(re.sub(r"\.\w+(\.gz)?$", "", path.name, flags=re.IGNORECASE))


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
        """Relative to the root, and in order of name."""
        if not self.root.is_dir():
            raise ReadmitError(f"There is no folder {self.root}. Set path under [source] in readmit.toml.")
        found = (path for path in self.root.rglob("*") if not path.is_relative_to(self.project.output))
        relative = (path.relative_to(self.root) for path in found if path.is_file())
        visible = (path for path in relative if not any(part[0] in ".~" for part in path.parts))
        return sorted(visible, key=lambda path: (path.name, path))

    def _named(self, name: str, ending: str) -> list[Path]:
        """Files called `name` with an optional ending, or in a folder called `name`."""
        stem = re.compile(f"{re.escape(name)}({ending})?")
        named = [
            path
            for path in self._files
            if stem.fullmatch(_stem(path)) or name in map(plain_name, path.parent.parts)
        ]
        readable = [path for path in named if path.name.lower().endswith(SUFFIXES)]
        if named and not readable:
            raise ReadmitError(f"{named[0]} can't be read. Save it as one of {', '.join(SUFFIXES)}.")
        return readable

    def parts(self, table: Table) -> list[Part]:
        parts = self._native_parts(table) if self.source.format == "native" else self._sql_parts(table)
        return parts or [Part("no file", "SELECT NULL AS nothing WHERE false")]

    def _native_parts(self, table: Table) -> list[Part]:
        if pattern := self.source.mapping(table.name).file:
            paths = [path for path in self._files if fnmatch(f"/{path}".lower(), f"*/{pattern}".lower())]
        else:
            paths = self._named(table.name, r"[_\d].*")
        if not paths and (table.is_required or pattern):
            raise ReadmitError(
                f"{self.root} has no file {pattern or table.name + '.csv'}. "
                f"Add it, or name it with file under [source.{table.name}] in readmit.toml."
            )
        return [Part(str(path), "FROM file", {"file": [self.root / path]}) for path in paths]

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
            # Only a number may follow, since `emar` and `emar_detail` are two tables.
            if paths := self._named(plain_name(view), r"_(part_?)?\d[\d_]*"):
                views[view] = [self.root / path for path in paths]
            elif view in optional:
                empty_views[view] = optional[view]
            else:
                raise ReadmitError(f"{self.root} has no file {view}.csv, which {select.name} reads. Add it.")
        return Part(select.name, query, views, empty_views)

"""Finds the parts that each staged table is read from, in any source format."""

from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

from readmit_dag.errors import ReadmitError
from readmit_dag.resources import resource
from readmit_dag.settings.databases import QUERIES_FOLDER
from readmit_dag.settings.project import Project
from readmit_dag.settings.source import FormatFile, KeysFile, TableMapping
from readmit_dag.settings.toml_files import read_toml, suggest, validate
from readmit_dag.sources.cells import combines_rows
from readmit_dag.sources.listing import has_name, list_files, matching, named, resembling
from readmit_dag.sources.ordering import in_order, places_of
from readmit_dag.sources.queries import names_read_by, tables_read_by
from readmit_dag.sources.reading import plain_name, resource_type
from readmit_dag.sources.versions import Versions
from readmit_dag.tables import TABLES, Table

SIMULATED_MARK = "SIMULATED.txt"
_MACROS = "macros.sql"


@dataclass(frozen=True)
class SourceFileGroup:
    """What is read and cached as a unit: one native file, or one SELECT with all that it reads."""

    name: str
    query: str
    # The files behind each view, and the columns to show as empty where they have none.
    views: dict[str, list[Path]] = field(default_factory=dict)
    optional: dict[str, tuple[str, ...]] = field(default_factory=dict)
    # The folder's own views that it reads, each after those that it needs, and the folder's macros and codes.
    shared: dict[str, str] = field(default_factory=dict)
    macros: str = ""
    values: dict[str, dict[str, tuple[str, ...]]] = field(default_factory=dict)
    # The column names in its SQL, by which a file's header is found.
    names: list[str] = field(default_factory=list)
    # For views of several files: how a later one replaces the rows of an earlier one.
    versions: dict[str, Versions] = field(default_factory=dict)
    # The columns that the format lists for each file that may be absent.
    listed: dict[str, tuple[str, ...]] = field(default_factory=dict)
    is_built_in: bool = False
    # Which of its table's sections in readmit.toml it is read by.
    section: int = 0

    @property
    def paths(self) -> list[Path]:
        return [path for paths in self.views.values() for path in paths]


def _text(path: Path) -> str:
    return path.read_text(encoding="utf-8-sig").strip().removesuffix(";") + "\n"


class Extract:
    """The source folder, as it is listed once in a run."""

    def __init__(self, project: Project, root: Path | None = None) -> None:
        self.project, self.source = project, project.source
        self.root = (root or project.path(self.source.path or "")).resolve()

    @property
    def is_simulated(self) -> bool:
        return (self.root / SIMULATED_MARK).exists()

    @cached_property
    def files(self) -> list[Path]:
        if not self.root.is_dir():
            raise ReadmitError(f"There is no folder {self.root}. Set path under [source] in readmit.toml.")
        return list_files(self.root, self.project.output)

    @cached_property
    def resource_types(self) -> dict[Path, str]:
        """The files that hold FHIR resources."""
        return {path: found.lower() for path in self.files if (found := resource_type(self.root / path))}

    def parts(self, table: Table) -> list[SourceFileGroup]:
        return self._parts(table)

    def _parts(self, table: Table) -> list[SourceFileGroup]:
        parts = self._native_parts(table) if self.source.format == "native" else self._sql_parts(table)
        return parts or [SourceFileGroup("no file", "SELECT NULL AS nothing WHERE false")]

    def paths(self, table: Table) -> list[Path]:
        """The files that a table is read from, or none while that is in doubt."""
        with suppress(ReadmitError):
            return [path for part in self._parts(table) for path in part.paths]
        return []

    def unread_files(self) -> list[Path]:
        read = {self.root / SIMULATED_MARK}.union(*map(self.paths, TABLES.values()))
        return [path for path in self.files if self.root / path not in read]

    def _native_parts(self, table: Table) -> list[SourceFileGroup]:
        parts: dict[str, SourceFileGroup] = {}
        for section, mapping in enumerate(self.source.mappings(table.name)):
            for part in self._section_parts(table, mapping):
                # Rows are told apart by their part's name, and two sections may read one file.
                name = part.name
                while name in parts:
                    name = f"again: {name}"
                parts[name] = replace(part, name=name, section=section)
        return list(parts.values())

    def _section_parts(self, table: Table, mapping: TableMapping) -> list[SourceFileGroup]:
        if mapping.select:
            if not (select := self._sql_folder / mapping.select).is_file():
                raise ReadmitError(f"There is no {select}, which select under [source.{table.name}] names.")
            return [self._sql_part(table, select)]
        pattern = mapping.file
        paths = self.matching(pattern) if pattern else self._named_after(table)
        if not paths and (table.is_required or pattern):
            lacks = self._lacks(f"file {pattern or table.name + '.csv'}", pattern or table.name)
            raise ReadmitError(
                f"{lacks}. Add it, or name it with file under [source.{table.name}] in readmit.toml."
            )
        if combines_rows(mapping):
            views = {"file": [self.root / path for path in paths]}
            return [SourceFileGroup(pattern or str(paths[0]), "FROM file", views)]
        if table.key:
            paths = in_order(paths, mapping.date_order)
        return [SourceFileGroup(str(path), "FROM file", {"file": [self.root / path]}) for path in paths]

    def _lacks(self, file: str, name: str) -> str:
        return f"{self.root} has no {file}"

    def matching(self, pattern: str) -> list[Path]:
        return matching(self.files, pattern)

    def _named_by_settings(self) -> set[Path]:
        patterns = [each.file for name in TABLES for each in self.source.mappings(name) if each.file]
        return {path for pattern in patterns for path in self.matching(pattern)}

    def _named_after(self, table: Table) -> list[Path]:
        taken = self._named_by_settings()
        others = [name for name in TABLES if name != table.name]
        files = [
            path for path in self.files if path not in taken and not any(has_name(path, n) for n in others)
        ]
        way_out = f"Move what is not meant, or name what is with file under [source.{table.name}]."
        paths = named(files, table.name, way_out)
        doubtful = [path for path in resembling(files, table.name) if path not in paths]
        # Warehouses call many tables facts, as in billing_facts.
        if doubtful and (paths or table.name != "facts"):
            raise ReadmitError(f"{doubtful[0]} may or may not be part of {table.name}. {way_out}")
        return paths

    @cached_property
    def _sql_folder(self) -> Path:
        if not self.source.sql:
            return resource(f"sql/sources/{self.source.format}")
        folder = self.project.path(self.source.sql)
        for path in folder.glob("[!.]*.sql"):
            if (name := path.name.partition(".")[0]) not in TABLES and path.name != _MACROS:
                raise ReadmitError(
                    f"{path} is named after no staged table. {suggest(name, TABLES)} Views go in views/."
                )
        return folder

    @property
    def mapping_files(self) -> list[Path]:
        """All that makes up the format."""
        has_sql = self.source.format != "native" or self.source.sql
        patterns = ("*.sql", "views/*.sql", "*.toml") if has_sql else ()
        queries = self.project.folder.glob(f"{QUERIES_FOLDER}/[!.]*.sql") if self.source.url_env else ()
        return sorted([*queries, *(path for pattern in patterns for path in self._sql_folder.glob(pattern))])

    @cached_property
    def _format(self) -> FormatFile:
        path = self._sql_folder / "format.toml"
        return validate(FormatFile, read_toml(path) if path.exists() else {}, path.name)

    @cached_property
    def keys(self) -> dict[str, tuple[str, ...]]:
        path = self._sql_folder / "keys.toml"
        keys = validate(KeysFile, {"keys": read_toml(path) if path.exists() else {}}, path.name).keys
        return {view.lower(): key for view, key in keys.items()}

    def _versions(self, view: str, paths: list[Path]) -> Versions:
        key = self.keys.get(view, ())
        try:
            return Versions(key, tuple(places_of(paths, self.source.date_order)))
        except ReadmitError as error:
            return Versions(key, tuple(range(len(paths))), doubt=str(error))

    def _sql_parts(self, table: Table) -> list[SourceFileGroup]:
        folder = self._sql_folder
        selects = [
            folder / name
            for name in in_order([Path(path.name) for path in folder.glob(f"{table.name}.*sql")])
        ]
        if not selects and table.is_required:
            raise ReadmitError(f"{folder} has no {table.name}.sql. Write its SELECT there.")
        return [part for select in selects if (part := self._sql_part(table, select)).paths]

    def _sql_part(self, table: Table, select: Path) -> SourceFileGroup:
        macros = self._sql_folder / _MACROS
        part = SourceFileGroup(
            select.name,
            _text(select),
            macros=_text(macros) if macros.exists() else "",
            values=self._format.values.get(table.name, {}),
            listed=self._format.optional_files,
            is_built_in=not self.source.sql,
        )
        self._add_what_is_read(part, part.query, (part.name,))
        return part

    def _add_what_is_read(self, part: SourceFileGroup, query: str, readers: tuple[str, ...]) -> None:
        part.names.extend(names_read_by(query, readers[-1]))
        for view in tables_read_by(query, readers[-1]):
            shared = f"views/{view}.sql"
            if shared in readers:
                raise ReadmitError(f"{shared} reads itself. Give it a name that no source file has.")
            if (self._sql_folder / shared).exists():
                text = _text(self._sql_folder / shared)
                self._add_what_is_read(part, text, (*readers, shared))
                part.shared[view] = text
                continue
            paths = self.files_of(view)
            part.views[view] = [self.root / path for path in paths]
            if len(paths) > 1:
                part.versions[view] = self._versions(view, paths)
            optional = self._format.optional_columns if part.views[view] else self._format.optional_files
            if view in optional:
                part.optional[view] = optional[view]
            elif not part.views[view]:
                wanted = (
                    f"NDJSON file of {view} resources" if self.source.format == "fhir" else f"file {view}.csv"
                )
                raise ReadmitError(f"{self._lacks(wanted, view)}, which {readers[-1]} reads. Add it.")

    def files_of(self, view: str) -> list[Path]:
        """FHIR files are known by what they hold, and others by their name."""
        others = [path for path in self.files if path not in self.resource_types]
        by_name = named(others, plain_name(view), "Move the one that is not meant.")
        return by_name + [path for path, found in self.resource_types.items() if found == view]

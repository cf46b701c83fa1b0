"""The copy of a source database that a run reads, in which each table stands for a file of its name."""

import re
from datetime import date, datetime
from fnmatch import fnmatch
from functools import cached_property
from pathlib import Path

from pydantic import BaseModel

from readmit_dag.errors import NotBuiltError, ReadmitError
from readmit_dag.settings.project import Project
from readmit_dag.settings.toml_files import suggest
from readmit_dag.sources.extract import Extract, SourceFileGroup
from readmit_dag.sources.listing import has_name
from readmit_dag.sources.reading import SUFFIXES, plain_name
from readmit_dag.tables import Table

RECORD_FILE = "pull.json"
# A table of this name marks the database as SIMULATED.txt marks a folder.
SIMULATED_TABLE = "simulated"
_NOT_PULLED = "The database has not been pulled for the current settings. `readmit run` does that."


class PulledTable(BaseModel):
    # A hash of what was asked for, and where.
    request: str
    # By month, or under "" for the whole table or its rows without a date: their number and a hash of them.
    pieces: dict[str, tuple[int, str]]
    fully_pulled_at: datetime
    # The day up to which the source was taken to go when it was last pulled.
    reached: date


class PullRecord(BaseModel):
    pulled_at: datetime
    # All that the database and `queries/` have, and those that were copied.
    names: list[str]
    tables: dict[str, PulledTable] = {}


def pulled_folder(output: Path) -> Path:
    return output / "store" / "source"


def last_pull(output: Path) -> PullRecord | None:
    try:
        return PullRecord.model_validate_json((pulled_folder(output) / RECORD_FILE).read_bytes())
    except (FileNotFoundError, ValueError):
        return None


def file_of(name: str, piece: str = "") -> Path:
    """A table's name may hold any character."""
    safe = re.sub(r"^\.|[%/*?\[]", lambda found: f"%{ord(found[0]):02X}", name)
    return Path(".".join(filter(None, [safe, piece, "parquet"])))


class DatabaseExtract(Extract):
    """As it was last pulled. Given `names` instead, it tells what a pull needs of them."""

    def __init__(self, project: Project, names: list[str] | None = None) -> None:
        super().__init__(project, pulled_folder(project.output))
        self._names = names

    @cached_property
    def tables(self) -> dict[str, list[Path]]:
        """The files of each, whether or not it was pulled."""
        if self._names is not None:
            return {name: [file_of(name)] for name in self._names}
        if (record := last_pull(self.project.output)) is None:
            raise NotBuiltError(_NOT_PULLED)
        pieces = {name: sorted(table.pieces) for name, table in record.tables.items()}
        return {name: [file_of(name, piece) for piece in pieces.get(name, [""])] for name in record.names}

    @property
    def is_simulated(self) -> bool:
        return SIMULATED_TABLE in map(plain_name, self.tables)

    @cached_property
    def files(self) -> list[Path]:
        return [path for paths in self.tables.values() for path in paths]

    def parts(self, table: Table) -> list[SourceFileGroup]:
        parts = super().parts(table)
        if self._names is None and not all(path.exists() for part in parts for path in part.paths):
            raise NotBuiltError(_NOT_PULLED)
        return parts

    def unread_files(self) -> list[Path]:
        unread = set(super().unread_files())
        names = (name for name, paths in self.tables.items() if paths[0] in unread)
        return [Path(name) for name in names if plain_name(name) != SIMULATED_TABLE]

    def matching(self, pattern: str) -> list[Path]:
        """A mapping that was written for files has their endings."""
        ending = next((suffix for suffix in SUFFIXES if pattern.lower().endswith(suffix)), "")
        pattern = pattern.lower().removesuffix(ending).rpartition("/")[2]
        return [path for name, own in self.tables.items() if fnmatch(name.lower(), pattern) for path in own]

    def files_of(self, view: str) -> list[Path]:
        """Beside `patients`, a `patients_2024` is a backup or one of its partitions."""
        exact = [name for name in self.tables if plain_name(name) == plain_name(view)]
        numbered = (name for name in self.tables if has_name(file_of(name), plain_name(view)))
        if len(exact) > 1:
            raise ReadmitError(f"{' and '.join(exact)} could both be {view}. Choose in queries/{view}.sql.")
        return [path for name in exact or numbered for path in self.tables[name]]

    def _named_after(self, table: Table) -> list[Path]:
        taken = self._named_by_settings()
        return [path for path in self.files_of(table.name) if path not in taken]

    def _lacks(self, file: str, name: str) -> str:
        nearest = suggest(name, self.tables)
        place = f'The schema "{self.source.schema_name}"' if self.source.schema_name else "The database"
        hint = f" ({nearest[0].lower()}{nearest[1:]})" if nearest.endswith("?") else ""
        return f'{place} has no table or view "{name}"{hint}'


def extract_of(project: Project) -> Extract:
    return DatabaseExtract(project) if project.source.url_env else Extract(project)

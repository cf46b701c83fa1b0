"""A first look at a database: the first rows of each table, and all of those that others join to."""

from collections.abc import Sequence
from fnmatch import fnmatch
from pathlib import Path

from readmit_dag.errors import ReadmitError, SettingsError
from readmit_dag.remote.snapshot import snapshot_of
from readmit_dag.settings.project import Project
from readmit_dag.sources.proposing.sheets import SAMPLE_ROWS, Look
from readmit_dag.sources.pulled import SIMULATED_TABLE, DatabaseExtract, file_of, pulled_folder
from readmit_dag.sources.pulling import copy_tables

MOST_TABLES = 200


def _chosen(names: Sequence[str], patterns: Sequence[str]) -> list[str]:
    for pattern in patterns:
        if not any(fnmatch(name.lower(), pattern.lower()) for name in names):
            raise SettingsError(f'--table: no table or view matches "{pattern}". Check it, and --schema.')
    found = [
        name
        for name in names
        if name.lower() != SIMULATED_TABLE
        and not name.lower().startswith("readmit_")
        and any(fnmatch(name.lower(), pattern.lower()) for pattern in patterns or ["*"])
    ]
    if not found:
        raise SettingsError(
            "The database has no table that this user can see. Name their schema with --schema."
        )
    if len(found) > MOST_TABLES:
        raise SettingsError(
            f"There are {len(found):,} tables and views, and init looks at {MOST_TABLES} at most. "
            'Name those that matter, as in --table PATIENT --table "PAT_ENC*".'
        )
    return found


class Glimpse(Look):
    """`project` is the user's, and the copies go into the output of the `scratch` one."""

    has_parts = False

    def __init__(self, project: Project, scratch: Project, patterns: Sequence[str]) -> None:
        super().__init__()
        self._project, self._folder = project, pulled_folder(scratch.output)
        self._folder.mkdir(parents=True)
        with snapshot_of(project) as snapshot:
            names = _chosen(snapshot.names, patterns)
        self._names: dict[Path, str] = {}
        for name in names:
            try:
                copy_tables(project, [name], self._folder, SAMPLE_ROWS)
                self._names[file_of(name)] = name
            except ReadmitError as error:
                self.problems[file_of(name)] = str(error)

    def extract(self, project: Project) -> DatabaseExtract:
        return DatabaseExtract(project, list(self._names.values()))

    def complete(self, paths: Sequence[Path]) -> None:
        copy_tables(self._project, [self._names[path] for path in paths], self._folder)

    def title(self, name: object) -> str:
        return str(name).removesuffix(".parquet")

"""Runs a format's SELECT over its files, and names the file when a column that it reads is not there."""

from contextlib import AbstractContextManager
from functools import partial

from readmit_dag.database import sql
from readmit_dag.errors import ReadmitError
from readmit_dag.sources.extract import SourceFileGroup
from readmit_dag.sources.queries import users_sql
from readmit_dag.sources.reading import Reader, is_json
from readmit_dag.sources.versions import keep_latest


class Selection:
    """Creates the view `selected`. `updated_at` is the header of a row's time of update, if it has one."""

    def __init__(self, reader: Reader, part: SourceFileGroup, updated_at: str) -> None:
        self.database, self.reader, self.part = reader.database, reader, part
        self.unkeyed_views = self._show_files(updated_at)
        self.headers = self._select()

    def _show_files(self, updated_at: str) -> list[str]:
        """Create the part's views of files, and tell those of several files that have no key."""
        part, unkeyed = self.part, []
        for view, paths in part.views.items():
            self.reader.show(view, paths, part.optional.get(view, ()))
            if view not in part.versions:
                continue
            if part.is_built_in:
                self._refuse_uneven_files(view)
            if not keep_latest(self.reader, view, paths, part.versions[view], updated_at):
                unkeyed.append(view)
        return unkeyed

    def _refuse_uneven_files(self, view: str) -> None:
        """A column that only some of a view's files have would be empty in the others, unseen."""
        headers = {path: self.reader.headers(path) for path in self.part.views[view] if not is_json(path)}
        needed = set(self.part.names).intersection(set().union(*headers.values()))
        for path, own in headers.items():
            for name in sorted(needed - own - set(self.part.optional.get(view, ()))):
                raise ReadmitError(
                    f'{path.name}: there is no column "{name}", which the other {view} files have. '
                    "Export it again with that column."
                )

    def _select(self) -> list[str]:
        part = self.part
        if not part.is_built_in and part.name.endswith(".sql"):
            self.database.execute(sql("staging/spellings/date_and_time"))
        with self.worded("macros.sql"):
            self.database.execute(part.macros)
        for view, query in part.shared.items():
            with self.worded(f"views/{view}.sql"):
                self.database.view(view, query)
        with self.worded(part.name):
            self.database.view("selected", part.query)
        headers = list(self.database.columns("FROM selected"))
        # An NDJSON file without a line has no keys either.
        return headers if part.paths and headers != ["resource"] else []

    def _without_column(self, where: str, name: str) -> str:
        files = {view: paths[0] for view, paths in self.part.views.items() if paths}
        views = [view for view, path in files.items() if name.lower() not in self.reader.headers(path)]
        if not views:
            return f'{where}: no column "{name}" is selected where it is read. Correct the SQL.'
        # A format lists the columns that it reads from each file that an extract may lack.
        listed = [view for view in views if name.lower() in self.part.listed.get(view, ())]
        unlisted = [view for view in views if view not in self.part.listed]
        named = " or ".join(files[view].name for view in listed or unlisted or views)
        lacks = f'{named}: there is no column "{name}"'
        if self.part.is_built_in and not where.startswith("readmit.toml"):
            return f"{lacks}, which this format needs. Export it again with that column."
        return f"{lacks}, which {where} reads. Add it, or correct the name there."

    def worded(self, where: str) -> AbstractContextManager[None]:
        return users_sql(where, partial(self._without_column, where))

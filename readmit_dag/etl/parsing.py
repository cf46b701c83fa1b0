"""The `extract` steps: each part of a table is read once, typed, and judged row by row."""

from functools import cached_property
from pathlib import Path

from readmit_dag.errors import ReadmitError
from readmit_dag.etl.database import Database, connect, parquet, sql
from readmit_dag.etl.formats import Extract, Part
from readmit_dag.etl.mapping import MappedPart
from readmit_dag.etl.queries import users_sql
from readmit_dag.etl.spellings import rounded_ids
from readmit_dag.etl.tables import Table
from readmit_dag.resources import resource
from readmit_dag.store.files import share
from readmit_dag.store.hashing import file_stamp
from readmit_dag.store.step import Run, Step, Summary

STAGING_CODE = ("etl", "sql/macros.sql", "sql/staging", "sql/codes")


class ParsedPart(Step):
    """Typed rows, each with the reason if it is rejected. A file that hasn't changed is not read again."""

    code, libraries = STAGING_CODE, ("duckdb", "charset-normalizer", "fastexcel")

    def __init__(self, run: Run, table: Table, part: Part) -> None:
        super().__init__(run, f"parts/{table.name}")
        self.table, self.part = table, part
        self.mapping = run.project.source.mapping(table.name)
        self._stamps = [file_stamp(path) for path in part.paths]

    def inputs(self) -> object:
        views = {view: list(map(self.run.file_digest, paths)) for view, paths in self.part.views.items()}
        return vars(self.part) | {"views": views}, self.table, self.mapping, self.project.source.is_shifted

    def build(self, folder: Path) -> Summary:
        now = None if self.project.source.is_shifted else self.run.now
        with connect(self.run, {"file": self.part.name, "now": now}) as database:
            database.join_as_written()
            database.execute("SET preserve_insertion_order = false")
            with users_sql(self.part.name):
                mapped = MappedPart(database, self.table, self.part, self.mapping)
                self._parse(database, mapped, folder / "rows.parquet")
            malformed = database.write(mapped.reader.malformed_lines(), folder / "malformed.parquet")
            summary = database.row(sql("staging/part_summary", table=mapped.table))
        if self._stamps != [file_stamp(path) for path in self.part.paths]:
            raise ReadmitError(f"{self.part.name} changed while it was read. Run again when it is complete.")
        return summary | {"malformed": malformed["rows"]}

    def _parse(self, database: Database, mapped: MappedPart, path: Path) -> None:
        """Most files are in standard spelling, so others are looked for only where that leaves doubts."""
        refinement = f"staging/refine/{self.table.name}.sql"
        query = sql(
            "staging/parse",
            table=mapped.table,
            present=mapped.headers,
            mapped=mapped.set_meanings(),
            refinement=resource(f"sql/{refinement}").exists() and refinement,
        )
        database.view("source", "FROM mapped")
        database.write(query, path)
        database.view("parsed", f"FROM {parquet(path)}")
        counted = "SELECT _doubts, count(*) FROM parsed WHERE _doubts IS NOT NULL GROUP BY ALL"
        doubts = dict(database.connection.execute(counted).fetchall())
        for column in mapped.columns:
            if column.type == "id" and column.name in doubts:
                raise ReadmitError(
                    rounded_ids(self.part.name, mapped.headers[column.name], doubts[column.name])
                )
        has_odd_times = any(column.name in doubts and not column.is_number for column in mapped.columns)
        if respelled := mapped.respelled(has_odd_times, bool(doubts) or self.mapping.decimal == ","):
            database.view("source", respelled)
            path.unlink()
            database.write(query, path)


class ExtractTable(Step):
    code = STAGING_CODE

    def __init__(self, run: Run, extract: Extract, table: Table) -> None:
        super().__init__(run, f"extract/{table.name}")
        self.extract, self.table = extract, table
        self.description = f"The source's rows for `{table.name}`, typed. Each file is read once."

    @cached_property
    def _parts(self) -> list[ParsedPart]:
        return [ParsedPart(self.run, self.table, part) for part in self.extract.parts(self.table)]

    def inputs(self) -> object:
        return [part.key for part in self._parts]

    def build(self, folder: Path) -> Summary:
        problems = []
        for number, part in enumerate(self._parts):
            try:
                part.materialize()
            except ReadmitError as error:
                problems.append(str(error))
                continue
            for kind in ("rows", "malformed"):
                share(part.folder / f"{kind}.parquet", folder / kind / f"{number:06}.parquet")
        if problems:
            raise ReadmitError("\n".join(dict.fromkeys(problems)))
        summaries = [part.summary for part in self._parts]
        return {
            "rows": sum(summary["rows"] + summary["malformed"] for summary in summaries),
            "files": sorted({path.name for part in self._parts for path in part.part.paths}),
            "_parts": [part.part.name for part in self._parts],
            "_future_days": sorted({day for summary in summaries for day in summary["future_days"] or []}),
        }

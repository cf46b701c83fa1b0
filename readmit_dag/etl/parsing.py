"""The `extract` steps: each part of a table is read once, typed, and judged row by row."""

from functools import cached_property
from pathlib import Path

from readmit_dag.errors import ReadmitError
from readmit_dag.etl.database import Database, code_table, connect, identifier, parquet, sql, users_sql
from readmit_dag.etl.formats import Extract, Part
from readmit_dag.etl.reading import malformed_lines, plain_name, reading, show_as_text, text_or_null
from readmit_dag.etl.tables import Column, Table
from readmit_dag.resources import resource
from readmit_dag.settings.source import TableMapping
from readmit_dag.settings.toml_files import suggest
from readmit_dag.store.files import share
from readmit_dag.store.hashing import file_stamp
from readmit_dag.store.step import Run, Step, Summary

STAGING_CODE = ("etl", "sql/macros.sql", "sql/staging", "sql/codes")


def value_set(column: Column, site_values: dict[str, tuple[str, ...]]) -> dict[str, str]:
    """Each spelling of a coded column, with its meaning. An empty meaning is a way to say "unknown"."""
    meanings = {
        plain_name(spelling): row["value"]
        for row in code_table("value_sets")
        if row["value_set"] == column.value_set
        for spelling in [row["value"], *row["spellings"].split(";")]
        if spelling
    }
    valid = sorted(set(meanings.values()) - {""})
    for meaning, spellings in site_values.items():
        if meaning not in valid:
            raise ReadmitError(
                f'readmit.toml: values.{column.name}: no value "{meaning}". {suggest(meaning, valid)}'
            )
        meanings |= dict.fromkeys(map(plain_name, spellings), meaning)
    return meanings


class ParsedPart(Step):
    """Typed rows, each with the reason if it is rejected. A file that hasn't changed is not read again."""

    code, libraries = STAGING_CODE, ("duckdb",)

    def __init__(self, run: Run, table: Table, part: Part) -> None:
        super().__init__(run, f"parts/{table.name}")
        self.table, self.part = table, part
        self.mapping: TableMapping = run.project.source.mapping(table.name)
        self._stamps = [file_stamp(path) for path in part.paths]

    def inputs(self) -> object:
        views = {view: list(map(self.run.file_digest, paths)) for view, paths in self.part.views.items()}
        return self.part.name, self.part.query, views, self.part.empty_views, self.table, self.mapping

    def build(self, folder: Path) -> Summary:
        with connect(self.run) as database:
            with reading(self.part.paths), users_sql(self.part.name):
                table = self._show_source(database)
                database.write(self._parse_query(database, table), folder / "rows.parquet")
            malformed = database.write(malformed_lines(database), folder / "malformed.parquet")
            database.view("parsed", f"FROM {parquet(folder / 'rows.parquet')}")
            database.set(now=self.run.now)
            summary = database.row(sql("staging/part_summary", table=table))
        if self._stamps != [file_stamp(path) for path in self.part.paths]:
            raise ReadmitError(f"{self.part.name} changed while it was read. Run again when it is complete.")
        return summary | {"malformed": malformed["rows"]}

    def _show_source(self, database: Database) -> Table:
        """Create the view `source`, with the table's own columns as text."""
        for view, paths in self.part.views.items():
            show_as_text(database, view, paths)
        for view, names in self.part.empty_views.items():
            database.table(
                view, f"SELECT {', '.join(f'NULL::VARCHAR AS {identifier(n)}' for n in names)} LIMIT 0"
            )
        database.view("selected", self.part.query)
        headers = list(database.columns("FROM selected")) if self.part.paths else []
        table = self.table
        if table.name == "census":
            mapped = set(map(plain_name, self.mapping.columns.values()))
            further = [
                name for name in dict.fromkeys(map(plain_name, headers)) if name and name not in mapped
            ]
            table = table.with_columns([Column(name, "number") for name in further])
        database.view("source", text_or_null(self._match(table, headers), "selected"))
        return table

    def _match(self, table: Table, headers: list[str]) -> dict[str, str | None]:
        known = [column.name for column in table.read_columns]
        problems = [
            f'readmit.toml: source.{table.name}: no column "{name}". {suggest(name, known)}'
            for name in [*self.mapping.columns, *self.mapping.values]
            if name not in known
        ]
        matched: dict[str, str | None] = {}
        for column in table.read_columns:
            wanted = self.mapping.columns.get(column.name, column.name)
            found = [header for header in headers if plain_name(header) == plain_name(wanted)]
            matched[column.name] = next(iter(found), None)
            if len(found) > 1:
                problems.append(f'{self.part.name}: two columns are called "{wanted}". Rename one.')
            elif headers and not found and (column.is_required or column.name in self.mapping.columns):
                problems.append(
                    f'{self.part.name}: there is no column "{wanted}". '
                    f"Add it, or name it with columns.{column.name} under [source.{table.name}]."
                )
        if problems:
            raise ReadmitError("\n".join(problems))
        return matched

    def _parse_query(self, database: Database, table: Table) -> str:
        for column in table.columns:
            if column.value_set:
                meanings = value_set(column, self.mapping.values.get(column.name, {}))
                database.set(**{f"{column.name}_values": {"key": [*meanings], "value": [*meanings.values()]}})
        database.set(file=self.part.name)
        refinement = f"staging/refine/{table.name}.sql"
        return sql(
            "staging/parse", table=table, refinement=resource(f"sql/{refinement}").exists() and refinement
        )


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

"""The `extract` and `staged` steps of each table."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

from readmit_dag.errors import ReadmitError
from readmit_dag.pipeline.expectations import ExpectationCheck, ProfiledStep
from readmit_dag.pipeline.step import CachedStep, Run, Step
from readmit_dag.resources import resource
from readmit_dag.sources.extract import Extract, SourceFileGroup
from readmit_dag.staging.clocks import mistaken_for_dates
from readmit_dag.staging.findings import files_behind, header_of, in_a_line, some_files
from readmit_dag.staging.parsing import parse_files
from readmit_dag.staging.staged import ParsedTable, StagedTable, row_limits, stage_table
from readmit_dag.storage.files import hard_link
from readmit_dag.storage.hashing import file_stamp
from readmit_dag.storage.releases import current_link, release_summary
from readmit_dag.storage.summaries import Summary
from readmit_dag.tables import Table


class ParseStep(CachedStep):
    """One for each group of source files, so that a file that hasn't changed is not read again."""

    def __init__(self, run: Run, table: Table, part: SourceFileGroup, timed: tuple[str, ...] = ()) -> None:
        super().__init__(run, f"parts/{table.name}")
        self.table, self.part, self.timed = table, part, timed
        self._stamps = [file_stamp(path) for path in part.paths]

    def inputs(self) -> object:
        source = self.project.source
        views = {view: list(map(self.run.file_digest, paths)) for view, paths in self.part.views.items()}
        return (
            vars(self.part) | {"views": views},
            self.table,
            source.mapping(self.table.name, self.part.section),
            source.is_shifted,
            self.timed,
            self.table.name == "measurements" and self.project.settings.measures,
        )

    def build(self, folder: Path) -> Summary:
        summary = parse_files(self.project, self.table, self.part, self.run.now, folder, self.timed)
        if self._stamps != [file_stamp(path) for path in self.part.paths]:
            raise ReadmitError(f"{self.part.name} changed while it was read. Run again when it is complete.")
        return summary


class ExtractStep(CachedStep):
    def __init__(self, run: Run, extract: Extract, table: Table, pulls: Sequence[Step] = ()) -> None:
        super().__init__(run, f"extract/{table.name}", pulls)
        self.extract, self.table = extract, table
        self.description = f"The source's rows for `{table.name}`, typed. Each file is read once."

    @cached_property
    def _parts(self) -> list[ParseStep]:
        return [ParseStep(self.run, self.table, part) for part in self.extract.parts(self.table)]

    @property
    def output(self) -> ParsedTable:
        summary = self.summary
        return ParsedTable(self.table, self.folder, summary["_parts"], summary["rows"], summary["_files"])

    def _parent_keys(self) -> list[str]:
        """A pull's key changes with any table, and its own files are among its inputs."""
        return []

    def inputs(self) -> object:
        return [part.key for part in self._parts]

    def _parsed(self) -> list[ParseStep]:
        problems = []
        for part in self._parts:
            try:
                part.materialize()
            except ReadmitError as error:
                problems.append(str(error))
        if problems:
            raise ReadmitError("\n".join(dict.fromkeys(problems)))
        clocks = [part.summary["clocks"] for part in self._parts]
        return [
            ParseStep(self.run, self.table, part.part, timed)
            if (timed := mistaken_for_dates(own, clocks))
            else part
            for part, own in zip(self._parts, clocks, strict=True)
        ]

    def build(self, folder: Path) -> Summary:
        parts = self._parsed()
        for number, part in enumerate(parts):
            part.materialize()
            for file in part.folder.glob("*.parquet"):
                hard_link(file, folder / file.stem / f"{number:06}.parquet")
        summaries = [part.summary for part in parts]
        return {
            "rows": sum(summary["rows"] + summary["malformed"] for summary in summaries),
            "files": sorted({path.name for part in self._parts for path in part.part.paths}),
            "_parts": [part.part.name for part in self._parts],
            "_files": {part.part.name: files_behind(part.part) for part in parts},
            "_future_days": sorted({day for summary in summaries for day in summary["future_days"] or []}),
        }


class StagedStep(ProfiledStep):
    def __init__(self, extract: ExtractStep, referenced: list["StagedStep"]) -> None:
        super().__init__(extract.run, f"staged/{extract.table.name}", [extract, *referenced])
        self.extract, self.table, self.referenced = extract, extract.table, referenced
        self.description = self.table.description
        of_table = sorted(resource("expectations/staged").glob(f"{self.table.name}.*json"))
        self.check = ExpectationCheck(
            self, "staged/row_counts", *(f"staged/{path.stem}" for path in of_table)
        )

    @property
    def output(self) -> StagedTable:
        return StagedTable(self.table, self.folder, self.summary)

    @property
    def _first_future_day(self) -> str | None:
        """Hashed in place of today's date, so that the output changes only when that day arrives."""
        today = self.run.now.astimezone(self.project.zone).date().isoformat()
        return next((day for day in self.extract.summary["_future_days"] if day > today), None)

    def inputs(self) -> object:
        return self._first_future_day

    def require_parents(self) -> None:
        # A failed check on `patients` must not hide what is wrong with the other tables.
        for parent in self.parents:
            parent.require_output()

    def build(self, folder: Path) -> Summary:
        referenced = [other.output for other in self.referenced]
        return stage_table(self.project, self.extract.output, referenced, self._first_future_day, folder)

    def rows_query(self) -> str:
        return self.output.rows_query()

    def limits(self) -> dict[str, object]:
        released = release_summary(current_link(self.project.output)).get("staged_rows", {})
        rows_before = 0 if self.run.accept else released.get(self.table.name, 0)
        return row_limits(self.output, self.project.settings.checks, rows_before)

    def wording(self) -> dict[str, object]:
        errors = (found for found in self.summary["findings"] if found["severity"] == "error")
        mapping = self.project.source.mapping(self.table.name)
        return {
            "subject": some_files(self.extract.summary["files"]) or self.table.name,
            "headers": {name: header_of(name, mapping) for name in mapping.columns},
            "causes": "".join(f"\n  {in_a_line(found)}" for found in errors),
            "rejected_file": (self.folder / "rejected.parquet").relative_to(self.project.folder),
        }

"""The `staged` steps: the rules that compare rows, and the account of every row read."""

import math
from pathlib import Path

from readmit_dag.etl.database import Database, connect, parquet, sql
from readmit_dag.etl.parsing import STAGING_CODE, ExtractTable
from readmit_dag.etl.quality import Check, CheckedStep
from readmit_dag.store.files import share
from readmit_dag.store.releases import current_link, release_summary
from readmit_dag.store.step import Run, Summary, read_summary


def _parts(folder: Path, kind: str, options: str = "") -> str:
    return parquet(*sorted((folder / kind).iterdir()), options=f", union_by_name = true{options}")


def _all_rows(folder: Path) -> str:
    return _parts(folder, "rows", ", file_row_number = true")


def staged_query(folder: Path, summary: Summary | None = None) -> str:
    """A staged table is its parts less a list of dropped rows, so a night's new file rewrites no old one."""
    summary = summary or read_summary(folder)
    dropped = parquet(folder / "dropped.parquet") if summary["_has_dropped"] else None
    return sql("staging/staged", parts=_all_rows(folder), dropped=dropped, columns=summary["columns"])


class StagedTable(CheckedStep):
    code, libraries = STAGING_CODE, ("duckdb",)

    def __init__(self, run: Run, extract: ExtractTable, referenced: list["StagedTable"]) -> None:
        super().__init__(run, f"staged/{extract.table.name}", [extract, *referenced])
        self.extract, self.table, self.referenced = extract, extract.table, referenced
        self.description = self.table.description
        self.check = Check(self, "staged/row_counts", self.name)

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
            _ = parent.summary

    def build(self, folder: Path) -> Summary:
        for part in (self.extract.folder / "rows").iterdir():
            share(part, folder / "rows" / part.name)
        variables = {"first_future_day": self._first_future_day, "files": self.extract.summary["_parts"]}
        with connect(self.run, variables) as database:
            for other in self.referenced:
                database.view(other.table.name, other.rows_query())
            database.view("parsed", f"FROM {_all_rows(folder)}")
            database.view("malformed", f"FROM {_parts(self.extract.folder, 'malformed')}")
            summary = self._drop_rows(database, folder)
            database.view("staged", staged_query(folder, summary))
            counts = database.row(sql("staging/profile", columns=summary["columns"]))
            findings = database.rows(sql("staging/findings", table=self.table))
            recognised = database.rows(sql("staging/recognised", table=self.table))
        outcomes = {name: counts[name] for name in ("rows", "duplicate", "superseded", "rejected")}
        read = self.extract.summary["rows"]
        profile = counts | {"read": read, "unaccounted": read - sum(outcomes.values())}
        found = {"findings": findings, "recognised": recognised}
        return summary | outcomes | found | {"read": read, "_profile": profile}

    def _drop_rows(self, database: Database, folder: Path) -> Summary:
        versioning = {column.name for column in self.table.read_columns} - set(self.table.names)
        columns = {
            name: column_type
            for name, column_type in database.columns(
                "SELECT * EXCLUDE (file_row_number) FROM parsed"
            ).items()
            if not name.startswith("_") and name not in versioning
        }
        context = {"table": self.table, "columns": columns}
        repeats = "versions" if self.table.key else "repeats"
        database.table("repeated", sql(f"staging/{repeats}", **context))
        database.table("dropped", sql("staging/dropped", **context))
        dropped = database.write("SELECT _file, file_row_number FROM dropped", folder / "dropped.parquet")
        database.write(sql("staging/rejected", **context), folder / "rejected.parquet")
        if self.table.name == "encounters":
            database.write(sql("staging/doubtful_encounters"), folder / "doubtful.parquet")
        return {"columns": columns, "_has_dropped": dropped["rows"] > 0}

    def rows_query(self) -> str:
        return staged_query(self.folder, self.summary)

    def limits(self) -> dict[str, object]:
        checks, summary = self.project.settings.checks, self.summary
        released = release_summary(current_link(self.project.output)).get("staged_rows", {})
        floor = math.ceil(round(released.get(self.table.name, 0) * (1 - checks.max_shrink), 6))
        return {
            "max_rejected": max(checks.max_rejected_rows, int(checks.max_rejected_share * summary["read"])),
            # A floor that is met is left out of the check's hash, or each release would outdate the check.
            "min_rows": floor if summary["rows"] < floor else 0,
        }

    def wording(self) -> dict[str, object]:
        errors = (found for found in self.summary["findings"] if found["severity"] == "error")
        files = self.extract.summary["files"]
        return {
            "subject": ", ".join(files[:3]) + (" and others" if len(files) > 3 else "") or self.table.name,
            "reasons": "; ".join(f"{found['check_name']} ({found['rows']:,})" for found in errors),
            "rejected_file": (self.folder / "rejected.parquet").relative_to(self.project.folder),
        }

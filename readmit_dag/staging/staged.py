"""The rules that compare a table's rows, and the account of every row read."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from readmit_dag.database import Database, connect, parquet, sql
from readmit_dag.settings.project import CheckLimits, Project
from readmit_dag.staging import merges
from readmit_dag.staging.findings import causes_first, described
from readmit_dag.storage.files import hard_link
from readmit_dag.storage.summaries import Summary
from readmit_dag.tables import Table

# The ids that a table with a key has lost by deletion. It is there only if it has rows.
DELETED_FILE = "deleted.parquet"


def _parts(folder: Path, kind: str, options: str = "") -> str:
    return parquet(*sorted((folder / kind).iterdir()), options=f", union_by_name = true{options}")


def _all_rows(table: Table, folder: Path) -> str:
    return merges.with_surviving_ids(_parts(folder, "rows", ", file_row_number = true"), table, folder)


@dataclass(frozen=True)
class ParsedTable:
    """Each part of a table, typed: a file in `rows/` and one in `malformed/`, in the order of `parts`.

    `owners/` has each encounter's patients past and present, for the parts that leave out replaced rows.
    """

    table: Table
    folder: Path
    parts: list[str]
    rows_read: int
    # By part, the names of the source files that it reads.
    files: dict[str, list[str]]


@dataclass(frozen=True)
class StagedTable:
    """It is its parts less a list of dropped rows, so a night's new file rewrites no old one."""

    table: Table
    folder: Path
    summary: Summary

    def rows_query(self) -> str:
        dropped = parquet(self.folder / "dropped.parquet") if self.summary["_has_dropped"] else None
        columns = self.summary["columns"]
        return sql(
            "staging/staged",
            rows=_all_rows(self.table, self.folder),
            dropped=dropped,
            columns=columns,
            has_unexplained_numbers=self.summary.get("_profile", {}).get("unexplained_numbers"),
        )

    def files(self) -> list[Path]:
        """All that `rows_query` reads."""
        lists = (self.folder / name for name in ("dropped.parquet", merges.MERGES_FILE, merges.MOVES_FILE))
        return [*(self.folder / "rows").iterdir(), *filter(Path.exists, lists)]


def stage_table(
    project: Project,
    parsed: ParsedTable,
    referenced: Sequence[StagedTable],
    first_future_day: str | None,
    folder: Path,
) -> Summary:
    """`referenced` are the tables whose ids this one holds."""
    table = parsed.table
    for part in (parsed.folder / "rows").iterdir():
        hard_link(part, folder / "rows" / part.name)
    with connect(project, {"first_future_day": first_future_day, "files": parsed.parts}) as database:
        for other in referenced:
            database.view(other.table.name, other.rows_query())
            rejected = parquet(other.folder / "rejected.parquet")
            ids = sql("staging/rejected_ids", table=other.table, rejected=rejected)
            database.view(f"rejected_{other.table.name}", ids)
            merges.inherit(other.folder, folder)
        database.view("parsed", _all_rows(table, folder))
        database.view("malformed", f"FROM {_parts(parsed.folder, 'malformed')}")
        deleted = {other.table.name: merges.listed(other.folder / DELETED_FILE) for other in referenced}
        summary = _drop_rows(database, table, deleted, folder)
        database.view("staged", StagedTable(table, folder, summary).rows_query())
        if table.name == "encounters":
            _write_for_later_steps(database, parsed, folder)
        counts = database.row(sql("staging/profile", table=table, columns=summary["columns"]))
        mapping = project.source.mapping(table.name)
        findings = causes_first(
            described(counted, table, mapping, parsed.files)
            for counted in database.rows(sql("staging/findings", table=table))
        )
        recognised = database.rows(
            sql("staging/recognised", table=table, own_measures=project.settings.measures)
        )
    outcomes = {name: counts[name] for name in ("rows", "duplicate", "superseded", "rejected")}
    read = parsed.rows_read
    profile = counts | {"read": read, "unaccounted": read - sum(outcomes.values())}
    found = {"findings": findings, "recognised": recognised}
    return summary | outcomes | found | {"read": read, "_profile": profile}


def _drop_rows(database: Database, table: Table, deleted: dict[str, str | None], folder: Path) -> Summary:
    unstaged = {column.name for column in table.unstaged}
    columns = {
        name: column_type
        for name, column_type in database.columns("SELECT * EXCLUDE (file_row_number) FROM parsed").items()
        if not name.startswith("_") and name not in unstaged
    }
    compared = [*columns, *unstaged & {"merged_into"}]
    repeats = "versions" if table.key else "repeats"
    database.table("repeated", sql(f"staging/{repeats}", table=table, columns=compared))
    if table.name == "patients":
        merges.merge_records(database, table, compared, folder)
    database.table("dropped", sql("staging/dropped", table=table, columns=columns, deleted=deleted))
    if table.key:
        merges.write_any(
            database, sql("staging/deleted", table=table, deleted=deleted), folder / DELETED_FILE
        )
    dropped = database.write("SELECT _file, file_row_number FROM dropped", folder / "dropped.parquet")
    database.write(sql("staging/rejected", table=table, columns=columns), folder / "rejected.parquet")
    return {"columns": columns, "_has_dropped": dropped["rows"] > 0}


def _write_for_later_steps(database: Database, parsed: ParsedTable, folder: Path) -> None:
    """What the encounters that were not staged still tell: of possible returns, and of moves."""
    doubtful = sql("staging/doubtful_encounters", merges=merges.listed(folder / merges.MERGES_FILE))
    database.write(doubtful, folder / "doubtful.parquet")
    owners = _parts(parsed.folder, "owners") if (parsed.folder / "owners").exists() else None
    merges.write_moves(database, owners and merges.with_surviving_ids(owners, parsed.table, folder), folder)


def row_limits(staged: StagedTable, checks: CheckLimits, rows_last_released: int) -> dict[str, object]:
    """The parameters of the suite on row counts."""
    floor = math.ceil(round(rows_last_released * (1 - checks.max_shrink), 6))
    return {
        "max_rejected": max(
            checks.max_rejected_rows, int(checks.max_rejected_share * staged.summary["read"])
        ),
        # A floor that is met is left out of the check's hash, or each release would outdate the check.
        "min_rows": floor if staged.summary["rows"] < floor else 0,
    }

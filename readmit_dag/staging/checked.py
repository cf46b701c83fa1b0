"""The extract as it stood at `as_of`. Cohorts and features read nothing else."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from readmit_dag.database import Database, connect, parquet, sql
from readmit_dag.settings.project import Project
from readmit_dag.sources.text_files import squashed
from readmit_dag.staging.staged import StagedTable
from readmit_dag.storage.summaries import Summary


@contextmanager
def _connect(project: Project, staged: Mapping[str, StagedTable]) -> Iterator[Database]:
    with connect(project, {"as_of": project.as_of, "is_shifted": project.source.is_shifted}) as database:
        for name, rows in staged.items():
            database.view(f"staged_{name}", rows.rows_query())
            if rows.table.own_time:
                database.view(
                    "all_facts" if name == "facts" else name, sql("checked/events", table=rows.table)
                )
        if "facts" in staged:
            database.set(outside_scores=list(map(squashed, project.outside_scores)))
            database.view("facts", sql("checked/facts"))
        database.view("patients", sql("checked/patients", private=staged["patients"].table.private))
        yield database


def write_checked_extract(project: Project, staged: Mapping[str, StagedTable], folder: Path) -> Summary:
    """Only the encounters are written. The other tables are views of the staged ones."""
    with _connect(project, staged) as database:
        is_omop = project.source.format == "omop"
        database.set(latest_at=database.value(sql("checked/latest_arrival")), is_omop=is_omop)
        # Shifted dates have no common last day.
        has_forced_ends = is_omop and not (project.as_of or project.source.is_shifted)
        database.view("seen_encounters", sql("checked/seen_encounters", has_forced_ends=has_forced_ends))
        written = database.write(sql("checked/encounters"), folder / "encounters.parquet")
        database.view("encounters", f"FROM {parquet(folder / 'encounters.parquet')}")
        habits = database.row(sql("checked/habits", has_measurements="measurements" in staged))
        return written | database.row(sql("checked/summary")) | {"_habits": habits}


@dataclass(frozen=True)
class CheckedExtract:
    project: Project
    staged: Mapping[str, StagedTable]
    folder: Path
    summary: Summary
    is_simulated: bool

    @property
    def id(self) -> str:
        return self.folder.name

    @property
    def ends_at(self) -> str | None:
        """None where dates are shifted."""
        return self.summary["ends_at"]

    @contextmanager
    def connect(self) -> Iterator[Database]:
        """A database with a view of each checked table, under the table's name."""
        with _connect(self.project, self.staged) as database:
            database.view("encounters", f"FROM {parquet(self.folder / 'encounters.parquet')}")
            database.set(extract_ends_at=self.ends_at, **self.summary["_habits"])
            doubtful = self.staged["encounters"].folder / "doubtful.parquet"
            database.view("doubtful_encounters", f"FROM {parquet(doubtful)}")
            yield database

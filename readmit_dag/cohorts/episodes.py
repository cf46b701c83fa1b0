"""Episodes: the records of one visit or stay, merged."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from readmit_dag.database import Database, parquet, sql
from readmit_dag.staging.checked import CheckedExtract
from readmit_dag.storage.summaries import Summary


def write_episodes(extract: CheckedExtract, merges_transfers: bool, folder: Path) -> Summary:
    with extract.connect() as database:
        database.set(merges_transfers=merges_transfers)
        database.write(sql("cohorts/episode_members"), folder / "episode_members.parquet")
        database.view("episode_members", f"FROM {parquet(folder / 'episode_members.parquet')}")
        return database.write(sql("cohorts/episodes"), folder / "episodes.parquet")


@dataclass(frozen=True)
class Episodes:
    extract: CheckedExtract
    merges_transfers: bool
    folder: Path

    @contextmanager
    def connect(self) -> Iterator[Database]:
        """A database with the checked tables, `episodes` and `episode_members`."""
        with self.extract.connect() as database:
            database.set(merges_transfers=self.merges_transfers)
            self.show_in(database)
            yield database

    def show_in(self, database: Database, patients: str | None = None) -> None:
        """`patients` names a table of the only ones to show."""
        only = f"SEMI JOIN {patients} USING (patient_id)" if patients else ""
        for name in ("episodes", "episode_members"):
            database.view(name, f"FROM {parquet(self.folder / f'{name}.parquet')} {only}")

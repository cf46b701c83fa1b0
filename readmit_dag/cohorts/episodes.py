"""Episodes: the records of one visit or stay, merged."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from pathlib import Path

from readmit_dag.cohorts import recent
from readmit_dag.database import Database, parquet, sql
from readmit_dag.staging.checked import CheckedExtract
from readmit_dag.storage.summaries import Summary

_RECENT = "recent"


def write_episodes(extract: CheckedExtract, merges_transfers: bool, folder: Path) -> Summary:
    with extract.connect() as database:
        database.set(merges_transfers=merges_transfers)
        database.write(sql("cohorts/episode_members"), folder / "episode_members.parquet")
        database.view("episode_members", f"FROM {parquet(folder / 'episode_members.parquet')}")
        written = database.write(sql("cohorts/episodes"), folder / "episodes.parquet")
        database.view("episodes", f"FROM {parquet(folder / 'episodes.parquet')}")
        if extract.ends_at:
            recent.write_copies(database, extract.staged, folder / _RECENT)
        return written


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
        copies = self.folder / _RECENT
        folder = copies if patients and recent.has_all(database, copies, patients) else self.folder
        for name in ("episodes", "episode_members"):
            database.view(name, f"FROM {parquet(folder / f'{name}.parquet')} {only}")

    def narrowed_to(self, database: Database, patients: str) -> AbstractContextManager[None]:
        """For work on the patients of that table alone. In the block, big tables may lack the others."""
        return recent.narrowed(database, self.folder / _RECENT, patients)

"""Episodes: the records of one visit or stay, merged."""

from pathlib import Path

from readmit_dag.etl.checked import Checked
from readmit_dag.etl.database import Database, parquet, sql
from readmit_dag.settings.cohort import Transfers
from readmit_dag.store.step import Step, Summary

COHORT_CODE = ("etl", "settings", "sql/macros.sql", "sql/cohorts")


class Episodes(Step):
    code, libraries = COHORT_CODE, ("duckdb",)

    def __init__(self, checked: Checked, transfers: Transfers) -> None:
        self.checked, self.merges_transfers = checked, transfers == "merge"
        name = "episodes" if self.merges_transfers else "episodes_split_at_transfers"
        super().__init__(checked.run, name, [checked])
        self.description = "Encounters of one patient and kind that overlap or touch, merged" + (
            ", as are stays joined by a transfer." if self.merges_transfers else "."
        )

    def build(self, folder: Path) -> Summary:
        with self.checked.connect() as database:
            database.set(merges_transfers=self.merges_transfers)
            database.write(sql("cohorts/episode_members"), folder / "episode_members.parquet")
            database.view("episode_members", f"FROM {parquet(folder / 'episode_members.parquet')}")
            return database.write(sql("cohorts/episodes"), folder / "episodes.parquet")

    def show_in(self, database: Database, patients: str | None = None) -> None:
        """`patients` names a table of the only ones to show."""
        only = f"SEMI JOIN {patients} USING (patient_id)" if patients else ""
        database.set(merges_transfers=self.merges_transfers)
        for name in ("episodes", "episode_members"):
            database.view(name, f"FROM {parquet(self.folder / f'{name}.parquet')} {only}")

"""The step that copies the source database, before anything reads it."""

from collections.abc import Collection

from readmit_dag.pipeline.step import Run, Step
from readmit_dag.sources.pulled import last_pull
from readmit_dag.storage.hashing import digest
from readmit_dag.storage.summaries import Summary
from readmit_dag.tables import Table


class PullStep(Step):
    """Only the server knows what has changed, so each run pulls once. Later steps hash the pulled files."""

    description = "The source database's tables and columns in use, copied from one read-only snapshot."

    def __init__(self, run: Run, tables: Collection[Table], in_use: Collection[str]) -> None:
        super().__init__(run, "pull")
        self.tables, self.in_use = tables, in_use

    @property
    def _pieces(self) -> dict[str, dict[str, tuple[int, str]]]:
        record = last_pull(self.project.output)
        return {name: table.pieces for name, table in record.tables.items()} if record else {}

    @property
    def key(self) -> str:
        return digest({name: sorted(pieces.items()) for name, pieces in self._pieces.items()})

    @property
    def summary(self) -> Summary:
        counts = {name: sum(rows for rows, _ in pieces.values()) for name, pieces in self._pieces.items()}
        return {"rows": sum(counts.values()), "tables": counts}

    def is_up_to_date(self) -> bool:
        record = last_pull(self.project.output)
        return record is not None and record.pulled_at == self.run.now

    def update(self) -> bool:
        from readmit_dag.sources.pulling import pull

        def show(name: str) -> None:
            self.run.on_progress(f"pull/{name}")

        return not self.is_up_to_date() and pull(self.project, self.tables, self.in_use, self.run.now, show)

"""What a page may read."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import polars as pl

from readmit_dag.training.files import SCORES, SIMPLE_RULE
from readmit_dag.training.rows import at_discharge, read_frame

Row = dict[str, Any]


def is_row_level(columns: Iterable[str]) -> bool:
    return not {"encounter_id", "patient_id", "row"}.isdisjoint(columns)


def _without_hidden_figures(table: pl.DataFrame) -> pl.DataFrame:
    if "is_hidden" not in table:
        return table
    return table.with_columns(pl.when(~pl.col("is_hidden")).then(pl.col(pl.Float64)).name.keep())


class Results:
    """A study's result tables. Those with a row per patient are not among them, so no page can show one."""

    def __init__(self, folder: Path) -> None:
        self.tables = {
            path.stem: _without_hidden_figures(read_frame(path))
            for path in folder.iterdir()
            if not is_row_level(pl.scan_parquet(path, glob=False, hive_partitioning=False).collect_schema())
        }
        self.study = self.tables["studies"].row(0, named=True)

    def rows(self, table: str) -> list[Row]:
        """None, where the study has no such table."""
        return self.tables[table].to_dicts() if table in self.tables else []

    @property
    def has_curves(self) -> bool:
        """Not where the events are so few that a curve would be one step."""
        return len(self.rows("flagging")) > 1

    @property
    def in_use(self) -> str:
        """The candidate whose risks the worklist and the form give."""
        return SIMPLE_RULE if self.study.get("skill") == "rule" else self.study["model"]

    def named(self, model: str) -> str:
        """A candidate as a sentence names it."""
        if model == SIMPLE_RULE:
            return f"the simple rule ({rule})" if (rule := self.study.get("rule")) else "the simple rule"
        return "the HOSPITAL score" if model in SCORES else "the model"

    def named_briefly(self, model: str) -> str:
        return self.named(model).partition(" (")[0]

    def at_discharge(self, table: str, window: int | None) -> pl.DataFrame:
        return self.tables[table].filter(at_discharge(window))

    def metrics(
        self, model: str, split: str, window: int | None, subgroup: str | None = None
    ) -> dict[str, Row]:
        rows = self.tables["metrics"].filter(
            at_discharge(window), pl.col("subgroup").eq_missing(subgroup), model=model, split=split
        )
        return {row["metric"]: row for row in rows.to_dicts()}

    def of_chosen(self, split: str = "test", subgroup: str | None = None) -> dict[str, Row]:
        return self.metrics(self.study["model"], split, self.study["window_days"], subgroup)

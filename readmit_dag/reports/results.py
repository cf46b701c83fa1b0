"""What a page may read."""

from pathlib import Path
from typing import Any

import polars as pl

from readmit_dag.studies.rows import read_frame


class Results:
    """A study's result tables. The one with a row per patient is not among them, so no page can show it."""

    def __init__(self, folder: Path) -> None:
        self.tables = {path.stem: read_frame(path) for path in folder.iterdir() if path.stem != "predictions"}
        self.study = self.tables["studies"].row(0, named=True)

    def at_discharge(self, table: str, window: int | None) -> pl.DataFrame:
        is_first = pl.col("checkpoint_days").fill_null(0) == 0
        return self.tables[table].filter(is_first, pl.col("window_days").eq_missing(window))

    def metrics(self, model: str, split: str, window: int | None) -> dict[str, dict[str, Any]]:
        rows = self.at_discharge("metrics", window).filter(
            pl.col("subgroup").is_null(), model=model, split=split
        )
        return {row["metric"]: row for row in rows.to_dicts()}

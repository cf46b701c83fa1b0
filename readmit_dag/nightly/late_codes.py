"""Gives each prediction point to the study's own model or, if it awaits its codes, to the companion's."""

from collections.abc import Iterator

import polars as pl

from readmit_dag.cohorts.episodes import Episodes
from readmit_dag.database import Database
from readmit_dag.features.table import write_features
from readmit_dag.scoring.scorer import Scorer
from readmit_dag.settings.companions import uncoded_of
from readmit_dag.settings.study import Study
from readmit_dag.training.rows import read_frame


def features_at(database: Database, episodes: Episodes, study: Study, points: str) -> pl.DataFrame:
    """`points` is a query."""
    asked, found = database.scratch / "points.parquet", database.scratch / "features.parquet"
    database.write(points, asked)
    write_features(episodes, study, asked, found)
    return read_frame(found)


def by_scorer(
    database: Database,
    episodes: Episodes,
    study: Study,
    rows: pl.DataFrame,
    own: Scorer,
    before_coding: Scorer | None,
) -> Iterator[tuple[Scorer, pl.DataFrame]]:
    """Each scorer with its features. `rows` are the study's own at `points`. It reads `uncoded` too."""
    awaiting = database.frame("SELECT encounter_id FROM points SEMI JOIN uncoded USING (encounter_id)")
    if before_coding is None or awaiting.is_empty():
        yield own, rows
        return
    yield own, rows.join(awaiting, "encounter_id", "anti", maintain_order="left")
    yield (
        before_coding,
        features_at(
            database, episodes, uncoded_of(study), "FROM points SEMI JOIN uncoded USING (encounter_id)"
        ),
    )

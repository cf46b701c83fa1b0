"""Gives each prediction point to the study's own model or, if it awaits its codes, to the companion's."""

from collections.abc import Iterator
from pathlib import Path

import polars as pl

from readmit_dag.cohorts.episodes import Episodes
from readmit_dag.database import Database, parquet
from readmit_dag.features.families import KEY_COLUMNS
from readmit_dag.features.table import write_features
from readmit_dag.scoring.scorer import Scorer
from readmit_dag.settings.companions import uncoded_of
from readmit_dag.settings.study import Study
from readmit_dag.training.rows import read_frame


def features_at(
    database: Database, episodes: Episodes, study: Study, points: str, made: Path | None = None
) -> pl.DataFrame:
    """`points` is a query. Those that are in the study's table of features `made` are taken from there."""
    if made is None:
        asked, found = database.scratch / "points.parquet", database.scratch / "features.parquet"
        database.write(points, asked)
        write_features(episodes, study, asked, found)
        return read_frame(found)
    keys, taken = KEY_COLUMNS if study.windows else KEY_COLUMNS[:1], database.scratch / "taken.parquet"
    using = f"USING ({', '.join(keys)})"
    database.write(f"FROM {parquet(made)} SEMI JOIN ({points}) {using}", taken)
    parts, others = [read_frame(taken)], f"FROM ({points}) ANTI JOIN {parquet(taken)} {using}"
    if database.value(f"SELECT EXISTS ({others})"):
        parts.append(features_at(database, episodes, study, others))
    return pl.concat(parts).sort(keys)


def by_scorer(
    database: Database,
    episodes: Episodes,
    study: Study,
    own: Scorer,
    before_coding: Scorer | None,
    made: Path | None = None,
) -> Iterator[tuple[Scorer, pl.DataFrame]]:
    """Each scorer with its features at `points`. It reads `uncoded` too."""
    awaiting, coded = (f"FROM points {join} JOIN uncoded USING (encounter_id)" for join in ("SEMI", "ANTI"))
    if before_coding is None or not database.value(f"SELECT EXISTS ({awaiting})"):
        yield own, features_at(database, episodes, study, "FROM points", made)
        return
    yield own, features_at(database, episodes, study, coded, made)
    yield before_coding, features_at(database, episodes, uncoded_of(study), awaiting)

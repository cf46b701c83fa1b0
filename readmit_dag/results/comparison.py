"""The model beside an outside score, on the held-out rows that have both."""

import numpy as np
import polars as pl

from readmit_dag.cohorts.points import INDEX_EPISODES_FILE
from readmit_dag.cohorts.prepared import OUTSIDE_SCORES_FILE
from readmit_dag.cohorts.table import CohortTable
from readmit_dag.database import parquet, sql
from readmit_dag.evaluation.bootstrap import estimate, resample
from readmit_dag.evaluation.disclosure import SMALLEST_COUNT, can_show_part
from readmit_dag.evaluation.metrics import Scored, discrimination
from readmit_dag.settings.compare import Compare
from readmit_dag.sources.reading import plain_name
from readmit_dag.sources.text_files import squashed
from readmit_dag.training.rows import read_frame

_FIGURES = [f"{name}{end}" for name in ("ours", "theirs", "difference") for end in ("", "_low", "_high")]
_SCHEMA = pl.Schema(
    {"title": pl.String, "metric": pl.String, "rows": pl.Int64, "rows_lacking": pl.Int64}
    | dict.fromkeys(_FIGURES, pl.Float64)
    | {"has_earlier_scores": pl.Boolean}
)
# More than this share of scores from before the stay or visit is worth telling.
_EARLIER_SHARE = 0.1


def outside_scores(cohort: CohortTable, compare: Compare) -> pl.DataFrame:
    """As each stood at the time of prediction. `is_earlier` marks one from before its episode began."""
    if cohort.episodes is None:
        return read_frame(cohort.folder / OUTSIDE_SCORES_FILE)
    with cohort.connect() as database:
        if compare.column:
            column = plain_name(compare.column)
            return database.frame(sql("results/outside_column", column=column, known=compare.known))
        database.set(name=squashed(compare.name), max_age_days=compare.max_age_days)
        episodes = parquet(cohort.folder / INDEX_EPISODES_FILE)
        return database.frame(sql("results/outside_fact", index_episodes=episodes))


def _figures(rows: pl.DataFrame, resamples: int, seed: int) -> dict[str, dict[str, float | None]]:
    """By metric. Both see the same resamples of patients, so the difference is a paired one."""
    labels, patients = rows["label"].to_numpy(), rows["patient_id"].rank("dense").to_numpy() - 1
    count = int(patients.max()) + 1
    statistics = {
        name: discrimination(Scored(labels, rows[name].to_numpy(), patients, count))
        for name in ("risk", "score")
    }
    found = resample(statistics, count, resamples, seed)
    figures = {}
    for metric, ours in found["risk"].items():
        theirs = found["score"][metric]
        values = [value for each in (ours, theirs, ours - theirs) for value in estimate(each)]
        figures[metric] = dict(zip(_FIGURES, values, strict=True))
    return figures


def comparison_table(
    held_out: pl.DataFrame, scores: pl.DataFrame, compare: Compare, resamples: int, seed: int
) -> pl.DataFrame:
    """`held_out` has the chosen model's predictions. With too few events, there are only counts."""
    rows = held_out.join(scores.drop_nulls("score"), "encounter_id", maintain_order="left")
    rows = rows.with_columns(pl.col("score") * (-1 if compare.lower_is_riskier else 1))
    lacking, earlier = held_out.height - rows.height, rows["is_earlier"].sum()
    line = {
        "title": compare.title or compare.name.replace("_", " "),
        "rows": held_out.height,
        "rows_lacking": lacking if can_show_part(lacking, held_out.height) else None,
        "has_earlier_scores": earlier >= max(SMALLEST_COUNT, _EARLIER_SHARE * rows.height),
    }
    if np.bincount(rows["label"].to_numpy().astype(int), minlength=2).min() < SMALLEST_COUNT:
        return pl.DataFrame([line | {"metric": "auroc"}], _SCHEMA)
    figures = _figures(rows, resamples, seed)
    return pl.DataFrame([line | {"metric": metric} | figures[metric] for metric in figures], _SCHEMA)

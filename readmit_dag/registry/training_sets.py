"""Freezes the rows that a model is trained and judged on, and later tells how they have changed."""

from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path

from readmit_dag.cohorts.table import CohortTable
from readmit_dag.database import connect, parquet, sql
from readmit_dag.features.table import FeatureTable
from readmit_dag.registry.records import TrainingSet, TrainingSetRecord
from readmit_dag.storage.summaries import write_summary
from readmit_dag.training.files import LEAST_HELD_OUT, LEAST_TO_TRAIN, ROWS_FILE


def has_enough_events(cohort: CohortTable) -> bool:
    counts = cohort.summary
    return (
        min(counts["train_events"], counts["train_non_events"]) >= LEAST_TO_TRAIN
        and min(counts["test_events"], counts["test_non_events"]) >= LEAST_HELD_OUT
    )


def freeze(features: FeatureTable, because: str, now: datetime, folder: Path) -> None:
    cohort, study = features.cohort, features.study
    variables = {"seed": study.seed, "max_rows": cohort.project.effort.max_training_rows}
    with connect(cohort.project, variables) as database:
        database.view("model_rows", features.model_rows())
        snapshot = sql(
            "training/snapshot",
            names=features.names,
            is_prepared=study.table,
            has_deaths=study.has_hospital_deaths,
        )
        written = database.write(snapshot, folder / ROWS_FILE)
        labelled = database.value("SELECT count(label) FROM model_rows")
    record = TrainingSetRecord(
        rows=written["rows"],
        columns=written["columns"],
        sampled_out=labelled - written["rows"],
        frozen_at=now.isoformat(timespec="seconds"),
        because=because,
        extract=cohort.origin.extract,
        extract_ends_at=cohort.origin.extract_ends_at,
        is_simulated=cohort.origin.is_simulated,
        _features=features.folder.name,
    )
    write_summary(folder, record)


@dataclass(frozen=True)
class Changes:
    """A training set against the same rows as they are now. See sql/training/changes.sql for the counts."""

    rows: int = 0
    changed: int = 0
    gone: int = 0
    events: int = 0
    relabelled: int = 0
    comparable: int = 0
    joined: int = 0
    joined_share: float = 0
    # By feature: the share of the later rows in which it has another value. None where no row is left.
    changed_shares: dict[str, float | None] = field(default_factory=dict)
    # Features that are now absent or of another type, and those that are new.
    lost: list[str] = field(default_factory=list)
    gained: list[str] = field(default_factory=list)


def changes_since(training_set: TrainingSet, features: FeatureTable) -> Changes:
    with connect(
        features.cohort.project, {"is_sampled": bool(training_set.record["sampled_out"])}
    ) as database:
        database.view("model_rows", features.model_rows())
        database.view("snapshot", f"FROM {parquet(training_set.file)}")
        then, now = training_set.record["columns"], database.columns("FROM model_rows")
        kept = [name for name in features.names if then.get(name) == now[name]]
        counts = database.row(sql("training/changes", names=kept))
    counts["changed_shares"] = dict(zip(kept, counts["changed_shares"], strict=True))
    lost = [name for name in then if now.get(name) != then[name]]
    return Changes(**counts, lost=lost, gained=[name for name in features.names if name not in then])

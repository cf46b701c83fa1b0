"""Freezes the rows that a model is trained and judged on, and later tells how they have changed."""

from dataclasses import dataclass, field, replace
from datetime import datetime
from pathlib import Path

from readmit_dag.cohorts.table import CohortTable
from readmit_dag.cohorts.wider import learns_from_wider
from readmit_dag.database import Database, connect, parquet, sql
from readmit_dag.features.table import FeatureTable
from readmit_dag.registry.records import TrainingSet, TrainingSetRecord
from readmit_dag.registry.wider_rows import freeze_wider_rows
from readmit_dag.storage.releases import COHORT_FILE, FEATURES_FILE
from readmit_dag.storage.summaries import write_summary
from readmit_dag.training.files import LEAST_HELD_OUT, LEAST_TO_TRAIN, ROWS_FILE, WIDER_FILE


def has_enough_events(cohort: CohortTable) -> bool:
    counts = cohort.summary
    return (
        min(counts["train_events"], counts["train_non_events"]) >= LEAST_TO_TRAIN
        and min(counts["test_events"], counts["test_non_events"]) >= LEAST_HELD_OUT
    )


def freeze(features: FeatureTable, because: str, now: datetime, folder: Path) -> None:
    cohort, study, effort = features.cohort, features.study, features.cohort.project.effort
    variables = {"seed": study.seed, "max_rows": effort.max_training_rows}
    with connect(cohort.project, variables) as database:
        database.view("model_rows", features.model_rows())
        written = database.write(features.snapshot_query(features.names), folder / ROWS_FILE)
        labelled = database.value("SELECT count(label) FROM model_rows")
        to_train_on = database.value("SELECT count(label) FROM model_rows WHERE split = 'train'")
    room = effort.room_for_wider_rows(to_train_on) if learns_from_wider(study) else 0
    record = TrainingSetRecord(
        rows=written["rows"],
        columns=written["columns"],
        sampled_out=labelled - written["rows"],
        wider_rows=freeze_wider_rows(features, room, folder / WIDER_FILE) if room else 0,
        _wider_digest=cohort.summary.get("_wider_digest"),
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

    def also_in(self, other: "Changes") -> "Changes":
        """Only as far as the other comparison found them too."""
        shares = dict(self.changed_shares)
        for name, share in shares.items():
            if share and (other_share := other.changed_shares.get(name)) is not None:
                shares[name] = min(share, other_share)
        counts = ("gone", "relabelled", "joined", "joined_share")
        least = {name: min(getattr(self, name), getattr(other, name)) for name in counts}
        return replace(self, changed_shares=shares, **least)


def changes_since(training_set: TrainingSet, features: FeatureTable) -> Changes:
    with connect(
        features.cohort.project, {"is_sampled": bool(training_set.record["sampled_out"])}
    ) as database:
        database.view("snapshot", f"FROM {parquet(training_set.file)}")
        return _changes(database, training_set.record["columns"], features)


def changes_since_release(published: Path, training_set: TrainingSet, features: FeatureTable) -> Changes:
    """`published` is the study's folder in a release whose model came from this training set."""
    with connect(features.cohort.project, {"is_sampled": False}) as database:
        files = {"cohort": parquet(published / COHORT_FILE), "features": parquet(published / FEATURES_FILE)}
        names = [name for name in database.columns(f"FROM {files['features']}") if name in features.names]
        frozen = database.frame(f"SELECT DISTINCT window_days FROM {parquet(training_set.file)}")
        windows = frozen["window_days"].drop_nulls().to_list()
        rows = sql("training/rows", **files, names=names, windows=windows, has_deaths=False)
        database.view("snapshot", f"FROM ({rows}) WHERE label IS NOT NULL")
        return _changes(database, database.columns("FROM snapshot"), features)


def _changes(database: Database, then: dict[str, str], features: FeatureTable) -> Changes:
    """`then` are the columns of the view `snapshot`."""
    database.view("model_rows", features.model_rows())
    now = database.columns("FROM model_rows")
    kept = [name for name in features.names if then.get(name) == now[name]]
    counts = database.row(sql("training/changes", names=kept))
    counts["changed_shares"] = dict(zip(kept, counts["changed_shares"], strict=True))
    lost = [name for name in then if now.get(name) != then[name]]
    return Changes(**counts, lost=lost, gained=[name for name in features.names if name not in then])

"""The record of every score given. A list whose scores are all there already is not added again."""

from datetime import datetime
from pathlib import Path

from readmit_dag.cohorts.table import Origin
from readmit_dag.database import connect, parquet, sql
from readmit_dag.registry.records import SavedModel
from readmit_dag.registry.state import SCORES_FILE, Registry
from readmit_dag.settings.project import Project
from readmit_dag.storage.manifests import folder_with_manifest
from readmit_dag.storage.summaries import write_summary


def score_history(registry: Registry) -> str | None:
    """A query for every score of a study, or None if it has none."""
    files = registry.score_files()
    return sql("registry/history", files=parquet(*files, options=", union_by_name = true")) if files else None


def has_unrecorded_scores(project: Project, registry: Registry, worklist: Path, origin: Origin) -> bool:
    with connect(project, {"is_dated": bool(origin.extract_ends_at)}) as database:
        rows = sql("registry/unrecorded", worklist=parquet(worklist), history=score_history(registry))
        return database.value(f"SELECT EXISTS ({rows})")


def record_scores(
    project: Project,
    registry: Registry,
    worklist: Path,
    origin: Origin,
    models: list[SavedModel],
    now: datetime,
    name: str,
) -> None:
    variables = {
        "extract": origin.extract,
        "model_ids": [model.id for model in models],
        "trained_through": [model.training_set.record["extract_ends_at"] for model in models],
        "run_at": now,
    }
    with (
        connect(project, variables) as database,
        folder_with_manifest(registry.scores_folder(name)) as folder,
    ):
        write_summary(
            folder, database.write(sql("registry/scores", worklist=parquet(worklist)), folder / SCORES_FILE)
        )

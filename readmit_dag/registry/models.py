"""Fits the chosen candidate, and keeps it in the state folder."""

import shutil
from collections.abc import Mapping
from datetime import datetime
from pathlib import Path

from readmit_dag.registry.records import SavedModel, TrainingSet
from readmit_dag.storage.manifests import folder_with_manifest
from readmit_dag.storage.summaries import read_summary, write_summary
from readmit_dag.training.files import OUT_OF_FOLD_FILE
from readmit_dag.training.fitted import Analysis
from readmit_dag.training.fitting import TrainingJob, fit_and_save
from readmit_dag.training.software import model_software


def save_model(
    job: TrainingJob,
    selection: Path,
    analyses: Mapping[str, Analysis],
    because: str,
    now: datetime,
    model: SavedModel,
) -> None:
    """`selection` is the folder of `cross_validate`, with what it told as its summary."""
    training_set, selected = TrainingSet(job.training_set), read_summary(selection)
    record = {
        "model_id": model.id,
        "training_set": training_set.id,
        "trained_at": now.isoformat(timespec="seconds"),
        "because": because,
        "effort": job.project.settings.effort,
        "software": model_software(),
        "is_sampled": bool(training_set.record["sampled_out"]),
    }
    with folder_with_manifest(model.folder) as folder:
        shutil.copyfile(selection / OUT_OF_FOLD_FILE, folder / OUT_OF_FOLD_FILE)
        write_summary(folder, record | selected | fit_and_save(job, selected, analyses, folder))

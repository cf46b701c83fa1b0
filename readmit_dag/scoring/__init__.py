"""Scores new rows with a project's model in service: `from readmit_dag.scoring import load_model`."""

from pathlib import Path

from readmit_dag.scoring.scorer import Scorer
from readmit_dag.settings.project import load_project
from readmit_dag.storage.releases import current_link, study_folder


def load_model(project: str | Path, study: str) -> Scorer:
    """The model of a study as the project last published it."""
    loaded = load_project(Path(project)).with_optional([study])
    (name,) = loaded.chosen_studies([study])
    return Scorer.published(loaded, study_folder(current_link(loaded.output), name))

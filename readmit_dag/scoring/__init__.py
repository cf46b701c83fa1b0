"""Scores new rows with a project's model in service: `from readmit_dag.scoring import load_model`."""

from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from readmit_dag.scoring.scorer import Scorer


def load_model(project: str | Path, study: str) -> "Scorer":
    """The model of a study as the project last published it."""
    from readmit_dag.scoring.scorer import Scorer
    from readmit_dag.settings.project import load_project

    return Scorer.published(load_project(Path(project)), study)

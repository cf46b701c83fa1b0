"""Scores new rows with a project's model in service: `from readmit_dag.scoring import load_model`."""

from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from readmit_dag.scoring.scorer import Scorer


def load_model(project: str | Path, study: str) -> "Scorer":
    """The model of a study as the project last published it."""
    from readmit_dag.scoring.scorer import Scorer
    from readmit_dag.settings.project import load_project
    from readmit_dag.store.releases import current_link

    loaded = load_project(Path(project))
    (name,) = loaded.chosen_studies([study])
    return Scorer.of_unit(loaded, current_link(loaded.output) / "studies" / name)

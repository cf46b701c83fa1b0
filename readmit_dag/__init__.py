"""From an EHR extract to checked cohorts, calibrated risk models and reports."""

from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from readmit_dag.notebook import OpenProject


def open_project(path: str | Path = ".") -> "OpenProject":
    """A project's cohorts, features, predictions, worklist and models, for a notebook or a script."""
    # Every command imports this package, and most need none of the two seconds of libraries below.
    from readmit_dag.notebook import OpenProject

    return OpenProject(Path(path))

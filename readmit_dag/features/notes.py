"""What a reader must know about a study's features."""

from readmit_dag.database import Database
from readmit_dag.settings.study import Study


def notes_on_features(database: Database, study: Study) -> list[str]:
    """`database` has the checked tables, and the study's `features`."""
    return []

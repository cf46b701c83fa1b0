"""Whether `output/state/` has been lost. A run would otherwise start it anew, and say nothing."""

from contextlib import suppress

import duckdb

from readmit_dag.database import open_warehouse
from readmit_dag.errors import ReadmitError
from readmit_dag.registry.state import SET_ASIDE_FOLDER, state_folder
from readmit_dag.settings.project import Project
from readmit_dag.storage.releases import DESCRIPTION_FILE, SCORER_FOLDER, WAREHOUSE_FILE, current_link


def _release_drew_on_state(project: Project) -> bool:
    release = current_link(project.output)
    if any(release.glob(f"studies/*/{SCORER_FOLDER}/{DESCRIPTION_FILE}")):
        return True
    # A study can have scores and no model in service. A damaged release is rebuilt, and proves nothing.
    with suppress(duckdb.Error), open_warehouse(project, release / WAREHOUSE_FILE) as database:
        return database.value("SELECT count(*) > 0 FROM results.scores")
    return False


def require_state(project: Project) -> None:
    state = state_folder(project.output)
    has_release = current_link(project.output).exists()
    has_models = any(any(each.glob("models/*/[0-9]*")) for each in (state, state / SET_ASIDE_FOLDER))
    if has_release and not has_models and _release_drew_on_state(project):
        raise ReadmitError(
            f"{state} is missing or holds no model, though the last release had models or scores. "
            "Restore it from a backup. To go on with new models and without the past scores, "
            "use `readmit run --accept`."
        )

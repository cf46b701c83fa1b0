"""Runs assets from the command line, in the project's own Dagster instance, so that its UI shows the run."""

import os
import shutil
from pathlib import Path

from readmit_dag.errors import DISK_FULL, ReadmitError
from readmit_dag.pipeline.graph import Graph
from readmit_dag.pipeline.step import Step
from readmit_dag.resources import resource
from readmit_dag.settings.project import Project
from readmit_dag.storage.files import write_text_atomically
from readmit_dag.storage.lock import make_private

_LEAST_FREE_BYTES = 5_000_000


def dagster_home(project: Project) -> Path:
    make_private(project)
    home = project.output / "dagster"
    if not (home / "dagster.yaml").exists():
        write_text_atomically(home / "dagster.yaml", resource("dag/dagster.yaml").read_text())
    os.environ["DAGSTER_DISABLE_TELEMETRY"] = "1"
    return home


def launch(graph: Graph, steps: list[Step]) -> None:
    """What went wrong in any step is left in `graph.problems`."""
    import dagster as dg

    from readmit_dag.dag.assets import asset_key
    from readmit_dag.dag.build import JOB_NAME, build_definitions

    # Dagster's own database fails obscurely when it cannot grow.
    if shutil.disk_usage(graph.run.project.output).free < _LEAST_FREE_BYTES:
        raise ReadmitError(DISK_FULL)
    job = build_definitions(lambda: graph, notifies=False).resolve_job_def(JOB_NAME)
    with dg.DagsterInstance.from_config(str(dagster_home(graph.run.project))) as instance:
        result = job.execute_in_process(
            instance=instance,
            asset_selection=[asset_key(step) for step in steps],
            raise_on_error=False,
            run_config={"loggers": {"console": {"config": {"log_level": "CRITICAL"}}}},
        )
    if not (result.success or graph.problems):
        raise ReadmitError(
            f"The run was interrupted. `readmit ui` shows its log, as run {result.run_id[:8]}."
        )

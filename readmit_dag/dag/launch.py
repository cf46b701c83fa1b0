"""Runs assets from the command line, in the project's own Dagster instance, so that its UI shows the run."""

import shutil
import tempfile
from contextlib import closing
from functools import partial
from pathlib import Path

import dagster as dg

from readmit_dag.dag.assets import ProjectAssets
from readmit_dag.dag.build import refresh_job
from readmit_dag.dag.event_log import OpenEventLog
from readmit_dag.dag.home import EVENTS_FOLDER, plain_path, prepare_home
from readmit_dag.dag.names import Names
from readmit_dag.dag.project_run import ProjectRun
from readmit_dag.dag.report_links import report_link
from readmit_dag.dag.upkeep import fail_killed_runs, forget_old_runs
from readmit_dag.errors import DISK_FULL, ReadmitError
from readmit_dag.pipeline.graph import Graph
from readmit_dag.pipeline.step import Step

_LEAST_FREE_BYTES = 5_000_000


def _instance(home: Path) -> dg.DagsterInstance:
    event_log = {
        "module": OpenEventLog.__module__,
        "class": OpenEventLog.__name__,
        "config": {"base_dir": str(home / EVENTS_FOLDER)},
    }
    return dg.DagsterInstance.local_temp(str(home), overrides={"event_log_storage": event_log})


def _execute(graph: Graph, steps: list[Step], instance: dg.DagsterInstance) -> dg.ExecuteInProcessResult:
    names, folder = Names(), graph.run.project.folder
    assets = ProjectAssets(names, partial(report_link, folder)).build(graph)
    selection = [names.key(step.name) for step in steps]
    if graph.release in steps:
        selection += map(names.outputs_key, {study for step in steps if (study := graph.study_of(step.name))})
    with closing(ProjectRun(folder, graph=graph)) as run:
        definitions = dg.Definitions(
            assets, jobs=[refresh_job(names, assets)], resources={names.resource: run}
        )
        return definitions.resolve_job_def(names.job).execute_in_process(
            instance=instance,
            asset_selection=selection,
            raise_on_error=False,
            run_config={"loggers": {"console": {"config": {"log_level": "CRITICAL"}}}},
        )


def launch(graph: Graph, steps: list[Step]) -> None:
    """The caller holds the project's lock. What went wrong in any step is left in `graph.problems`."""
    project = graph.run.project
    # Dagster's own database fails obscurely when it cannot grow.
    if shutil.disk_usage(project.output).free < _LEAST_FREE_BYTES:
        raise ReadmitError(DISK_FULL)
    with (
        tempfile.TemporaryDirectory() as scratch,
        _instance(plain_path(prepare_home(project), Path(scratch))) as instance,
    ):
        fail_killed_runs(instance, project)
        result = _execute(graph, steps, instance)
        forget_old_runs(instance, project)
    if not (result.success or graph.problems):
        raise ReadmitError(
            f"The run was interrupted. `readmit ui` shows its log, as run {result.run_id[:8]}."
        )

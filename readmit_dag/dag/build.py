"""Assembles Dagster's definitions. The command line, the UI and the schedule all run these."""

from collections.abc import Callable, Iterator

import dagster as dg

from readmit_dag.dag.assets import asset_key, build_assets, metadata
from readmit_dag.errors import ReadmitError
from readmit_dag.pipeline.graph import Graph
from readmit_dag.pipeline.notify import notify
from readmit_dag.storage.lock import project_lock

JOB_NAME = "refresh"


def _is_selected(key: dg.AssetKey, run: dg.DagsterRun | None) -> bool:
    assert run is not None
    is_whole_job = not (run.asset_selection or run.asset_check_selection)
    return is_whole_job or key in (run.asset_selection or ())


def _publish_despite_failed_studies(graph: Graph, context: dg.InitResourceContext) -> None:
    """Dagster skips all that follows a failure, but one failed study must not hold back the others."""
    key = asset_key(graph.release)
    if graph.has_only_study_problems and _is_selected(key, context.run):
        for release, is_new in graph.materialize([graph.release]):
            assert context.instance is not None
            context.instance.report_runless_asset_event(
                dg.AssetMaterialization(key, metadata=metadata(release, is_new))
            )


def _graph_resource(make_graph: Callable[[], Graph], notifies: bool) -> dg.ResourceDefinition:
    @dg.resource(description="The project's steps, held under its lock for the length of a run.")
    def locked_graph(context: dg.InitResourceContext) -> Iterator[Graph]:
        graph = make_graph()
        try:
            with project_lock(graph.run.project):
                yield graph
                _publish_despite_failed_studies(graph, context)
        except ReadmitError as error:
            graph.problems[graph.release.name] = str(error)
            raise
        finally:
            if notifies and graph.problems:
                notify(graph.run.project.folder, "\n".join(graph.explain_problems(graph.steps)))

    return locked_graph


def build_definitions(make_graph: Callable[[], Graph], notifies: bool = True) -> dg.Definitions:
    """The command line sends its own notice of a failure, since it can fail before any run begins."""
    graph = make_graph()
    settings = graph.run.project.settings
    job = dg.define_asset_job(JOB_NAME, description="Bring every study up to date, and publish.")
    nightly = dg.ScheduleDefinition(
        name="nightly",
        job=job,
        cron_schedule=f"{settings.nightly_at.minute} {settings.nightly_at.hour} * * *",
        execution_timezone=settings.timezone,
        default_status=dg.DefaultScheduleStatus.RUNNING,
    )
    return dg.Definitions(
        assets=build_assets(graph),
        jobs=[job],
        schedules=[nightly],
        resources={"graph": _graph_resource(make_graph, notifies)},
        # A process for each step would spend most of a run on imports.
        executor=dg.in_process_executor,
    )

"""Assembles Dagster's definitions. The command line, our own UI and a host's Dagster all run these."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

import dagster as dg

from readmit_dag.dag.assets import ProjectAssets
from readmit_dag.dag.names import Names
from readmit_dag.dag.project_run import ProjectResource
from readmit_dag.dag.report_links import report_link, report_links_sensor
from readmit_dag.pipeline.graph import Graph
from readmit_dag.pipeline.step import Run
from readmit_dag.settings.project import Project, load_project


def refresh_job(names: Names, assets: Sequence[dg.AssetsDefinition]) -> Any:
    """It leaves out a host's assets, and a host's checks on ours."""
    checks = dg.AssetSelection.checks(*(key for each in assets for key in each.check_keys))
    return dg.define_asset_job(
        names.job,
        selection=dg.AssetSelection.assets(*assets).without_checks() | checks,
        description="Bring every study up to date, and publish.",
        # A process for each op would spend much of a run on imports.
        executor_def=dg.in_process_executor,
    )


def project_defs(
    project: Project,
    names: Names,
    upstream: Sequence[Any] = (),
    reports_url: str | None = None,
    first: Sequence[dg.AssetsDefinition] = (),
    is_running: bool = False,
) -> dg.Definitions:
    """`first` are further assets of the job. `is_running` starts the schedule and the sensor."""

    def published_link(version: str, page: str) -> str:
        return f"{str(reports_url).rstrip('/')}/{page}"

    link = published_link if reports_url else partial(report_link, project.folder)
    assets = [*first, *ProjectAssets(names, link, [*upstream, *first]).build(Graph(Run(project)))]
    job, settings, status = (
        refresh_job(names, assets),
        project.settings,
        "RUNNING" if is_running else "STOPPED",
    )
    nightly = dg.ScheduleDefinition(
        name=names.name("nightly"),
        job=job,
        run_config={"resources": {names.resource: {"config": {"night": True}}}},
        cron_schedule=f"{settings.nightly_at.minute} {settings.nightly_at.hour} * * *",
        execution_timezone=settings.timezone,
        default_status=dg.DefaultScheduleStatus(status),
    )
    links = report_links_sensor(names.name("report_links"), project.folder, dg.DefaultSensorStatus(status))
    return dg.Definitions(
        assets=assets,
        jobs=[job],
        schedules=[nightly],
        sensors=[] if reports_url else [links],
        resources={names.resource: ProjectResource(folder=project.folder)},
    )


def build_defs(
    project: str | Path,
    prefix: str | Sequence[str] = (),
    upstream: Any = (),
    reports_url: str | None = None,
) -> dg.Definitions:
    """A project's assets, checks, job and stopped schedule, to merge into your own `Definitions`.

    Args:
        project: The folder with readmit.toml.
        prefix: Goes before every asset key and name. Each of several projects needs its own.
        upstream: The asset, or list of assets, that writes the project's files: anything that `deps` takes.
        reports_url: Where your web server shows the folder `publish_reports_to`, for the reports' links.
    """
    is_one = isinstance(upstream, str | dg.AssetKey | dg.AssetSpec | dg.AssetDep | dg.AssetsDefinition)
    assets = [upstream] if is_one else list(upstream or ())
    return project_defs(load_project(Path(project).expanduser()), Names(prefix), assets, reports_url)

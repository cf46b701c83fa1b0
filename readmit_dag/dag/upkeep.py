"""Keeps Dagster's history true and bounded: it fails the runs that were killed, and forgets old ones."""

import sqlite3
import time
from contextlib import closing, suppress
from datetime import datetime
from pathlib import Path

import dagster as dg

from readmit_dag.dag.home import EVENTS_FOLDER, home_folder, remove_database
from readmit_dag.dag.run_records import record_file
from readmit_dag.pipeline.notify import notify
from readmit_dag.settings.project import Project
from readmit_dag.storage.lock import ProjectInUseError, run_lock

RUNS_KEPT = 60
# A live run holds the project's lock, except while it starts and as it ends.
QUIET_SECONDS = 300
_IN_PROGRESS = [dg.DagsterRunStatus.STARTING, dg.DagsterRunStatus.STARTED, dg.DagsterRunStatus.CANCELING]


def _is_own(instance: dg.DagsterInstance, project: Project) -> bool:
    """Under another DAGSTER_HOME, the history is its owner's."""
    return Path(instance.root_directory).resolve() == home_folder(project.output).resolve()


def _unfinished_runs(instance: dg.DagsterInstance, project: Project) -> list[dg.RunRecord]:
    return [
        record
        for record in instance.get_run_records(dg.RunsFilter(statuses=_IN_PROGRESS))
        if _is_own(instance, project) or record_file(project.output, record.dagster_run.run_id).exists()
    ]


def _is_quiet(instance: dg.DagsterInstance, run: dg.DagsterRun) -> bool:
    last = instance.get_records_for_run(run.run_id, limit=1, ascending=False).records
    return not last or time.time() - last[0].timestamp > QUIET_SECONDS


def _fail(instance: dg.DagsterInstance, project: Project, record: dg.RunRecord) -> None:
    began = datetime.fromtimestamp(record.start_time or record.create_timestamp.timestamp(), project.zone)
    message = f"The run that began on {began:%Y-%m-%d at %H:%M} was killed before it finished."
    instance.report_run_failed(record.dagster_run, message)
    notify(project.folder, message)


def fail_killed_runs(instance: dg.DagsterInstance, project: Project) -> None:
    """For the holder of the project's lock, beside whom no run is alive. Dagster would queue behind them."""
    for record in _unfinished_runs(instance, project):
        _fail(instance, project, record)


def forget_old_runs(instance: dg.DagsterInstance, project: Project) -> None:
    """Deleting a run leaves its emptied database and its checks' results, so those are removed here."""
    events = home_folder(project.output) / EVENTS_FOLDER
    for run in instance.get_runs()[RUNS_KEPT:]:
        if run.status in (*_IN_PROGRESS, dg.DagsterRunStatus.QUEUED):
            continue
        instance.delete_run(run.run_id)
        remove_database(events / f"{run.run_id}.db")
        if (events / "index.db").exists():
            with closing(sqlite3.connect(events / "index.db", timeout=30)) as index, index:
                index.execute("DELETE FROM asset_check_executions WHERE run_id = ?", [run.run_id])


def upkeep_sensor(project: Project) -> dg.SensorDefinition:
    @dg.sensor(
        default_status=dg.DefaultSensorStatus.RUNNING,
        minimum_interval_seconds=60,
        description="Fails runs that were killed, which would block the queue, and forgets old runs.",
    )
    def upkeep(context: dg.SensorEvaluationContext) -> None:
        instance = context.instance
        if any(_is_quiet(instance, record.dagster_run) for record in _unfinished_runs(instance, project)):
            with suppress(ProjectInUseError), run_lock(project.output):
                for record in _unfinished_runs(instance, project):
                    if _is_quiet(instance, record.dagster_run):
                        _fail(instance, project, record)
        if _is_own(instance, project):
            forget_old_runs(instance, project)

    return upkeep

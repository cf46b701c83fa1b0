"""`check`, `run`, `night` and `ui`."""

import os
import signal
import sys
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from readmit_dag.cli import summaries
from readmit_dag.cli.checking import show_readiness
from readmit_dag.cli.console import log, progress, say
from readmit_dag.errors import ReadmitError, safe_message
from readmit_dag.pipeline.graph import Graph
from readmit_dag.pipeline.notify import notify
from readmit_dag.pipeline.release import ReleaseStep
from readmit_dag.pipeline.step import Run
from readmit_dag.pipeline.study_outputs import Stage
from readmit_dag.settings.project import load_project
from readmit_dag.storage.last_run import last_run, load_for_a_night, note_run
from readmit_dag.storage.lock import project_lock
from readmit_dag.storage.releases import (
    INPATIENTS_PAGE,
    REPORT_INDEX,
    WAREHOUSE_FILE,
    WORKLIST_PAGE,
    current_link,
    release_summary,
)

_SECONDS_WORTH_A_LINE = 1.0


def _log_long_step(name: str, seconds: float) -> None:
    if seconds >= _SECONDS_WORTH_A_LINE:
        log(f"{name} ({seconds:.0f} s)")


def _what_went_out(graph: Graph, release: ReleaseStep) -> str:
    """The last line of a run that had problems."""
    if not release.is_out:
        return "Nothing was published."
    if not graph.has_only_study_problems:
        return "The release itself was published."
    kept = "" if release.is_preview else "A study that fails keeps its last model and results. "
    return f"{kept}Any other studies were published."


def _execute(
    run: Run, studies: Sequence[str], until: Stage | None, notices: list[str], reads_all: bool = False
) -> None:
    """Adds the steps' notices to `notices`, also when it fails."""
    run.project.limit_polars()
    with project_lock(run.project), progress() as show:
        before = last_run(run.project.output)
        if not until:  # A night can fail before its first step.
            note_run(run.project.output, "started")
        graph = Graph(replace(run, on_progress=show), _log_long_step, reads_all)
        graph.notices = notices
        steps = graph.needed_for(studies, until or "reports")
        # Only Dagster's history tells of a run that was killed.
        if run.is_night and before and before.status == "published" and graph.is_up_to_date():
            list(graph.materialize(graph.steps))
        else:
            from readmit_dag.dag.launch import launch

            launch(graph, steps if until else [*steps, graph.release])
        release = graph.preview(studies, until) if until else graph.release
        is_intake_sound = not graph.problems or graph.has_only_study_problems
        if until and is_intake_sound:
            list(graph.materialize([release]))
    is_published = release.is_out
    # After a failed pull, the tables are still those of the last copy.
    if graph.checked and not any(pull.name in graph.problems for pull in graph.checked.pulls):
        summaries.show_extract(graph, with_findings=until is not None)
        if until:
            show_readiness(graph.checked, is_published)
    if is_published:
        summaries.show_studies(graph, release, studies)
        if not (graph.built or graph.problems):
            say("Nothing has changed, so nothing was recomputed.")
        summaries.show_night(graph)
        summaries.show_warnings(graph)
        say(f"Warehouse:   {release.link / WAREHOUSE_FILE}")
        if not until:
            say(f"Worklist:    {release.link / WORKLIST_PAGE}")
            if any(graph.studies[name].inpatients for name in studies):
                say(f"In hospital: {release.link / INPATIENTS_PAGE}")
            say(f"Report:      {release.link / REPORT_INDEX}")
        if release.copies and release.name not in graph.problems:
            say(f"Copied to:   {release.copies}")
        if (export := run.project.settings.export) and not until and release.name not in graph.problems:
            say(f"Exported:    to the database in {export.url_env}")
    if graph.problems:
        closing = _what_went_out(graph, release)
        raise ReadmitError("\n".join([*graph.explain_problems(graph.steps), closing]))


def check_project(folder: Path) -> None:
    project = load_project(folder)
    prepared = [name for name, study in project.studies.items() if study.table]
    _execute(Run(project), prepared, "cohorts", [], reads_all=True)


def run_project(
    folder: Path,
    studies: Sequence[str] = (),
    until: Stage | None = None,
    effort: str | None = None,
    retrain: bool = False,
    accept: bool = False,
    is_night: bool = False,
) -> None:
    failure = ""
    notices: list[str] = []
    try:
        load = load_project if until else load_for_a_night
        project = load(folder, **({"effort": effort} if effort else {}))
        usual = project.studies
        if studies:  # A run of some studies keeps the others, even one that ran only because it was named.
            published = release_summary(current_link(project.output)).get("studies", {})
            project = project.with_optional([*published, *studies])
        chosen = project.chosen_studies(studies)
        if until:  # A release keeps the other studies, and so their tables. A preview doesn't.
            project = replace(project, studies={name: project.studies[name] for name in chosen})
        run = Run(project, set(chosen if retrain else ()), accept=accept, is_night=is_night)
        _execute(run, chosen, until, notices)
        for name in (name for name in chosen if name not in usual and not until):
            say(f"{name} is published until the next run without --study. To keep it, add it to studies.")
    except Exception as error:
        failure = safe_message(error)
        raise
    finally:
        notify(folder, failure, notices)


def start_ui(folder: Path, port: int) -> None:
    from readmit_dag.dag.home import plain_path, prepare_home

    project = load_project(folder)
    home = plain_path(prepare_home(project))
    os.environ.update(READMIT_PROJECT=str(project.folder), DAGSTER_HOME=str(home))
    # Dagster warns of a dagster.yaml in the working folder, unless that has the very path of its home.
    os.chdir(home.parent if home.is_symlink() else home)
    # The UI has no login, so it listens on loopback only.
    command = ["dagster", "dev", "-m", "readmit_dag.definitions", "--host", "127.0.0.1", "--port", str(port)]
    # A script's background job inherits an ignored SIGINT, and Dagster would then ignore SIGTERM too.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    os.execv(sys.executable, [sys.executable, "-m", *command])

"""`models`: lists a project's models, and changes which is in service."""

from datetime import UTC, datetime
from pathlib import Path

from readmit_dag.cli.console import say, show_table
from readmit_dag.errors import SettingsError
from readmit_dag.settings.project import Project, load_project
from readmit_dag.settings.toml_files import suggest
from readmit_dag.store.lock import project_lock
from readmit_dag.store.state import Service, StudyState
from readmit_dag.store.step import read_summary


def _list(project: Project, studies: list[str]) -> None:
    rows, remarks = [], []
    for study in studies:
        state = StudyState(project.output, study)
        service = state.service()
        for model in state.all_models():
            record = read_summary(model)
            is_serving = service is not None and service.model == model.name
            status = ("pinned" if service and service.is_pinned else "in service") if is_serving else ""
            auroc = f"{record['out_of_fold_auroc']:.3f}"
            rows.append([study, model.name, record["trained_at"][:10], record["chosen"], auroc, status])
        remarks += [f"{study}: {service.model} is in service because {service.why}."] if service else []
    show_table(["Study", "Model", "Trained", "Candidate", "Out-of-fold AUROC", "Status"], rows)
    for remark in remarks:
        say(remark)


def _chosen(state: StudyState, pin: str | None, back: bool) -> str:
    log = state.service_log()
    if not log:
        raise SettingsError("That study has no model in service yet.")
    if back:
        older = [entry.model for entry in log if entry.model < log[-1].model]
        if not older:
            raise SettingsError(f"No model was in service before {log[-1].model}.")
        return max(older)
    known = [model.name for model in state.all_models()]
    found = [
        name for name in known if pin in (name, name.partition("-")[0], name.partition("-")[0].lstrip("0"))
    ]
    if pin and not found:
        raise SettingsError(f'--pin: no model "{pin}". {suggest(pin, known)}')
    return found[0] if pin else log[-1].model


def manage_models(folder: Path, study: str | None, pin: str | None, back: bool, unpin: bool) -> None:
    project = load_project(folder)
    studies = project.chosen_studies([study] if study else [])
    if not (project.output / "state").exists():
        raise SettingsError("This project has no models yet. Run `readmit run` first.")
    changes = [bool(pin), back, unpin].count(True)
    if changes > 1 or (changes and not study):
        raise SettingsError("Give --study, and one of --pin, --back and --unpin.")
    if changes and study:
        with project_lock(project):
            state = StudyState(project.output, study)
            why = "it was unpinned, and the next run will try the newest" if unpin else "it is pinned"
            now = datetime.now(UTC).isoformat(timespec="seconds")
            state.record(Service(_chosen(state, pin, back), not unpin, None, why, now))
    _list(project, studies)
    if changes:
        say("The worklist, the form and the report change with the next `readmit run`.")

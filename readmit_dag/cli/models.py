"""`models` lists a project's models and changes which is in service, and `backup` copies its state."""

from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path

from readmit_dag.cli.console import say, show_table
from readmit_dag.errors import DamagedStateError, SettingsError
from readmit_dag.registry import service as operations
from readmit_dag.registry.backup import back_up
from readmit_dag.registry.damage import set_damaged_aside
from readmit_dag.registry.renaming import absent_studies, carry_over, left_behind
from readmit_dag.registry.state import Registry, state_folder
from readmit_dag.settings.companions import owner_of, with_companions
from readmit_dag.settings.project import Project, load_project
from readmit_dag.storage.lock import project_lock


def _list(project: Project, studies: list[str]) -> None:
    rows, remarks = [], []
    for study in studies:
        registry = Registry(project.output, study)
        service, serving = registry.service(), registry.in_service()
        for model in registry.models():
            if file := model.damaged_file():
                rows.append([study, model.id, "", "", "", "damaged"])
                remarks.append(str(DamagedStateError(file)))
                continue
            record = model.record
            status = ("pinned" if service and service.is_pinned else "in service") if model == serving else ""
            auroc = f"{record['out_of_fold_auroc']:.3f}"
            rows.append([study, model.id, record["trained_at"][:10], record["chosen"], auroc, status])
        if service:
            remarks.append(
                f"{study}: {service.model} is {'in' if serving else 'out of'} service because {service.why}."
            )
        owner = Registry(project.output, owner_of(study)).service()
        if service and owner and owner.is_pinned and not service.is_pinned:
            remarks.append(f"{owner_of(study)} is pinned, but {study} is not. It takes a pin of its own.")
    show_table(["Study", "Model", "Trained", "Candidate", "Out-of-fold AUROC", "Status"], rows)
    for remark in [*dict.fromkeys(remarks), *map(left_behind, absent_studies(project))]:
        say(remark)


def _require_state(project: Project) -> None:
    if not state_folder(project.output).exists():
        raise SettingsError("This project has no models yet. Run `readmit run` first.")


def back_up_state(folder: Path, target: Path) -> None:
    project = load_project(folder)
    _require_state(project)
    with project_lock(project):
        back_up(project.output, target)
    say(f"Copied to {target}, which holds patient data. To restore it, put it in place of output/state.")


def manage_models(
    folder: Path,
    study: str | None,
    pin: str | None,
    back: bool,
    unpin: bool,
    renamed_from: str | None,
    sets_aside: bool,
) -> None:
    project = load_project(folder).with_optional([owner_of(study)] if study else [])
    with_models = replace(project, studies=with_companions(project))
    chosen = with_models.chosen_studies([study] if study else [])
    studies = [name for name in with_models.studies if name in chosen or owner_of(name) in chosen]
    _require_state(project)
    changes = [bool(pin), back, unpin, bool(renamed_from)].count(True)
    if changes > 1 or (changes and not study):
        raise SettingsError("Give --study, and one of --pin, --back, --unpin and --renamed-from.")
    if sets_aside:
        with project_lock(project):
            moved = set_damaged_aside(project.output, datetime.now(UTC))
        say("\n".join(f"Set aside: {path}" for path in moved) or "There was no damaged file to set aside.")
    if changes and study:
        with project_lock(project):
            registry, now = Registry(project.output, study), datetime.now(UTC)
            if renamed_from:
                carry_over(project, owner_of(renamed_from), owner_of(study))
            elif pin:
                operations.pin(registry, pin, now)
            else:
                (operations.go_back if back else operations.unpin)(registry, now)
    _list(project, studies)
    if changes or sets_aside:
        say("The worklist, the form and the report change with the next `readmit run`.")

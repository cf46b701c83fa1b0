"""A study's history is kept under its name. This tells of one that is left behind, and carries it over."""

from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import replace
from datetime import datetime, timedelta

from readmit_dag.errors import DamagedStateError, SettingsError
from readmit_dag.registry.definition import definition_of
from readmit_dag.registry.flags import rename_flags
from readmit_dag.registry.state import Registry, set_aside, state_folder, studies_in_state
from readmit_dag.settings.companions import companions_of, owner_of
from readmit_dag.settings.project import Project
from readmit_dag.settings.study import Study
from readmit_dag.settings.study_files import is_optional, own_studies, packaged_studies
from readmit_dag.settings.toml_files import suggest

_REMINDED_FOR = timedelta(days=14)


def absent_studies(project: Project) -> list[str]:
    """Those with a history that the project no longer runs."""
    return [
        name
        for name in studies_in_state(project.output)
        if name == owner_of(name) and name not in project.studies
    ]


def left_behind(old: str, new: str = "NEW_NAME") -> str:
    if is_optional(old):
        return (
            f"{old} runs only when it is named. Its models, pin and scores are kept. "
            "To have it in every release, add it to studies in readmit.toml."
        )
    return (
        f"{old} is no longer among the studies. Its models, pin and scores are kept, and no other study uses "
        f"them. If it was renamed, `readmit models --study {new} --renamed-from {old}` carries them over."
    )


def _decided_at(project: Project, study: str) -> list[datetime]:
    with suppress(DamagedStateError):
        return [datetime.fromisoformat(entry.at) for entry in Registry(project.output, study).service_log()]
    return []


def reminders(project: Project, published: Collection[str], now: datetime) -> Iterator[tuple[str, str]]:
    """Each absent study to tell of, and the words. `published` are the studies of the last release.

    It is told of when it leaves. If its file has gone too, it is for as long as a later study is new.
    """
    for old in absent_studies(project):
        since = max([now - _REMINDED_FOR, *_decided_at(project, old)])
        begun = {name: min(_decided_at(project, name), default=None) for name in project.studies}
        new = [name for name, at in begun.items() if at and at > since]
        has_file = old in packaged_studies() | own_studies(project.folder)
        if old in published or (new and not has_file):
            yield old, left_behind(old, *new if len(new) == 1 else ())


def carry_over(project: Project, old: str, new: str) -> None:
    """Models that `new` has had meanwhile are set aside, and its scores stay. It is safe to repeat."""
    if old in project.studies:
        raise SettingsError(
            f"--renamed-from: {old} is still one of the project's studies, and needs its history."
        )
    if old not in (absent := absent_studies(project)):
        raise SettingsError(f'--renamed-from: no study "{old}" has left a history. {suggest(old, absent)}')
    rename_flags(project.output, old, new)
    # The study's own history goes last, since it is what tells that there is any left.
    for study in (*companions_of(project, project.studies[new]), project.studies[new]):
        _move(project, old + study.name.removeprefix(new), study)


def _move(project: Project, old: str, study: Study) -> None:
    _accept_name(project, old, study)
    new = study.name
    state = state_folder(project.output)
    for kind in ("training_sets", "definitions", "scores"):
        for path in sorted((state / kind / old).glob("[!.]*")):
            target = state / kind / new / path.name
            target.parent.mkdir(exist_ok=True)
            if not target.exists():
                path.rename(target)
    for kind in ("models", "service"):
        source, target = state / kind / old, state / kind / new
        if source.exists():
            if target.exists():
                set_aside(project.output, target)
            source.rename(target)


def _accept_name(project: Project, old: str, study: Study) -> None:
    """The name is part of a definition's method, and a change of it alone is no reason to retrain."""
    registry = Registry(project.output, old)
    before = definition_of(project, study.model_copy(update={"name": old})).method
    after = definition_of(project, study).method
    for training_set in registry.training_sets():
        for definition in registry.definitions(training_set):
            if definition.method == before:
                registry.accept(training_set, replace(definition, method=after))

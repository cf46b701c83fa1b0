"""Brings a state folder of format 1 up to date.

Each file is replaced in one step, and can be read both before and after. The new stamp comes last, so the
run after a killed one finishes the job. A damaged file is left as it is, for its own study to report.
"""

import json
import re
from contextlib import suppress
from dataclasses import replace

from readmit_dag.cohorts.outcomes import outcome_in_words
from readmit_dag.errors import DamagedStateError
from readmit_dag.registry.definition import UNKNOWN, Definition, definition_of, unknown_definition
from readmit_dag.registry.records import SavedModel, TrainingSet
from readmit_dag.registry.state import Registry, stamp_format, state_folder
from readmit_dag.settings.project import Project
from readmit_dag.settings.study import Study
from readmit_dag.storage.files import file_written_atomically
from readmit_dag.storage.manifests import MANIFEST_FILE, damaged_file, write_manifest
from readmit_dag.storage.releases import DESCRIPTION_FILE, SCORER_FOLDER, current_link, study_folder
from readmit_dag.storage.summaries import read_summary
from readmit_dag.training.files import MODEL_FILE
from readmit_dag.training.model_files import upgraded


def migrate(project: Project) -> None:
    state = state_folder(project.output)
    for file in [path for path in state.rglob("*") if path.is_file()]:
        is_model = file.name == MODEL_FILE and not file.parent.name.startswith(".")
        is_model = is_model and not damaged_file(file.parent, MODEL_FILE)
        # Format 1 linked a model's files into the store and the releases, where damage would reach them.
        if is_model or file.stat().st_nlink > 1:
            content = upgraded(file.read_bytes()) if is_model else file.read_bytes()
            with file_written_atomically(file) as scratch:
                scratch.write_bytes(content)
    for folder in state.glob("training_sets/[!.]*"):
        registry = Registry(project.output, folder.name)
        for training_set in registry.training_sets():
            # Without its summary, a training set gets no definition, and its values are compared.
            with suppress(DamagedStateError, FileNotFoundError, ValueError, KeyError):
                if not registry.definitions(training_set):
                    registry.accept(training_set, _definition(project, registry, training_set))
        _write_manifests(registry)
    stamp_format(project.output)


def _write_manifests(registry: Registry) -> None:
    stored: list[SavedModel | TrainingSet] = [*registry.models(), *registry.training_sets()]
    whole = [each.folder for each in stored if not each.damaged_file()]
    for folder in [*whole, *(file.parent for file in registry.score_files())]:
        if not (folder / MANIFEST_FILE).exists():
            write_manifest(folder)


def _definition(project: Project, registry: Registry, training_set: TrainingSet) -> Definition:
    """Format 1 kept only hashes of SQL text. The newest model is taken to be of the study as it is now."""
    frozen, study, newest = (
        read_summary(training_set.folder),
        project.studies.get(registry.study),
        registry.newest_model(),
    )
    effort = frozen["_definition"]["the effort changed"]
    if study is None:
        return unknown_definition(effort)
    now = definition_of(project, study)
    assumed = replace(now, inputs=UNKNOWN, versions=dict.fromkeys(now.versions, 1), effort=effort)
    means_the_same = (
        newest and read_summary(newest.training_set_as_named().folder)["_meaning"] == frozen["_meaning"]
    )
    if means_the_same and _has_the_published_window(project, study):
        return assumed
    return replace(assumed, question=UNKNOWN, population=UNKNOWN, method=UNKNOWN)


def _has_the_published_window(project: Project, study: Study) -> bool:
    """The outcome may have been edited since. Its wording differs by version, but not its numbers."""
    file = study_folder(current_link(project.output), study.name) / SCORER_FOLDER / DESCRIPTION_FILE
    try:
        published = json.loads(file.read_text(encoding="utf-8"))["outcome"]
    except (FileNotFoundError, ValueError):
        return True
    return re.findall(r"\d+", published) == re.findall(r"\d+", outcome_in_words(study))

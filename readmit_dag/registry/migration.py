"""Brings a state folder of format 1 up to date.

Each file is replaced in one step, and can be read both before and after. The new stamp comes last, so the
run after a killed one finishes the job.
"""

import json
import re
from dataclasses import replace

from readmit_dag.cohorts.outcomes import outcome_in_words
from readmit_dag.registry.definition import Definition, definition_of
from readmit_dag.registry.records import TrainingSet
from readmit_dag.registry.state import Registry, stamp_format, state_folder
from readmit_dag.settings.project import Project
from readmit_dag.settings.study import Study
from readmit_dag.storage.files import file_written_atomically
from readmit_dag.storage.releases import DESCRIPTION_FILE, SCORER_FOLDER, current_link, study_folder
from readmit_dag.storage.summaries import read_summary
from readmit_dag.training.model_files import MODEL_FILE, upgraded

# It differs from every hash, so the next run compares the values.
_UNKNOWN = "unknown"


def migrate(project: Project) -> None:
    state = state_folder(project.output)
    for file in [path for path in state.rglob("*") if path.is_file()]:
        is_model = file.name == MODEL_FILE and not file.parent.name.startswith(".")
        # Format 1 linked a model's files into the store and the releases, where damage would reach them.
        if is_model or file.stat().st_nlink > 1:
            content = upgraded(file.read_bytes()) if is_model else file.read_bytes()
            with file_written_atomically(file) as scratch:
                scratch.write_bytes(content)
    for folder in state.glob("training_sets/[!.]*"):
        registry = Registry(project.output, folder.name)
        for training_set in registry.training_sets():
            if not registry.definitions(training_set):
                registry.accept(training_set, _definition(project, registry, training_set))
    stamp_format(project.output)


def _definition(project: Project, registry: Registry, training_set: TrainingSet) -> Definition:
    """Format 1 kept only hashes of SQL text. The newest model is taken to be of the study as it is now."""
    frozen, study, newest = (
        read_summary(training_set.folder),
        project.studies.get(registry.study),
        registry.newest_model(),
    )
    effort = frozen["_definition"]["the effort changed"]
    if study is None:
        return Definition(_UNKNOWN, _UNKNOWN, _UNKNOWN, {}, _UNKNOWN, effort)
    now = definition_of(project, study)
    assumed = replace(now, inputs=_UNKNOWN, versions=dict.fromkeys(now.versions, 1), effort=effort)
    means_the_same = newest and read_summary(newest.training_set.folder)["_meaning"] == frozen["_meaning"]
    if means_the_same and _has_the_published_window(project, study):
        return assumed
    return replace(assumed, question=_UNKNOWN, population=_UNKNOWN, method=_UNKNOWN)


def _has_the_published_window(project: Project, study: Study) -> bool:
    """The outcome may have been edited since. Its wording differs by version, but not its numbers."""
    file = study_folder(current_link(project.output), study.name) / SCORER_FOLDER / DESCRIPTION_FILE
    if not file.exists():
        return True
    published = json.loads(file.read_text(encoding="utf-8"))["outcome"]
    return re.findall(r"\d+", published) == re.findall(r"\d+", outcome_in_words(study))

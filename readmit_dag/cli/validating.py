"""`validate`: another project's models, judged on this project's data."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from readmit_dag.cli import summaries
from readmit_dag.cli.console import progress, say
from readmit_dag.errors import ReadmitError, SettingsError
from readmit_dag.pipeline.graph import Graph
from readmit_dag.pipeline.release import ReleaseStep
from readmit_dag.pipeline.step import Run
from readmit_dag.pipeline.study_outputs import ValidationSteps
from readmit_dag.registry.records import SavedModel
from readmit_dag.registry.state import Registry
from readmit_dag.settings.project import Project, load_project
from readmit_dag.settings.study import Study
from readmit_dag.settings.toml_files import suggest
from readmit_dag.storage.lock import project_lock
from readmit_dag.storage.releases import REPORT_INDEX, validation_link


def _saved_models(home: Project, names: Sequence[str]) -> dict[str, SavedModel]:
    """Each study's model in service."""
    serving = {name: Registry(home.output, name).in_service() for name in home.studies}
    saved = {name: model for name, model in serving.items() if model}
    if not saved:
        raise SettingsError(f"{home.folder} has no saved model. `readmit run` there would train them.")
    for name in names:
        if name not in saved:
            raise SettingsError(f'--study: {home.folder} has no model for "{name}". {suggest(name, saved)}')
    return {name: saved[name] for name in names or saved}


def _on_own_data(study: Study, project: Project) -> Study:
    """The model's own study defines the cohort. A prepared table and an outside score are this project's."""
    own = project.studies.get(study.name)
    study = study.model_copy(update={"compare": own and own.compare})
    if study.table and own and own.table:
        return study.model_copy(update={"table": own.table, "wording": own.wording})
    if study.table or not project.settings.source:
        needed = f"studies/{study.name}.toml with a [table]" if study.table else "a [source]"
        raise SettingsError(
            f"To validate {study.name}, {project.folder} needs {needed}. --study picks others."
        )
    return study


def _with_measures_of(home: Project, project: Project) -> Project:
    """A model must get each measure in the unit that it learned from."""
    own = project.settings.measures
    differing = {
        name: measure
        for name, measure in home.settings.measures.items()
        if name not in own or own[name].unit != measure.unit
    }
    if clashing := sorted(differing.keys() & own.keys()):
        name = clashing[0]
        raise SettingsError(
            f'readmit.toml: measures.{name}: the model needs unit = "{differing[name].unit}". '
            "Set that, and list your own unit under convert."
        )
    return replace(project, settings=project.settings.model_copy(update={"measures": differing | own}))


def validate_models(models_folder: Path, folder: Path, names: Sequence[str]) -> None:
    home, project = load_project(models_folder).with_optional(names), load_project(folder)
    project = _with_measures_of(home, project)
    project.limit_polars()
    saved = _saved_models(home, names)
    project = replace(project, studies={name: _on_own_data(home.studies[name], project) for name in saved})
    with project_lock(project), progress() as show:
        graph = Graph(Run(project, on_progress=show))
        validations = {
            name: ValidationSteps.after(graph.studies[name].features, saved[name]) for name in saved
        }
        steps = graph.needed_for(saved, "features")
        steps += [step for each in validations.values() for step in (each.evaluation, each.report)]
        list(graph.materialize(steps))
        if graph.problems:
            raise ReadmitError("\n".join([*graph.explain_problems(steps), "Nothing was published."]))
        release = ReleaseStep(graph.run, graph.checked, validations, (), link=validation_link(project.output))
        release.materialize()
    summaries.show_validation(validations)
    say(f"Report: {release.link / REPORT_INDEX}")

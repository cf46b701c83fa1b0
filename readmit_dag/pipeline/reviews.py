"""Holds a study's stored models against the study as it is now. It changes nothing in the registry."""

from dataclasses import asdict
from functools import cached_property
from pathlib import Path

from readmit_dag.pipeline.cohorts import FeaturesStep
from readmit_dag.pipeline.step import CachedStep
from readmit_dag.registry.definition import Definition, definition_of, unknown_definition
from readmit_dag.registry.records import SavedModel, TrainingSet
from readmit_dag.registry.retraining import Review
from readmit_dag.registry.state import Registry
from readmit_dag.registry.training_sets import Changes, changes_since, changes_since_release
from readmit_dag.storage.manifests import damaged_file
from readmit_dag.storage.releases import (
    COHORT_FILE,
    FEATURES_FILE,
    current_link,
    release_summary,
    study_folder,
)
from readmit_dag.storage.summaries import Summary
from readmit_dag.training.software import model_software


class _ChangesStep(CachedStep):
    def __init__(self, features: FeaturesStep, training_set: TrainingSet) -> None:
        super().__init__(features.run, f"changes/{features.study.name}", [features])
        self.features, self.training_set = features, training_set

    def inputs(self) -> object:
        return self.training_set.id, self.project.effort

    def build(self, folder: Path) -> Summary:
        return asdict(changes_since(self.training_set, self.features.output))


class _ChangesSinceReleaseStep(CachedStep):
    def __init__(self, features: FeaturesStep, training_set: TrainingSet, published: Path) -> None:
        super().__init__(features.run, f"changes_since_release/{features.study.name}", [features])
        self.features, self.training_set, self.published = features, training_set, published

    def inputs(self) -> object:
        return self.training_set.id, self.project.effort, self.published

    def build(self, folder: Path) -> Summary:
        return asdict(changes_since_release(self.published, self.training_set, self.features.output))


class _LoadStep(CachedStep):
    """What only loading a model can tell."""

    def __init__(self, features: FeaturesStep, model: SavedModel) -> None:
        super().__init__(features.run, f"loaded/{features.study.name}")
        self.model = model

    def inputs(self) -> object:
        return self.model.id

    def build(self, folder: Path) -> Summary:
        from readmit_dag.scoring.drivers import features_read_by
        from readmit_dag.training.reference_predictions import gives_the_same_risks
        from readmit_dag.training.risk_model import RiskModel

        columns = list(self.model.training_set.record["columns"])
        if not gives_the_same_risks(self.model.folder):
            return {"gives_the_same_risks": False, "inputs": columns}
        return {
            "gives_the_same_risks": True,
            "inputs": features_read_by(RiskModel.load(self.model.folder), columns),
        }


class Reviewer:
    def __init__(self, features: FeaturesStep) -> None:
        self._features = features

    @cached_property
    def registry(self) -> Registry:
        return Registry(self._features.project.output, self._features.study.name)

    @cached_property
    def definition(self) -> Definition:
        return definition_of(self._features.project, self._features.study)

    def review(self, model: SavedModel) -> Review:
        frozen = model.training_set
        is_same = frozen.record["_features"] == self._features.key
        changes = Changes() if is_same else Changes(**_ChangesStep(self._features, frozen).materialized())
        accepted, new_changes = self._accepted(frozen), changes
        is_edited = self.definition.differences(accepted) - {"method", "effort"}
        if is_edited and changes != Changes() and (published := self._published_with(model)):
            since = _ChangesSinceReleaseStep(self._features, frozen, published).materialized()
            new_changes = changes.also_in(Changes(**since))
        return Review(frozen, accepted, self.definition, self._features.output, changes, new_changes)

    def _published_with(self, model: SavedModel) -> Path | None:
        """The study's folder in the last release, if this model served there, and so was fit for its rows."""
        release, name = current_link(self._features.project.output).resolve(), self._features.study.name
        headline = release_summary(release).get("_units", {}).get(name, {}).get("headline") or {}
        files = tuple(str(study_folder(Path(), name) / file) for file in (COHORT_FILE, FEATURES_FILE))
        if headline.get("model_id") != model.id or damaged_file(release, files, files):
            return None
        return study_folder(release, name)

    def _accepted(self, training_set: TrainingSet) -> list[Definition]:
        """If they were lost, only the rows' values can tell what has changed."""
        return self.registry.definitions(training_set) or [unknown_definition(self.definition.effort)]

    def is_unchanged_by_upgrades(self, model: SavedModel) -> bool:
        is_same_software = model.record["software"] == model_software()
        return is_same_software or _LoadStep(self._features, model).materialized()["gives_the_same_risks"]

    def why_meaning_changed(self, model: SavedModel) -> str | None:
        return self.review(model).why_unusable(
            lambda: _LoadStep(self._features, model).materialized()["inputs"]
        )

    def why_unusable(self, model: SavedModel) -> str | None:
        service = self.registry.service()
        if service and service.is_withdrawn and not model.folder.exists():
            return "it was damaged"
        return self.why_meaning_changed(model) or (
            None if self.is_unchanged_by_upgrades(model) else "an upgrade has changed its risks"
        )

    def meaning_now(self, model: SavedModel) -> Definition:
        """What the registry accepts for the model's rows, once they are found to mean the same."""
        return self._accepted(model.training_set)[0].with_meaning_of(self.definition)

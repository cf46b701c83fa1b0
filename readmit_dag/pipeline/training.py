"""The `training_set`, `candidates`, `model` and `in_service` steps."""

import shutil
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from readmit_dag.pipeline.cohorts import FeaturesStep
from readmit_dag.pipeline.reviews import Reviewer
from readmit_dag.pipeline.step import Alerts, CachedStep, Step
from readmit_dag.registry.records import SavedModel, TrainingSet
from readmit_dag.registry.service import decide, notices_of
from readmit_dag.registry.state import FORMAT_VERSION, state_format
from readmit_dag.registry.training_sets import freeze, has_enough_events
from readmit_dag.settings.companions import owner_of
from readmit_dag.storage.hashing import digest
from readmit_dag.storage.summaries import Summary
from readmit_dag.training.files import OUT_OF_FOLD_FILE

if TYPE_CHECKING:
    from readmit_dag.training.fitting import TrainingJob

NO_MODEL = "too few events"


@dataclass(frozen=True)
class TrainingPlan:
    """What this run does about a study's model. With too few events for any, it has no training set."""

    training_set: TrainingSet | None = None
    # Either the newest model stands, or this says why another is trained.
    standing: SavedModel | None = None
    because: str = ""
    # What retraining waits for, where it is due and the model stands all the same.
    waits_for: str = ""


class TrainingSetStep(Step):
    def __init__(self, features: FeaturesStep, alerts: Alerts) -> None:
        super().__init__(features.run, f"training_set/{features.study.name}", [features, features.cohort])
        self.features, self.study, self.reviewer = features, features.study, Reviewer(features)
        self.description = f"{self.study.title}: the labelled rows, frozen until retraining is due."
        self._alerts = alerts

    @cached_property
    def plan(self) -> TrainingPlan:
        """It looks at the newest model, so one that failed its checks is not retrained every night."""
        reviewer = self.reviewer
        last = reviewer.registry.newest_model()
        if last is None:
            return self._retraining("there was no model yet")
        due, waits_for = self._why_due(last), ""
        if not due and (outdated := reviewer.review(last).why_outdated(self.run.now)):
            # A model must not learn from a feed that may be broken.
            if self._alerts():
                waits_for = "the warning about its feeds to end"
            else:
                due = outdated
        if due and (has_enough_events(self.features.cohort.output) or reviewer.why_meaning_changed(last)):
            return self._retraining(due, last)
        if not reviewer.is_unchanged_by_upgrades(last):
            return TrainingPlan(
                last.training_set, because="an upgrade changed the risks of the model before it"
            )
        return TrainingPlan(last.training_set, standing=last, waits_for="enough events" if due else waits_for)

    def _why_due(self, last: SavedModel) -> str | None:
        is_asked = owner_of(self.study.name) in self.run.retrain
        return "retraining was asked for" if is_asked else self.reviewer.review(last).why_redefined()

    def _retraining(self, because: str, last: SavedModel | None = None) -> TrainingPlan:
        if not has_enough_events(self.features.cohort.output):
            return TrainingPlan(because=because)
        name = digest(self.features.key, self.reviewer.definition, last and last.id)
        return TrainingPlan(self.reviewer.registry.training_set(name), because=because)

    @property
    def output(self) -> TrainingSet | None:
        return self.plan.training_set

    @property
    def key(self) -> str:
        return self.output.id if self.output else NO_MODEL

    @property
    def summary(self) -> Summary:
        return dict(self.output.record) if self.output else {"status": NO_MODEL}

    def is_up_to_date(self) -> bool:
        self.require_parents()
        if state_format(self.project.output) < FORMAT_VERSION:
            return False
        return self.output is None or self.output.folder.exists()

    def update(self) -> bool:
        if state_format(self.project.output) < FORMAT_VERSION:
            from readmit_dag.registry.migration import migrate

            migrate(self.project)
        if self.is_up_to_date():
            return False
        self.run.on_progress(self.name)
        with self.reviewer.registry.new_training_set(self.key, self.reviewer.definition) as folder:
            freeze(self.features.output, self.plan.because, self.run.now, folder)
        return True

    def job(self, step: Step) -> "TrainingJob":
        from readmit_dag.training.fitting import TrainingJob

        assert self.output is not None
        return TrainingJob(
            self.project,
            self.study,
            self.output.folder,
            # Only a study's own report has the check over time.
            self.features.cohort.output.has_real_dates and not self.study.role,
            lambda doing: self.run.on_progress(f"{step.name}: {doing}"),
        )


class CandidatesStep(CachedStep):
    def __init__(self, training: TrainingSetStep) -> None:
        super().__init__(training.run, f"candidates/{training.study.name}", [training])
        self.training = training
        self.description = f"{training.study.title}: every candidate cross-validated, and one chosen."

    def build(self, folder: Path) -> Summary:
        plan = self.training.plan
        if plan.training_set is None:
            return {"status": NO_MODEL}
        if plan.standing:
            shutil.copyfile(plan.standing.folder / OUT_OF_FOLD_FILE, folder / OUT_OF_FOLD_FILE)
            record = dict(plan.standing.record)
            return {key: record[key] for key in ("chosen", "out_of_fold_auroc", "candidates")}
        from readmit_dag.training.fitting import cross_validate

        return cross_validate(self.training.job(self), folder)


class ModelStep(Step):
    """The newest model."""

    def __init__(self, candidates: CandidatesStep) -> None:
        self.candidates, self.training, self.study = (
            candidates,
            candidates.training,
            candidates.training.study,
        )
        super().__init__(candidates.run, f"model/{self.study.name}", [candidates, self.training])
        self.description = f"{self.study.title}: the chosen candidate, fitted, calibrated and saved."

    @cached_property
    def output(self) -> SavedModel | None:
        plan = self.training.plan
        if plan.training_set is None:
            return None
        return plan.standing or self.training.reviewer.registry.next_model(self.candidates.key)

    @property
    def key(self) -> str:
        return self.output.id if self.output else NO_MODEL

    @property
    def summary(self) -> Summary:
        return dict(self.output.record) if self.output else {"status": NO_MODEL}

    def is_up_to_date(self) -> bool:
        return self.training.is_up_to_date() and (self.output is None or self.output.folder.exists())

    def update(self) -> bool:
        if self.output is None or self.is_up_to_date():
            return False
        from readmit_dag.papers import analysis
        from readmit_dag.registry.models import save_model

        self.run.on_progress(self.name)
        analyses = {name: analysis(name) for name in self.study.analyses}
        job, because = self.training.job(self), self.training.plan.because
        save_model(job, self.candidates.folder, analyses, because, self.run.now, self.output)
        return True


class InServiceStep(Step):
    """Its output is read from the service log, so what follows needs neither the cohort nor its features."""

    def __init__(self, newest: ModelStep) -> None:
        self.newest, self.study, self._reviewer = newest, newest.study, newest.training.reviewer
        super().__init__(newest.run, f"in_service/{self.study.name}", [newest])
        self.description = f"{self.study.title}: the model that scores, and that the report describes."
        self._notices: list[str] = []

    @property
    def output(self) -> SavedModel | None:
        return self._reviewer.registry.in_service()

    @property
    def key(self) -> str:
        return model.id if (model := self.output) else NO_MODEL

    @property
    def summary(self) -> Summary:
        return dict(model.record) if (model := self.output) else {"status": NO_MODEL}

    def is_up_to_date(self) -> bool:
        """The newest model was considered, and the one in service was found fit for the present settings."""
        registry, model = self._reviewer.registry, self.output
        if model is None:
            return self.newest.is_up_to_date() and self.newest.output is None
        service, newest = registry.service(), registry.newest_model()
        accepted = registry.definitions(model.training_set)
        is_decided = bool(service and newest and service.considered == newest.id)
        return is_decided and bool(accepted) and self._reviewer.meaning_now(model) in accepted

    def update(self) -> bool:
        registry = self._reviewer.registry
        service = decide(
            registry, self.newest.output, self._reviewer.why_unusable, self._failed_checks, self.run.now
        )
        if service:
            self._notices = list(notices_of(self.study.name, registry.service(), service))
            registry.record(service)
        if model := self.output:
            registry.accept(model.training_set, self._reviewer.meaning_now(model))
        return service is not None

    def notices(self) -> list[str]:
        return self._notices

    def _failed_checks(self, new: SavedModel, serving: SavedModel | None) -> list[str]:
        from readmit_dag.registry.gate import failed_checks

        return failed_checks(self.newest.training.features.output, new, serving)

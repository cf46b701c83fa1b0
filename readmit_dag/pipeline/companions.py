"""The steps of a study's companions, and the `inpatients` step."""

from dataclasses import dataclass
from pathlib import Path

from readmit_dag.cohorts.coding import write_uncoded_cohort
from readmit_dag.cohorts.mornings import write_mornings_cohort
from readmit_dag.pipeline.cohorts import EpisodesStep, ExtractCohortStep, FeaturesStep
from readmit_dag.pipeline.nightly import ScorerStep
from readmit_dag.pipeline.reporting import AccuracyStep
from readmit_dag.pipeline.step import Alerts, CachedStep
from readmit_dag.pipeline.training import CandidatesStep, InServiceStep, ModelStep, TrainingSetStep
from readmit_dag.settings.companions import owner_of
from readmit_dag.settings.study import Study
from readmit_dag.storage.summaries import Summary


class CompanionCohortStep(ExtractCohortStep):
    def build(self, folder: Path) -> Summary:
        write = write_mornings_cohort if self.study.role == "mornings" else write_uncoded_cohort
        return write(self.episodes.output, self.study, folder)


@dataclass(frozen=True)
class CompanionSteps:
    """In their order."""

    cohort: CompanionCohortStep
    features: FeaturesStep
    training: TrainingSetStep
    candidates: CandidatesStep
    model: ModelStep
    in_service: InServiceStep
    accuracy: AccuracyStep
    scorer: ScorerStep

    @classmethod
    def of(cls, study: Study, episodes: EpisodesStep, alerts: Alerts) -> "CompanionSteps":
        cohort = CompanionCohortStep(episodes.run, study, episodes)
        features = FeaturesStep(cohort)
        model = ModelStep(CandidatesStep(TrainingSetStep(features, alerts)))
        serving = InServiceStep(model)
        trained = model.training, model.candidates, model, serving
        return cls(cohort, features, *trained, AccuracyStep(serving), ScorerStep(serving))


class InpatientsStep(CachedStep):
    def __init__(self, mornings: CompanionSteps) -> None:
        self.mornings, self.study = mornings, mornings.cohort.study
        parents = [mornings.scorer, mornings.accuracy, mornings.cohort.episodes]
        super().__init__(mornings.cohort.run, f"inpatients/{owner_of(self.study.name)}", parents)
        self.description = f"{self.study.title}: the patients in hospital, ranked by risk."

    def inputs(self) -> object:
        return self.project.settings.worklist.contact_columns

    def require_parents(self) -> None:
        # The scorer's key doesn't change when its model stops being fit for the settings.
        self.mornings.in_service.require()
        super().require_parents()

    def build(self, folder: Path) -> Summary:
        scorer = self.mornings.scorer.load()
        if scorer is None:
            return {"why_none": "There are too few events for a model of mornings."}
        from readmit_dag.nightly.inpatients import write_inpatients

        listed = write_inpatients(self.mornings.cohort.episodes.output, self.study, scorer, folder)
        return listed | {"cautions": self.mornings.accuracy.summary["cautions"]}

"""A study's steps in a night between whole runs. They make its lists, and keep its model and its report."""

from dataclasses import dataclass, replace
from pathlib import Path

from readmit_dag.features.table import write_recent_features
from readmit_dag.nightly.freshness import RECENT_DAYS
from readmit_dag.pipeline.cohorts import FeaturesStep
from readmit_dag.pipeline.companions import CompanionSteps, InpatientsStep
from readmit_dag.pipeline.nightly import MonitoringStep, ScorerStep, ScoresStep, WorklistStep
from readmit_dag.pipeline.reporting import AccuracyStep
from readmit_dag.pipeline.step import Step
from readmit_dag.pipeline.study_outputs import Stage, StudySteps
from readmit_dag.pipeline.training import InServiceStep
from readmit_dag.staging.own_suites import own_suites
from readmit_dag.storage.releases import (
    FEATURES_FILE,
    RECENT_FEATURES_FILE,
    current_link,
    release_summary,
    study_folder,
)
from readmit_dag.storage.summaries import Summary


class RecentFeaturesStep(FeaturesStep):
    """For the list, drift and the look-up. It is no asset, since it is only a part of the features."""

    layer = "recent_features"

    @property
    def asset_name(self) -> str:
        return f"{FeaturesStep.layer}/{self.study.name}"

    def build(self, folder: Path) -> Summary:
        # A window of 30 days ends at a midnight, so the list reaches further back.
        return write_recent_features(self.cohort.output, RECENT_DAYS + 2, folder / FEATURES_FILE)

    def limits(self) -> dict[str, object]:
        return {"cohort_episodes": self.summary["_episodes"]}


class _KeptInServiceStep(InServiceStep):
    """The last whole run found its model fit for these settings."""

    def __init__(self, whole: InServiceStep, features: FeaturesStep) -> None:
        super().__init__(whole.newest)
        self.parents = [features]

    def is_up_to_date(self) -> bool:
        return True

    def update(self) -> bool:
        return False


def _at_night(companion: CompanionSteps, features: FeaturesStep) -> CompanionSteps:
    kept = _KeptInServiceStep(companion.in_service, features)
    scorer = ScorerStep(kept, features.cohort)
    return replace(companion, in_service=kept, accuracy=AccuracyStep(kept), scorer=scorer)


@dataclass(frozen=True)
class NightSteps(StudySteps):
    # The study's entry and folder in the last release.
    last: Summary
    last_folder: Path

    @classmethod
    def instead_of(cls, whole: StudySteps) -> "NightSteps":
        project, name = whole.cohort.project, whole.cohort.study.name
        # A project's own suite may judge the features as a whole, such as by their mean.
        is_judged = own_suites(project, whole.features.name)
        features = whole.features if is_judged else RecentFeaturesStep(whole.cohort)
        mornings, uncoded = (each and _at_night(each, features) for each in (whole.mornings, whole.uncoded))
        scorer = ScorerStep(_KeptInServiceStep(whole.in_service, features))
        scores = ScoresStep(WorklistStep(scorer, features, uncoded.scorer if uncoded else None))
        release = current_link(project.output).resolve()
        return replace(
            cls(
                **vars(whole),
                last=release_summary(release)["_units"][name],
                last_folder=study_folder(release, name),
            ),
            features=features,
            in_service=scorer.in_service,
            mornings=mornings,
            uncoded=uncoded,
            scorer=scorer,
            worklist=scores.worklist,
            scores=scores,
            monitoring=MonitoringStep(scores),
            inpatients=InpatientsStep(mornings) if mornings else None,
        )

    def until(self, stage: Stage) -> list[Step]:
        return self.of_each_night()

    @property
    def headline(self) -> Summary:
        return self.last["headline"]

    def whole_run(self) -> Summary:
        return self.last["whole_run"]

    def files(self, stage: Stage) -> dict[str, Path]:
        kept = {name: self.last_folder / name for name in self.whole_run()["files"]}
        return super().files(stage) | kept | {RECENT_FEATURES_FILE: self.features.output.file}

"""A project's steps for one run, and what became of them."""

import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress

from readmit_dag.errors import ReadmitError, safe_message
from readmit_dag.feeds.lost_state import require_state
from readmit_dag.pipeline.cohorts import EpisodesStep, ExtractCohortStep, FeaturesStep, PreparedCohortStep
from readmit_dag.pipeline.companions import CompanionSteps
from readmit_dag.pipeline.feeds import FeedsStep
from readmit_dag.pipeline.intake import CheckedExtractStep, FreshnessStep
from readmit_dag.pipeline.night import NightSteps
from readmit_dag.pipeline.night_plan import NightPlan, plan_night
from readmit_dag.pipeline.pulling import PullStep
from readmit_dag.pipeline.release import ReleaseStep
from readmit_dag.pipeline.step import CachedStep, Run, Step
from readmit_dag.pipeline.study_outputs import Stage, StudySteps
from readmit_dag.settings.companions import companions_of, owner_of
from readmit_dag.settings.study import Study


class Graph:
    def __init__(
        self,
        run: Run,
        on_built: Callable[[str, float], None] = lambda name, seconds: None,
        reads_all: bool = False,
    ) -> None:
        self.run, self.on_built = run, on_built
        self.checked = CheckedExtractStep(run, reads_all) if run.project.settings.source else None
        self.freshness = [FreshnessStep(self.checked)] if self.checked else []
        self.feeds = FeedsStep(self.checked) if self.checked else None
        self._episodes: dict[str, EpisodesStep] = {}
        self.studies = {name: self._study_steps(study) for name, study in run.project.studies.items()}
        # By step: why it was not built, or what its check found.
        self.problems: dict[str, str] = {}
        self.warnings: dict[str, list[str]] = {}
        # What someone must be told, though nothing failed.
        self.notices: list[str] = []
        self.built: list[str] = []
        # Those of them that were built side by side, before their turn.
        self.built_ahead: set[str] = set()
        # A night has one, once its extract has passed the checks.
        self.night_plan: NightPlan | None = None
        self._has_state = run.accept
        self._failed_studies: set[str] = set()
        self.release = ReleaseStep(run, self.checked, self.studies, self._failed_studies, alerts=self._alerts)

    def _study_steps(self, study: Study) -> StudySteps:
        if study.cohort is None or self.checked is None:
            return StudySteps.after(FeaturesStep(PreparedCohortStep(self.run, study)))
        transfers = study.cohort.transfers
        episodes = self._episodes.setdefault(transfers, EpisodesStep(self.checked, transfers))
        companions = {
            str(each.role): CompanionSteps.of(each, episodes, self._alerts)
            for each in companions_of(self.run.project, study)
        }
        return StudySteps.after(
            FeaturesStep(ExtractCohortStep(self.run, study, episodes)), self._alerts, **companions
        )

    def renew(self, studies: Iterable[str]) -> None:
        """After another process has built them. A step remembers whether its model was due."""
        self.studies.update({name: self._study_steps(self.run.project.studies[name]) for name in studies})

    def _alerts(self) -> list[str]:
        return self.feeds.alerts() if self.feeds else []

    def plan_night(self) -> None:
        """After the intake. Nothing changes in a run that is no night."""
        if self.run.is_night and self.checked and self.night_plan is None:
            self.follow(plan_night(self.checked, self.studies, self._alerts()))

    def follow(self, plan: NightPlan) -> None:
        self.night_plan = plan
        self.studies.update({name: NightSteps.instead_of(self.studies[name]) for name in plan.spared})

    def take_up_last_night(self) -> None:
        """Before a release that leaves studies out. A list that a night made of this extract is not stale."""
        if self.checked is None or self.night_plan:
            return
        left_out = {
            name: steps
            for name, steps in self.studies.items()
            if name not in self._failed_studies and not steps.is_ready("reports")
        }
        with suppress(ReadmitError):  # the release reports an extract that is not sound
            for name in plan_night(self.checked, left_out, self._alerts()).spared:
                if (night := NightSteps.instead_of(left_out[name])).is_ready("reports"):
                    self.studies[name] = night

    def is_up_to_date(self) -> bool:
        """Whether every step is built and has passed its check. It plans the night on the way."""
        try:
            for step in self.intake:
                step.require()
            self.plan_night()
            for step in self.steps:
                step.require()
        except Exception:  # the step meets it again when it is built, and reports it then
            return False
        return True

    @property
    def intake(self) -> list[Step]:
        """From the extract to `checked`, and what watches it."""
        if self.checked is None or self.feeds is None:
            return []
        staged = list(self.checked.staged.values())
        read = [*self.checked.pulls, *(table.extract for table in staged)]
        return [*read, *staged, self.checked, *self.freshness, self.feeds]

    @property
    def episodes(self) -> list[Step]:
        return list(self._episodes.values())

    @property
    def steps(self) -> list[Step]:
        of_studies = [step for study in self.studies.values() for step in study.until("reports")]
        return [*self.intake, *self.episodes, *of_studies, self.release]

    def needed_for(self, studies: Iterable[str], stage: Stage) -> list[Step]:
        chosen = [step for name in studies for step in self.studies[name].until(stage)]
        episodes = [step for step in self.episodes if any(step in other.parents for other in chosen)]
        # Later nights learn nothing from a preview.
        intake = [step for step in self.intake if step is not self.feeds or stage == "reports"]
        return [*intake, *episodes, *chosen]

    def preview(self, studies: Iterable[str], stage: Stage) -> ReleaseStep:
        chosen = {name: self.studies[name] for name in studies}
        return ReleaseStep(self.run, self.checked, chosen, self._failed_studies, until=stage)

    @property
    def has_only_study_problems(self) -> bool:
        return bool(self.problems) and all(self.study_of(name) for name in self.problems)

    def study_of(self, step_name: str) -> str | None:
        layer, _, name = owner_of(step_name).partition("/")
        return name if name in self.studies and layer not in ("extract", "staged") else None

    def add_problem(self, step_name: str, problem: str) -> None:
        self.problems[step_name] = problem
        if study := self.study_of(step_name):
            self._failed_studies.add(study)

    def materialize(self, steps: Iterable[Step]) -> Iterator[tuple[Step, bool]]:
        """Yield each step that has an output, and whether it is new. A failure stops only what reads it."""
        unbuilt: set[Step] = set()
        for step in steps:
            if unbuilt.intersection(step.parents):
                unbuilt.add(step)
                continue
            started = time.monotonic()
            try:
                self._require_state(step)
                is_new = step.materialize()
                problem = "\n".join(step.failures())
                self.notices += step.notices()
                self.warnings[step.name] = [each for found in step.warnings().values() for each in found]
            except Exception as error:
                unbuilt.add(step)
                problem = safe_message(error)
            if problem:
                self.add_problem(step.name, problem)
            if step not in unbuilt:
                if is_new:
                    self.built.append(step.name)
                    self.on_built(step.name, time.monotonic() - started)
                yield step, is_new or step.name in self.built_ahead

    def _require_state(self, step: Step) -> None:
        """Before the first step that could begin a new state folder, or publish without the old one."""
        is_preview = isinstance(step, ReleaseStep) and step.is_preview
        if not (self._has_state or is_preview or isinstance(step, CachedStep | PullStep)):
            require_state(self.run.project)
            self._has_state = True

    def explain_problems(self, steps: Iterable[Step]) -> list[str]:
        """Each problem once, though several steps may have met it."""
        lines: dict[str, str] = {}
        for step in steps:
            for line in self.problems.get(step.name, "").splitlines():
                is_named = step.name in line or not (
                    self.study_of(step.name) or line.startswith("Unexpected")
                )
                lines.setdefault(line, line if is_named else f"{step.name}: {line}")
        return list(lines.values())

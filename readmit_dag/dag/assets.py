"""Each step as an asset, in one op for the extract, one for each study, and one for the release.

Dagster skips all that follows a failed op, but one failed study must not hold back the others. So where a
release follows, a study's op leaves its problems to the release's op, which publishes and then fails.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from importlib.metadata import version
from typing import Any

import dagster as dg

from readmit_dag.dag.events import CHECK_NAME, ReportLink, step_events
from readmit_dag.dag.names import Names
from readmit_dag.dag.project_run import ProjectRun
from readmit_dag.dag.run_records import read_record
from readmit_dag.errors import ReadmitError, safe_message
from readmit_dag.pipeline.graph import Graph
from readmit_dag.pipeline.step import Step
from readmit_dag.storage.last_run import note_run

_Work = Callable[[dg.AssetExecutionContext, ProjectRun, Graph], Iterator[Any]]


def _last(steps: Sequence[Step]) -> list[Step]:
    """Those that none of the others reads."""
    read = {parent for step in steps for parent in step.parents}
    return [step for step in steps if step not in read]


def _inherit_problems(graph: Graph, parent_run_id: str) -> None:
    """Re-executing a run from its failure runs only the release. The study that failed is still not built."""
    for step_name, problem in read_record(graph.run.project.output, parent_run_id).problems.items():
        study = graph.study_of(step_name)
        if study and step_name not in graph.problems and not graph.studies[study].is_ready("reports"):
            graph.add_problem(step_name, problem)


def _raise_problems(graph: Graph, steps: Sequence[Step]) -> None:
    if problems := graph.explain_problems(steps):
        raise ReadmitError("\n".join(problems))


@dataclass(frozen=True)
class ProjectAssets:
    names: Names
    link: ReportLink
    # What the steps that read the user's files depend on.
    upstream: Sequence[Any] = ()

    def build(self, graph: Graph) -> list[dg.AssetsDefinition]:
        intake = [self._intake(graph)] if graph.checked else []
        return [*intake, *(self._study(graph, study) for study in graph.studies), self._release(graph)]

    def _intake(self, graph: Graph) -> dg.AssetsDefinition:
        def work(context: dg.AssetExecutionContext, run: ProjectRun, graph: Graph) -> Iterator[Any]:
            yield from self._materialize(context, run, graph)
            if any(step.name in graph.problems for step in self._selected(context, graph)):
                # No release will follow to tell of the studies that have already failed.
                _raise_problems(graph, graph.steps)
            if not self._is_release_selected(context):
                run.notify()
                return
            if not all(self.names.key(step.name) in context.selected_asset_keys for step in graph.intake):
                return
            told = len(graph.notices)
            try:
                graph.plan_night()
                run.build_ahead(graph, self._whole_studies(context, graph))
            except Exception as error:  # Both only save time. A step that has the same fault reports it.
                context.log.warning(f"Studies are built one by one. {safe_message(error)}")
            for notice in graph.notices[told:]:
                context.log.info(notice)

        steps = [*graph.intake, *graph.episodes]
        layers = [step.name.partition("/")[0] if "/" in step.name else "checked" for step in steps]
        return self._op("intake", steps, list(map(self._spec, steps, layers)), work)

    def _study(self, graph: Graph, study: str) -> dg.AssetsDefinition:
        outputs_key = self.names.outputs_key(study)

        def work(context: dg.AssetExecutionContext, run: ProjectRun, graph: Graph) -> Iterator[Any]:
            steps = self._selected(context, graph)
            if run.is_to_retrain(study):
                graph.run.retrain.add(study)
            yield from self._materialize(context, run, graph)
            is_handed_over = outputs_key in context.selected_asset_keys
            if run.has_failed or not (is_handed_over and self._is_release_selected(context)):
                _raise_problems(graph, steps)
                run.notify()
            problems = graph.explain_problems(steps)
            for problem in problems:
                context.log.error(problem)
            if is_handed_over:
                yield dg.MaterializeResult(asset_key=outputs_key, metadata={"problems": problems})

        steps = graph.studies[study].until("reports")
        outputs = dg.AssetSpec(
            outputs_key,
            deps=[self.names.key(step.name) for step in _last(steps)],
            description="The study's work is over, with any `problems`, and the release can go ahead.",
            group_name=self.names.name(study),
            skippable=True,
        )
        return self._op(
            f"study_{study}", steps, [*(self._spec(step, study) for step in steps), outputs], work
        )

    def _release(self, graph: Graph) -> dg.AssetsDefinition:
        def work(context: dg.AssetExecutionContext, run: ProjectRun, graph: Graph) -> Iterator[Any]:
            graph.take_up_last_night()
            if context.run.parent_run_id:
                _inherit_problems(graph, context.run.parent_run_id)
            yield from self._materialize(context, run, graph)
            _raise_problems(graph, graph.steps)
            run.notify()

        before = {self.names.key(step.name) for step in (*graph.release.parents, *_last(graph.intake))}
        before.update(map(self.names.outputs_key, graph.studies))
        spec = self._spec(graph.release, "release").replace_attributes(deps=sorted(before))
        # It goes last even in a selection that leaves out the assets between a study and it.
        return self._op("publish", [graph.release], [spec], work, {"dagster/priority": "-1"})

    def _spec(self, step: Step, group: str) -> dg.AssetSpec:
        return dg.AssetSpec(
            self.names.key(step.name),
            deps=[self.names.key(parent.name) for parent in step.parents] or self.upstream,
            description=step.description,
            group_name=self.names.name(group),
            skippable=True,
            code_version=version("readmit-dag"),
        )

    def _check_specs(self, step: Step) -> Iterator[dg.AssetCheckSpec]:
        key = self.names.key(step.name)
        if step.check:
            yield dg.AssetCheckSpec(CHECK_NAME, asset=key, description=step.check.description, blocking=True)
        for watch, description in step.watches.items():
            yield dg.AssetCheckSpec(watch, asset=key, description=description)

    def _op(
        self,
        name: str,
        steps: Sequence[Step],
        specs: Sequence[dg.AssetSpec],
        work: _Work,
        tags: dict[str, str] | None = None,
    ) -> dg.AssetsDefinition:
        @dg.multi_asset(
            name=self.names.name(name),
            specs=specs,
            check_specs=[spec for step in steps for spec in self._check_specs(step)],
            can_subset=True,
            required_resource_keys={self.names.resource},
            pool=self.names.resource,
            op_tags=tags,
        )
        def op(context: dg.AssetExecutionContext) -> Iterator[Any]:
            run: ProjectRun = getattr(context.resources, self.names.resource)
            with run.turn(context.run.run_id) as graph:
                yield from work(context, run, graph)

        return op

    def _selected(self, context: dg.AssetExecutionContext, graph: Graph) -> list[Step]:
        """The steps of this op that the run asks for, or whose checks it asks for."""
        keys = context.selected_asset_keys | {check.asset_key for check in context.selected_asset_check_keys}
        return [step for step in graph.steps if self.names.key(step.asset_name) in keys]

    def _is_in_run(self, context: dg.AssetExecutionContext, op: str) -> bool:
        ops = context.run.step_keys_to_execute or [node.name for node in context.job_def.nodes]
        return self.names.name(op) in ops

    def _is_release_selected(self, context: dg.AssetExecutionContext) -> bool:
        return self._is_in_run(context, "publish")

    def _whole_studies(self, context: dg.AssetExecutionContext, graph: Graph) -> list[str]:
        """Those of the extract whose every step the run asks for."""
        keys = context.job_def.asset_layer.selected_asset_keys
        return [
            name
            for name, study in graph.studies.items()
            if study.cohort.episodes
            and self._is_in_run(context, f"study_{name}")
            and all(
                self.names.key(step.asset_name) in keys
                for step in (study.cohort.episodes, *study.until("reports"))
            )
        ]

    def _materialize(self, context: dg.AssetExecutionContext, run: ProjectRun, graph: Graph) -> Iterator[Any]:
        """It tries all that it can, and leaves what went wrong in `graph.problems`."""
        if self._is_release_selected(context) and not run.has_failed:
            note_run(graph.run.project.output, "started")
        told = len(graph.notices)
        for step, is_new in graph.materialize(self._selected(context, graph)):
            yield from step_events(context, self.names.key(step.name), step, is_new, self.link)
        for notice in graph.notices[told:]:
            context.log.info(notice)

"""The project as a Dagster resource: each op's turn at its graph, under its lock."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

import dagster as dg
from pydantic import Field

from readmit_dag.dag.run_records import RunRecord, read_record, record_lock, remove_old_records, write_record
from readmit_dag.errors import safe_message
from readmit_dag.pipeline.graph import Graph
from readmit_dag.pipeline.notify import notify
from readmit_dag.pipeline.side_by_side import build_side_by_side
from readmit_dag.pipeline.step import Run
from readmit_dag.storage.last_run import load_for_a_night
from readmit_dag.storage.lock import group_readable, make_private, project_lock, run_lock


class ProjectRun:
    """One process's part in a Dagster run. It locks the project at its first op, and until it is closed."""

    def __init__(
        self,
        folder: Path,
        retrain: Sequence[str] = (),
        accept: bool = False,
        night: bool = False,
        graph: Graph | None = None,
    ) -> None:
        """The command line brings its own `graph`. It also notifies by itself, when all its work is done."""
        self.folder, self.retrain, self._accept = folder, retrain, accept
        self._is_night = night and not retrain
        self._graph, self._notifies = graph, graph is None
        self._output = folder / "output"
        self._record: RunRecord | None = None
        self._locks = ExitStack()

    def close(self) -> None:
        self._locks.close()

    @property
    def has_failed(self) -> bool:
        """Whether an op before this one has failed."""
        return bool(self._record and self._record.has_failed)

    def build_ahead(self, graph: Graph, studies: Sequence[str]) -> None:
        """Several studies at once, in place of their own ops, which then only tell of them."""
        assert self._record is not None
        graph.run.retrain.update(self.retrain)
        build_side_by_side(graph, studies)
        self._record.retrained = set(self.retrain) - graph.run.retrain

    def is_to_retrain(self, study: str) -> bool:
        return study in self.retrain and not (self._record and study in self._record.retrained)

    def _open(self, run_id: str) -> Graph:
        """Hashes are worked out afresh in each run, from the project as it is then."""
        project = self._graph.run.project if self._graph else load_for_a_night(self.folder)
        if self._record is None:
            make_private(project)
            with group_readable(project):
                # Ops of one run wait here for each other. Another run gets past, and meets the next lock.
                self._locks.enter_context(record_lock(self._output, run_id))
            self._record = read_record(self._output, run_id)
        self._locks.enter_context(run_lock(self._output))
        if self._graph is None:
            project.limit_polars()
            project.chosen_studies(self.retrain)
            self._graph = Graph(
                Run(project, accept=self._accept, is_night=self._is_night, now=self._record.now)
            )
            self._graph.run.keys.update(self._record.keys)
            self._graph.notices, self._graph.built_ahead = self._record.notices, self._record.built_ahead
            for step_name, problem in self._record.problems.items():
                self._graph.add_problem(step_name, problem)
            if self._record.night_plan:
                self._graph.follow(self._record.night_plan)
        return self._graph

    @contextmanager
    def turn(self, run_id: str) -> Iterator[Graph]:
        """Any error in the block fails the op with a message that holds no patient's values."""
        try:
            graph = self._open(run_id)
            with project_lock(graph.run.project):
                remove_old_records(self._output)
                self._save(run_id)
                yield graph
                self._save(run_id)
        except Exception as error:
            failure = safe_message(error)
            self.notify(failure)
            self._save(run_id)
            raise dg.Failure(failure, allow_retries=False) from None

    def notify(self, failure: str = "") -> None:
        """Send the notices so far, and the failure if it is the run's first."""
        record = self._record or RunRecord()
        if self._notifies:
            notify(self.folder, "" if record.has_failed else failure, record.notices)
        record.notices.clear()
        record.has_failed |= bool(failure)

    def _save(self, run_id: str) -> None:
        if self._record is None:
            return
        if self._graph:
            self._record.keys, self._record.problems = dict(self._graph.run.keys), self._graph.problems
            self._record.night_plan = self._graph.night_plan
        write_record(self._output, run_id, self._record)


class ProjectResource(dg.ConfigurableResource):
    """A readmit-dag project. Its fields are the switches of one run."""

    # Not run config: a project's settings can name a command, and anyone who reaches the UI can set config.
    folder: dg.ResourceDependency[Path]
    retrain: list[str] = Field(
        default=[], description="The studies that get a new model even if none is due."
    )
    accept: bool = Field(default=False, description="Take a change in the feeds as intended.")
    night: bool = Field(
        default=False, description="Make the lists and monitoring, and a whole run only if one is due."
    )

    @contextmanager
    def yield_for_execution(self, context: dg.InitResourceContext) -> Iterator[ProjectRun]:
        with closing(ProjectRun(self.folder, self.retrain, self.accept, self.night)) as project_run:
            yield project_run

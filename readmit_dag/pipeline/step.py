"""A step of the pipeline: it reads its parents' outputs, and has a key that names its own."""

from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path
from typing import ClassVar

from readmit_dag.errors import NotBuiltError, ReadmitError
from readmit_dag.settings.project import Project
from readmit_dag.storage.hashing import digest, file_digest
from readmit_dag.storage.manifests import damaged_output, folder_with_manifest
from readmit_dag.storage.software import software_digest
from readmit_dag.storage.summaries import Summary, read_summary, write_summary

# Tells the warnings about the extract's feeds that are in force.
Alerts = Callable[[], list[str]]


@dataclass(frozen=True)
class Run:
    """What the steps of one run have in common."""

    project: Project
    # The studies that get a new model even if none is due.
    retrain: set[str] = field(default_factory=set)
    on_progress: Callable[[str], None] = lambda doing: None
    # Whether a change in the feeds, which would stop or warn, is taken as intended.
    accept: bool = False
    # Whether it keeps the models and reports of the last whole run, unless another is due.
    is_night: bool = False
    now: datetime = field(default_factory=lambda: datetime.now(UTC))
    # By step name, the keys that this run has worked out. Clean-up spares them.
    keys: defaultdict[str, set[str]] = field(default_factory=lambda: defaultdict(set))
    # The outputs that this run has found whole, and the damaged files that it has made again.
    whole: set[Path] = field(default_factory=set)
    mended: list[Path] = field(default_factory=list)

    @property
    def store(self) -> Path:
        return self.project.output / "store"

    def file_digest(self, path: Path) -> str:
        return file_digest(path, self.store / "file_digests")


class Step(ABC):
    """Most steps are a `CachedStep`. The others change the registry or publish, and only in `update`."""

    description: str
    # A step whose summary lists `failures`. Nothing reads this step's output while there are any.
    check: "Step | None" = None
    # By name, what the checks that only warn look for.
    watches: ClassVar[dict[str, str]] = {}

    def __init__(self, run: Run, name: str, parents: Sequence["Step"] = ()) -> None:
        self.run, self.project, self.name, self.parents = run, run.project, name, parents

    @property
    def asset_name(self) -> str:
        """Of the asset whose selection runs it."""
        return self.name

    @property
    @abstractmethod
    def key(self) -> str:
        """Changes whenever the output does."""

    @property
    @abstractmethod
    def summary(self) -> Summary: ...

    @abstractmethod
    def is_up_to_date(self) -> bool: ...

    @abstractmethod
    def update(self) -> bool:
        """Bring the output up to date, and tell whether that took any work."""

    def materialize(self) -> bool:
        self.require_parents()
        return self.update()

    def failures(self) -> list[str]:
        """What this step's check found. The check runs now if it hasn't yet, so it can't be left out."""
        if self.check is None:
            return []
        self.check.materialize()
        return self.check.summary["failures"]

    def warnings(self) -> dict[str, list[str]]:
        """What each of `watches` found."""
        return self.summary["_warnings"] if self.watches else {}

    def notices(self) -> list[str]:
        """What the step did in this run that someone must be told, though nothing failed."""
        return []

    def require_output(self) -> None:
        if not self.is_up_to_date():
            raise NotBuiltError(
                f"{self.name} is not built for the current extract and settings. "
                "Materialize it first, or run `readmit run`."
            )

    def require(self) -> None:
        """Fail unless the output exists and has passed its check."""
        self.require_output()
        if failures := self.failures():
            raise ReadmitError("\n".join(failures))

    def require_parents(self) -> None:
        for parent in self.parents:
            parent.require()


class CachedStep(Step):
    """Its output is an immutable folder, named by a hash of its parents, its `inputs` and the software."""

    def inputs(self) -> object:
        """All that the output depends on, beyond the parents and the software."""
        return None

    @abstractmethod
    def build(self, folder: Path) -> Summary:
        """Write the output into an empty folder."""

    def _parent_keys(self) -> list[str]:
        return [parent.key for parent in self.parents]

    @cached_property
    def key(self) -> str:
        parents = self._parent_keys()
        key = digest(self.name, parents, self.inputs(), self.project.settings.timezone, software_digest())
        self.run.keys[self.name].add(key)
        return key

    @property
    def versions(self) -> Path:
        """The folder of all its outputs."""
        return self.run.store / self.name

    @property
    def folder(self) -> Path:
        return self.versions / self.key

    @cached_property
    def summary(self) -> Summary:
        self.require_output()
        return read_summary(self.folder)

    def is_up_to_date(self) -> bool:
        if not self.folder.is_dir() or (self.folder not in self.run.whole and self.damaged_file()):
            return False
        self.run.whole.add(self.folder)
        return True

    def damaged_file(self) -> Path | None:
        return damaged_output(self.folder)

    def update(self) -> bool:
        if self.is_up_to_date():
            return False
        self.run.on_progress(self.name)
        damaged = self.damaged_file() if self.folder.is_dir() else None
        with folder_with_manifest(self.folder, self.folder.is_relative_to(self.run.store)) as scratch:
            write_summary(scratch, self.build(scratch))
        self.run.whole.add(self.folder)
        if damaged:
            self.run.mended.append(damaged)
        return True

    def materialized(self) -> Summary:
        """For a step that is no part of the graph, and is built where it is needed."""
        self.materialize()
        return self.summary

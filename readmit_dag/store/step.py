"""A step of the pipeline, whose output is an immutable folder named by a hash of all that made it."""

import json
from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar

from readmit_dag.errors import NotBuiltError, ReadmitError
from readmit_dag.settings.project import Project
from readmit_dag.store.files import folder_written_atomically
from readmit_dag.store.hashing import digest, file_digest, library_version, resource_digest

SUMMARY_FILE = "summary.json"

# Counts and aggregates, which Dagster shows. Keys that start with "_" stay in the folder.
Summary = dict[str, Any]


@dataclass(frozen=True)
class Run:
    """What the steps of one run have in common."""

    project: Project
    retrain: bool = False
    on_progress: Callable[[str], None] = lambda doing: None
    now: datetime = field(default_factory=lambda: datetime.now(UTC))
    # By step name, the keys that this run has worked out. Clean-up spares them.
    keys: defaultdict[str, set[str]] = field(default_factory=lambda: defaultdict(set))

    @property
    def store(self) -> Path:
        return self.project.output / "store"

    def file_digest(self, path: Path) -> str:
        return file_digest(path, self.store / "file_digests")


def read_summary(folder: Path) -> Summary:
    return json.loads((folder / SUMMARY_FILE).read_text(encoding="utf-8"))


def write_summary(folder: Path, summary: Summary) -> None:
    (folder / SUMMARY_FILE).write_text(json.dumps(summary, indent=1), encoding="utf-8")


class Step(ABC):
    """Subclasses say what they read (`parents`, `inputs`, `code`, `libraries`) and how to `build`."""

    description: str
    code: ClassVar[tuple[str, ...]] = ()
    libraries: ClassVar[tuple[str, ...]] = ()
    # A step whose summary lists `failures`. Nothing reads this step's output while there are any.
    check: "Step | None" = None
    # By name, what the checks that only warn look for.
    watches: ClassVar[dict[str, str]] = {}

    def __init__(self, run: Run, name: str, parents: Sequence["Step"] = ()) -> None:
        self.run, self.project, self.name, self.parents = run, run.project, name, parents

    def inputs(self) -> object:
        """All that the output depends on, beyond the parents, the code and the libraries."""
        return None

    @abstractmethod
    def build(self, folder: Path) -> Summary:
        """Write the output into an empty folder."""

    @cached_property
    def key(self) -> str:
        key = digest(
            self.name,
            [parent.key for parent in self.parents],
            self.inputs(),
            self.project.settings.timezone,
            [resource_digest(name) for name in self.code],
            [library_version(name) for name in self.libraries],
        )
        self.run.keys[self.name].add(key)
        return key

    @property
    def folder(self) -> Path:
        return self.run.store / self.name / self.key

    @property
    def is_built(self) -> bool:
        return self.folder.is_dir()

    @cached_property
    def summary(self) -> Summary:
        if not self.is_built:
            raise NotBuiltError(
                f"{self.name} is not built for the current extract and settings. "
                "Materialize it first, or run `readmit run`."
            )
        return read_summary(self.folder)

    def materialize(self) -> bool:
        """Build the output unless it exists, and tell whether that took any work."""
        self.require_parents()
        if self.is_built:
            return False
        self.run.on_progress(self.name)
        with folder_written_atomically(self.folder) as scratch:
            write_summary(scratch, self.build(scratch))
        return True

    def failures(self) -> list[str]:
        """What this step's check found. The check runs now if it hasn't yet, so it can't be left out."""
        if self.check is None:
            return []
        self.check.materialize()
        return self.check.summary["failures"]

    def warnings(self) -> dict[str, list[str]]:
        """What each of `watches` found."""
        return self.summary["_warnings"] if self.watches else {}

    def require(self) -> None:
        """Fail unless the output exists and has passed its check."""
        _ = self.summary
        if failures := self.failures():
            raise ReadmitError("\n".join(failures))

    def require_parents(self) -> None:
        for parent in self.parents:
            if parent.check is self:
                _ = parent.summary
            else:
                parent.require()

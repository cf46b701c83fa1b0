"""The one step that publishes: it builds a whole release, then swaps a link to it."""

from collections.abc import Collection, Mapping
from functools import cached_property
from pathlib import Path

from readmit_dag.etl.checked import Checked
from readmit_dag.etl.support import Support
from readmit_dag.publishing.copies import copy_reports
from readmit_dag.publishing.units import Stage, Unit
from readmit_dag.publishing.warehouse import read_aggregates, write_warehouse
from readmit_dag.publishing.worklists import write_worklists
from readmit_dag.store.cleanup import clean_up
from readmit_dag.store.files import point_link, share
from readmit_dag.store.hashing import digest
from readmit_dag.store.releases import current_link, preview_link, release_summary
from readmit_dag.store.step import Run, Step, Summary

FORMAT_VERSION = 1


class Release(Step):
    """With `until`, a preview of the work up to that stage, which never replaces the current release."""

    description = "The warehouse and the reports, published in one step as `output/current`."
    code, libraries = ("publishing", "reports", "evaluation", "sql/release"), ("duckdb", "xlsxwriter")

    def __init__(
        self,
        run: Run,
        checked: Checked | None,
        studies: Mapping[str, Unit],
        failed: Collection[str],
        until: Stage | None = None,
        link: Path | None = None,
    ) -> None:
        super().__init__(run, "release", [checked] if checked else [])
        self.checked, self.studies, self.failed = checked, studies, failed
        self.stage: Stage = until or "reports"
        self.is_preview = until is not None
        self.link = link or (preview_link if self.is_preview else current_link)(self.project.output)
        self.is_out = False

    @property
    def copies(self) -> Path | None:
        """Where the reports are copied to, which only those of the current release are."""
        target = self.project.settings.publish_reports_to
        return (
            self.project.path(target) if target and self.link == current_link(self.project.output) else None
        )

    @cached_property
    def _units(self) -> dict[str, Summary]:
        return {name: self._unit(name, steps) for name, steps in self.studies.items()}

    def _unit(self, name: str, steps: Unit) -> Summary:
        """A study that failed or was not run keeps its last unit."""
        if name not in self.failed and steps.is_ready(self.stage):
            key = digest([step.key for step in steps.until(self.stage)])
            return {"key": key} | (
                {"headline": None, "status": "preview"} if self.is_preview else steps.facts()
            )
        last = {} if self.is_preview else release_summary(self.link).get("_units", {}).get(name, {})
        status = "failed" if name in self.failed else "kept" if last.get("key") else "not_run"
        return {"key": None, "headline": None} | last | {"status": status}

    @property
    def _unused_tables(self) -> list[str]:
        return self.checked.unused_tables() if self.checked else []

    def inputs(self) -> object:
        support = self.checked and Support(self.checked).key
        # Views of big tables hold the folder's path.
        return self._units, self.is_preview, self.project.output, support, self._unused_tables

    @property
    def folder(self) -> Path:
        return self.project.output / "releases" / self.key

    def materialize(self) -> bool:
        was_built = super().materialize()
        point_link(self.link, self.folder)
        self.is_out = True
        if self.copies:
            copy_reports(self.folder / "reports", self.copies)
        clean_up(self.run)
        return was_built

    def _files(self, name: str) -> dict[str, Path]:
        if self._units[name]["status"] not in ("failed", "kept", "not_run"):
            return self.studies[name].files(self.stage)
        last = self.link / "studies" / name
        return {
            str(path.relative_to(last)): path
            for path in last.rglob("*")
            if path.is_file() and not self.is_preview
        }

    def build(self, folder: Path) -> Summary:
        for name in self._units:
            for relative, path in self._files(name).items():
                share(path, folder / "studies" / name / relative)
                if path.suffix == ".html":
                    share(path, folder / "reports" / relative)
        write_warehouse(self.run, self.checked, self._units, folder)
        if not self.is_preview:
            from readmit_dag.reports.overview import write_overview

            (folder / "reports").mkdir(exist_ok=True)
            write_overview(
                folder / "reports", self._units, self._unused_tables, **read_aggregates(self.run, folder)
            )
            write_worklists(self.run, self._units, folder)
        staged = self.checked.staged if self.checked else {}
        return {
            "format_version": FORMAT_VERSION,
            "studies": {name: unit["status"] for name, unit in self._units.items()},
            "staged_rows": {name: table.summary["rows"] for name, table in staged.items()},
            "_staged_keys": [table.key for table in staged.values()],
            "_units": self._units,
        }

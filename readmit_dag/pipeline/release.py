"""The one step that publishes: it builds a whole release, then swaps a link to it."""

from collections.abc import Collection, Mapping
from dataclasses import asdict
from functools import cached_property
from pathlib import Path

from readmit_dag.database import connect
from readmit_dag.errors import DamagedStateError, ReadmitError, safe_message
from readmit_dag.nightly.published import (
    KEPT,
    ListKind,
    cautions_of,
    publish_inpatients,
    publish_list,
    read_lists,
)
from readmit_dag.outreach.publishing import publish_outreach
from readmit_dag.pipeline.cleanup import clean_up
from readmit_dag.pipeline.copies import copy_reports
from readmit_dag.pipeline.deletions import DeletionsStep
from readmit_dag.pipeline.intake import CheckedExtractStep, FeasibilityStep
from readmit_dag.pipeline.step import Alerts, CachedStep, Run, Step
from readmit_dag.pipeline.study_outputs import Stage, StudyOutputs
from readmit_dag.pipeline.warehouse import damaged_behind_views, read_aggregates, write_warehouse
from readmit_dag.registry.damage import gone_since, write_inventory
from readmit_dag.registry.deletions import publish_without_deleted
from readmit_dag.registry.ledger import counts, lost_since
from readmit_dag.registry.renaming import reminders
from readmit_dag.registry.state import Registry
from readmit_dag.settings.companions import with_companions
from readmit_dag.storage.files import hard_link, point_link
from readmit_dag.storage.hashing import digest
from readmit_dag.storage.last_run import note_run
from readmit_dag.storage.manifests import damaged_file
from readmit_dag.storage.releases import (
    INPATIENTS_CSV,
    INPATIENTS_FILE,
    INPATIENTS_PAGE,
    WORKLIST_CSV,
    WORKLIST_FILE,
    WORKLIST_PAGE,
    current_link,
    preview_link,
    release_summary,
    study_folder,
)
from readmit_dag.storage.summaries import SUMMARY_FILE, Summary

FORMAT_VERSION = 1
_LIST_FILES: dict[ListKind, tuple[str, str]] = {
    "worklist": (WORKLIST_PAGE, WORKLIST_CSV),
    "inpatients": (INPATIENTS_PAGE, INPATIENTS_CSV),
}


class ReleaseContents(CachedStep):
    """With `until`, a preview of the work up to that stage. `last` is the release that it follows."""

    def __init__(
        self,
        run: Run,
        checked: CheckedExtractStep | None,
        studies: Mapping[str, StudyOutputs],
        failed: Collection[str],
        until: Stage | None,
        last: Path,
        alerts: Alerts,
    ) -> None:
        super().__init__(run, "release", [checked] if checked else [])
        self.checked, self.studies, self.failed, self.last = checked, studies, failed, last
        self.alerts = alerts
        self.stage: Stage = until or "reports"
        self.is_preview = until is not None
        # By study that would keep its last files: one of them that is damaged.
        self.lost: dict[str, Path] = {}

    @cached_property
    def deletions(self) -> DeletionsStep | None:
        return DeletionsStep.if_any(self.checked)

    @cached_property
    def _entries(self) -> dict[str, Summary]:
        return {name: self._entry(name, steps) for name, steps in self.studies.items()}

    def _entry(self, name: str, steps: StudyOutputs) -> Summary:
        """A study that failed or was not run keeps its last entry, and its last files if they are whole."""
        if name not in self.failed and steps.is_ready(self.stage):
            key = digest([step.key for step in steps.until(self.stage)])
            return {"key": key, "origin": asdict(steps.cohort.origin)} | (
                {"headline": None, "status": "preview"} if self.is_preview else steps.facts()
            )
        last = {} if self.is_preview else release_summary(self.last).get("_units", {}).get(name, {})
        if last and (file := damaged_file(self.last, f"{study_folder(Path(), name)}/")):
            self.lost[name], last = file, {}
        elif not (last or self.is_preview) and study_folder(self.last, name).exists():
            self.lost[name] = self.last / SUMMARY_FILE
        status = "failed" if name in self.failed else "kept" if last.get("key") else "not_run"
        return {"key": None, "headline": None} | last | {"status": status}

    @property
    def _unused_tables(self) -> list[str]:
        return self.checked.unused_tables() if self.checked else []

    def inputs(self) -> object:
        feasibility = self.checked and FeasibilityStep(self.checked).key
        # Views of big tables hold the folder's path.
        return (
            self._entries,
            self.is_preview,
            self.project.output,
            feasibility,
            self._unused_tables,
            self.alerts(),
            self.project.settings.worklist.hold_back,
            self.is_preview or counts(self.project.output)["calls"],
            self.deletions and self.deletions.summary["digest"],
            [
                file.parent.name
                for name in self.studies
                for file in Registry(self.project.output, name).score_files()
            ],
        )

    def damaged_file(self) -> Path | None:
        return super().damaged_file() or damaged_behind_views(self.checked)

    @property
    def versions(self) -> Path:
        return self.project.output / "releases"

    def _files(self, name: str) -> dict[str, Path]:
        if self._entries[name]["status"] not in (*KEPT, "not_run"):
            return self.studies[name].files(self.stage)
        last = study_folder(self.last, name)
        kept = last.rglob("*") if self._entries[name]["key"] else ()
        return {str(path.relative_to(last)): path for path in kept if path.is_file()}

    def build(self, folder: Path) -> Summary:
        entries = {name: self._add_study(name, entry, folder) for name, entry in self._entries.items()}
        deleted = self.deletions.file if self.deletions else None
        if not self.is_preview:
            extract = self.checked.output if self.checked else None
            entries = publish_outreach(self.project, extract, entries, deleted, folder)
        staged = self.checked.staged if self.checked else {}
        summary = {
            "format_version": FORMAT_VERSION,
            "studies": {name: entry["status"] for name, entry in entries.items()},
            "staged_rows": {name: table.summary["rows"] for name, table in staged.items()},
            "alerts": self.alerts(),
            "_staged_keys": [table.key for table in staged.values()],
            "_units": entries,
            "_recorded": {} if self.is_preview else counts(self.project.output),
        }
        write_warehouse(self.run, self.checked, entries, deleted, folder)
        if not self.is_preview:
            self._write_pages(summary, folder)
            write_inventory(self.project.output, with_companions(self.project), folder)
        return summary

    def _add_study(self, name: str, entry: Summary, release: Path) -> Summary:
        """Returns its entry, which for an earlier night's list counts who has since been left out."""
        files, folder = self._files(name), study_folder(release, name)
        listed, inpatients = files.pop(WORKLIST_FILE, None), files.pop(INPATIENTS_FILE, None)
        # A prepared table's ids are its own, and may be mere row numbers.
        if self.deletions and self.project.studies[name].cohort:
            with connect(self.project) as database:
                database.table("deleted", self.deletions.query_for(files))
                for relative in [each for each in files if each.endswith(".parquet")]:
                    publish_without_deleted(database, files.pop(relative), folder / relative)
        for relative, path in files.items():
            hard_link(path, folder / relative)
            if path.suffix == ".html":
                hard_link(path, release / "reports" / relative)
        extract, study = self.checked.output if self.checked else None, self.project.studies[name]
        if inpatients:
            cautions, target = cautions_of(entry, self.alerts(), "inpatients"), folder / INPATIENTS_FILE
            changed = publish_inpatients(self.project, extract, entry, cautions, inpatients, target)
            entry = entry | {"inpatients": entry["inpatients"] | changed}
        if listed is None:
            return entry
        cautions = cautions_of(entry, self.alerts())
        changed = publish_list(self.project, extract, study, entry, cautions, listed, folder / WORKLIST_FILE)
        return entry | {"worklist": entry["worklist"] | changed}

    def _write_pages(self, summary: Summary, folder: Path) -> None:
        from readmit_dag.outreach.roster import roster_of
        from readmit_dag.reports.overview import write_overview
        from readmit_dag.reports.worklist import list_page, whole_csv

        (folder / "reports").mkdir(exist_ok=True)
        aggregates = read_aggregates(self.project, folder)
        ends_at = self.checked.output.ends_at if self.checked else None
        write_overview(folder / "reports", summary["_units"], self._unused_tables, ends_at, **aggregates)
        for kind, (page, spreadsheet) in _LIST_FILES.items():
            roster = roster_of(self.project, folder, read_lists(self.project, folder, summary, kind), kind)
            (folder / page).write_text(list_page(self.project, roster), encoding="utf-8")
            (folder / spreadsheet).write_bytes(whole_csv(self.project, roster))


class ReleaseStep(Step):
    """A preview, or a release with a `link` of its own, never replaces the current one."""

    description = "The warehouse and the reports, published in one step as `output/current`."

    def __init__(
        self,
        run: Run,
        checked: CheckedExtractStep | None,
        studies: Mapping[str, StudyOutputs],
        failed: Collection[str],
        until: Stage | None = None,
        link: Path | None = None,
        alerts: Alerts = list,
    ) -> None:
        super().__init__(run, "release", [checked] if checked else [])
        self.is_preview = until is not None
        self.link = link or (preview_link if self.is_preview else current_link)(self.project.output)
        self.contents = ReleaseContents(run, checked, studies, failed, until, self.link, alerts)
        self.is_out = False
        # What the run's last lines say, and the part of it that `notify` is told.
        self.remarks: list[str] = []
        self._news: list[str] = []

    @property
    def _is_current(self) -> bool:
        return self.link == current_link(self.project.output)

    @property
    def copies(self) -> Path | None:
        """Where the reports are copied to, which only those of the current release are."""
        target = self.project.settings.publish_reports_to
        return self.project.path(target) if target and self._is_current else None

    @property
    def key(self) -> str:
        return self.contents.key

    @property
    def summary(self) -> Summary:
        return self.contents.summary

    def is_up_to_date(self) -> bool:
        return self.link.resolve() == self.contents.folder.resolve() and self.contents.is_up_to_date()

    def update(self) -> bool:
        published = release_summary(self.link).get("studies", {})
        # A study that was renamed has taken its files with it.
        gone = [
            path
            for path in gone_since(self.link, self.project.output)
            if path.parent.name in ("deletions", *with_companions(self.project))
        ]
        lost_calls = lost_since(self.project.output, release_summary(self.link))
        if self._is_current and self.contents.deletions:
            self.contents.deletions.record()
        was_built = self.contents.update()
        if self._is_current:
            self._remark(published, gone, lost_calls, was_built)
        point_link(self.link, self.contents.folder)
        self.is_out = True
        if self._is_current:
            note_run(self.project.output, "published")
        clean_up(self.run)
        self._hand_on()
        return was_built

    def _hand_on(self) -> None:
        """Each is tried in every run, and whether or not the other fails."""
        problems = []
        for work in (self._copy_reports, self._export):
            try:
                work()
            except Exception as error:
                problems.append(safe_message(error))
        if problems:
            raise ReadmitError("\n".join(problems))

    def _copy_reports(self) -> None:
        if self.copies:
            copy_reports(self.contents.folder / "reports", self.copies)

    def _export(self) -> None:
        if self._is_current and self.project.settings.export:
            from readmit_dag.pipeline.exporting import export_release

            export_release(self.project, self.project.settings.export, self.contents.folder)

    def notices(self) -> list[str]:
        return self._news

    def _remark(
        self, published: Collection[str], gone: list[Path], lost_calls: list[str], is_new: bool
    ) -> None:
        """On the history that this release lacks. `published` are the studies of the one before."""
        losses = lost_calls + [
            f"{file} was damaged, so {name} has no tables, model or list in the release until it next runs."
            for name, file in self.contents.lost.items()
        ]
        losses += [
            f"One night's scores of {name} are left out. {DamagedStateError(file)}"
            for name in self.contents.studies
            for file in Registry(self.project.output, name).damaged_scores()
        ]
        if gone:
            more = f", with {len(gone) - 1:,} more like it" if len(gone) > 1 else ""
            losses.append(
                f"{gone[0]} has gone since the last release{more}. Restore output/state from a backup. "
                "Without one, the run has gone on as it is, and `readmit models` shows what is in service."
            )
        absent = dict(reminders(self.project, published, self.run.now))
        self.remarks = [*losses, *absent.values()]
        self._news = [*(losses if is_new else []), *(absent[name] for name in absent if name in published)]

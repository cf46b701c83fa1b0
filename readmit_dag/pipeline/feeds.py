"""The `feeds` step, and the check that stops a bad night before anything reads its extract."""

import json
from collections.abc import Callable, Sequence
from datetime import date
from functools import cached_property
from pathlib import Path

from readmit_dag.feeds.clock import STALE
from readmit_dag.feeds.findings import FEWEST_REJECTED, STOPS, WARNINGS, Check, Finding
from readmit_dag.feeds.history import earlier_profiles, last_night, record_night
from readmit_dag.feeds.profile import Profile
from readmit_dag.feeds.profiling import profile_extract
from readmit_dag.feeds.verdict import Night, Verdict, judge
from readmit_dag.pipeline.intake import CheckedExtractStep
from readmit_dag.pipeline.step import CachedStep, Run, Step
from readmit_dag.resources import resource
from readmit_dag.staging.findings import in_a_line
from readmit_dag.storage.hashing import digest
from readmit_dag.storage.releases import current_link
from readmit_dag.storage.summaries import Summary

_CAUSES_SHOWN = 3


class ProfileStep(CachedStep):
    def __init__(self, checked: CheckedExtractStep) -> None:
        super().__init__(checked.run, "profile", [checked])
        self.checked = checked

    def require_parents(self) -> None:
        self.checked.require_output()

    def build(self, folder: Path) -> Summary:
        return profile_extract(self.checked.output, self.checked.extract).model_dump(mode="json")


class FindingsCheck(CachedStep):
    """A suite over what the comparison found. Its key has only that, so ordinary nights share one result."""

    def __init__(
        self, run: Run, name: str, checks: Sequence[Check], findings: Callable[[], Sequence[Finding]]
    ) -> None:
        super().__init__(run, f"checks/feeds/{name}")
        self.suite = json.loads(resource(f"expectations/feeds/{name}.json").read_text())
        self.description, self._checks, self._findings = self.suite["notes"], checks, findings

    def inputs(self) -> dict[str, list[str]]:
        found = self._findings()
        return {check: [each.text for each in found if each.check == check] for check in self._checks}

    def build(self, folder: Path) -> Summary:
        from readmit_dag.staging.suites import run_suites

        found = self.inputs()
        counts = {check: len(texts) for check, texts in found.items()}
        wording = {f"{check}_found": " ".join(texts) for check, texts in found.items()}
        return run_suites(self.project, [self.suite], "", counts, {}, wording | {"subject": "The extract"})


class FeedsStep(Step):
    description = "Tonight's extract in counts, kept for later nights to be compared with."
    watches = {
        "quiet": "No table, site or kind of encounter has fallen quiet beyond chance.",
        "unlike": "The newest rows look like those of the same age on earlier nights.",
        "clock": "No arrival lies in the future.",
    }

    def __init__(self, checked: CheckedExtractStep) -> None:
        """It also gives `checked` its check."""
        super().__init__(checked.run, "feeds", [checked])
        self.checked, self._is_recorded = checked, False
        checked.check = FindingsCheck(self.run, "stops", STOPS, lambda: self._stops)
        self._warned = FindingsCheck(self.run, "warnings", WARNINGS, self._unsaid_warnings)

    @cached_property
    def _last(self) -> Night | None:
        return last_night(self.project.output)

    @cached_property
    def _verdict(self) -> Verdict:
        tonight = Profile.model_validate(ProfileStep(self.checked).materialized())
        return judge(self.project, tonight, self._last, self._compare, self.run.now, self.run.accept)

    def _compare(self, tonight: Profile, accepted: dict[str, date]) -> list[Finding]:
        from readmit_dag.feeds.comparison import compare
        from readmit_dag.feeds.released import emptied_since_release

        earlier = earlier_profiles(self.project.output)
        findings = compare(tonight, earlier, accepted, self.project.settings.checks)
        return findings if earlier else [*emptied_since_release(self.project, tonight), *findings]

    @cached_property
    def _stops(self) -> list[Finding]:
        # Only rejected encounters can stop a first night. Without those, a preview needs no profile.
        is_first = self._last is None and not current_link(self.project.output).exists()
        if is_first and self.checked.staged["encounters"].summary["rejected"] < FEWEST_REJECTED:
            return []
        return [self._with_causes(found) for found in self._verdict.stops]

    def _with_causes(self, found: Finding) -> Finding:
        if found.check != "rejected":
            return found
        staged = self.checked.staged[found.subject]
        causes = [in_a_line(each) for each in staged.summary["findings"] if each["severity"] == "error"]
        listed = (staged.folder / "rejected.parquet").relative_to(self.project.folder)
        lines = [f"{found.text} They are listed in {listed}. In the whole table:", *causes[:_CAUSES_SHOWN]]
        return found.model_copy(update={"text": "\n  ".join(lines) + "\n"})

    def _unsaid_warnings(self) -> list[Finding]:
        """The `fresh` check tells of a stale extract."""
        return [found for found in self._verdict.night.warnings if found.subject != STALE]

    def alerts(self) -> list[str]:
        """The warnings that are in force and not accepted, for whoever reads the list."""
        return [found.text for found in self._verdict.night.warnings]

    def warnings(self) -> dict[str, list[str]]:
        found = self._warned.materialized()["findings"]
        return {
            name: [each["advice"] for each in found if each["check_name"] == name] for name in self.watches
        }

    def notices(self) -> list[str]:
        news = [found.text for found in self._verdict.news] if self._is_recorded else []
        return [*news, "If that is as it should be, `readmit run --accept` ends the warning."] if news else []

    def accepted(self) -> list[str]:
        """What `--accept` took in this run."""
        return [found.text for found in self._verdict.newly_accepted]

    @property
    def key(self) -> str:
        return digest(self.checked.key, self.alerts())

    @property
    def summary(self) -> Summary:
        day = self._verdict.night.profile.day
        return {"newest_day": day and day.isoformat(), "alerts": self.alerts()}

    def is_up_to_date(self) -> bool:
        self.require_parents()
        return self._is_recorded or self._verdict.night == self._last

    def update(self) -> bool:
        if self.is_up_to_date():
            return False
        record_night(self.project.output, self._verdict.night)
        self._is_recorded = True
        return True

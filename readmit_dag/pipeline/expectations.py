"""The blocking check of a step's output, against the built-in suites and the project's own."""

import json
from abc import abstractmethod
from pathlib import Path

from readmit_dag.pipeline.step import CachedStep
from readmit_dag.resources import resource
from readmit_dag.settings.companions import owner_of
from readmit_dag.staging.own_suites import own_suites
from readmit_dag.storage.summaries import Summary


class ProfiledStep(CachedStep):
    """A step that suites can judge. Its summary has a `_profile`: one row of counts, shares and ranges."""

    @abstractmethod
    def rows_query(self) -> str:
        """The output, for suites that read it row by row."""

    def all_findings(self) -> list[Summary]:
        """What the step itself and its check have counted."""
        return self.summary.get("findings", []) + (self.check.summary["findings"] if self.check else [])

    def warnings(self) -> dict[str, list[str]]:
        """Those of the project's own suites, which someone has asked to hear of."""
        findings = self.check.summary["findings"] if self.check else []
        return {"own": [f"{each['check_name']}. {each['advice']}" for each in findings if each["is_own"]]}

    def limits(self) -> dict[str, object]:
        """Values for the suites' parameters."""
        return {}

    def wording(self) -> dict[str, object]:
        """What the suites' messages may mention, beside the profile and the limits."""
        return {"subject": self.name}


class ExpectationCheck(CachedStep):
    def __init__(self, subject: ProfiledStep, *suite_names: str) -> None:
        super().__init__(subject.run, f"checks/{subject.name}", [subject])
        self.subject = subject
        self.suites = [json.loads(resource(f"expectations/{name}.json").read_text()) for name in suite_names]
        # A user's suite is about the tables that are published, which a companion's are not.
        if owner_of(subject.name) == subject.name:
            self.suites += own_suites(self.project, subject.name)
        self.description = " ".join(suite["notes"] for suite in self.suites)

    def inputs(self) -> object:
        return self.suites, self.subject.limits()

    def require_parents(self) -> None:
        self.subject.require_output()

    def build(self, folder: Path) -> Summary:
        from readmit_dag.staging.suites import run_suites

        subject = self.subject
        profile = subject.summary["_profile"]
        return run_suites(
            self.project, self.suites, subject.rows_query(), profile, subject.limits(), subject.wording()
        )

"""Great Expectations judges a step's output against the suites in `expectations/`."""

import json
import os
import sys
from abc import abstractmethod
from functools import cache
from importlib.util import LazyLoader, find_spec, module_from_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any

from readmit_dag.etl.database import connect, identifier
from readmit_dag.resources import resource
from readmit_dag.store.step import Step, Summary

if TYPE_CHECKING:
    import pandas as pd


class CheckedStep(Step):
    """A step with a check. Its summary has a `_profile`: one row of counts, shares and ranges."""

    @abstractmethod
    def rows_query(self) -> str:
        """The output, for suites that read it row by row."""

    def all_findings(self) -> list[Summary]:
        """What the step itself and its check have counted."""
        return self.summary.get("findings", []) + (self.check.summary["findings"] if self.check else [])

    def limits(self) -> dict[str, object]:
        """Values for the suites' parameters."""
        return {}

    def wording(self) -> dict[str, object]:
        """What the suites' messages may mention, beside the profile and the limits."""
        return {"subject": self.name}


class Check(Step):
    code, libraries = ("etl/quality.py",), ("great-expectations",)

    def __init__(self, subject: CheckedStep, *suite_names: str) -> None:
        super().__init__(subject.run, f"checks/{subject.name}", [subject])
        self.subject = subject
        self.suites = [json.loads(resource(f"expectations/{name}.json").read_text()) for name in suite_names]
        self.description = " ".join(suite["notes"] for suite in self.suites)

    def inputs(self) -> object:
        return self.suites, self.subject.limits()

    def build(self, folder: Path) -> Summary:
        facts = self.subject.summary["_profile"] | self.subject.limits() | self.subject.wording()
        failures, findings = [], []
        for suite in self.suites:
            for result in _validate(suite, self._frame(suite), self.subject.limits()):
                if result.success:
                    continue
                # A result can quote rows, so only its count is copied out.
                expectation = result.expectation_config
                count = result.result.get("unexpected_count", 0)
                count = facts.get(expectation.meta.get("count"), count)
                has_crashed = result.exception_info.get("raised_exception") is not False
                is_error = has_crashed or expectation.severity.value == "critical"
                name = expectation.meta.get("name", expectation.type)
                findings.append(
                    {"check_name": name, "severity": "error" if is_error else "warning", "rows": count}
                )
                if has_crashed:
                    failures.append(f'{facts["subject"]}: the check "{name}" crashed, so nothing is proved.')
                elif is_error:
                    advice = expectation.description.format(**facts, count=count)
                    failures.append(f'{facts["subject"]} failed the check "{name}": {advice}')
        expectations = sum(len(suite["expectations"]) for suite in self.suites)
        return {"expectations": expectations, "findings": findings, "failures": failures}

    def _frame(self, suite: dict[str, Any]) -> "pd.DataFrame":
        import pandas as pd

        if suite["meta"]["reads"] == "profile":
            return pd.DataFrame([self.subject.summary["_profile"]])
        columns = ", ".join(map(identifier, suite["meta"]["columns"]))
        with connect(self.run) as database:
            return database.connection.sql(f"SELECT {columns} FROM ({self.subject.rows_query()})").df()


def _put_off_scipy_stats() -> None:
    """It is a third of Great Expectations' import, for expectations that no suite has. It loads when used."""
    import scipy

    if "scipy.stats" not in sys.modules and (spec := find_spec("scipy.stats")) and spec.loader:
        spec.loader = LazyLoader(spec.loader)
        scipy.stats = sys.modules[spec.name] = module_from_spec(spec)
        spec.loader.exec_module(scipy.stats)


@cache
def _whole_frame() -> Any:
    os.environ["GX_ANALYTICS_ENABLED"] = "false"
    _put_off_scipy_stats()
    import great_expectations as gx
    from great_expectations.data_context.types.base import ProgressBarsConfig

    # Naming the mode keeps GX_CLOUD_* variables from selecting the cloud.
    context = gx.get_context(mode="ephemeral")
    context.variables.progress_bars = ProgressBarsConfig(globally=False)
    asset = context.data_sources.add_pandas("step").add_dataframe_asset("output")
    return asset.add_batch_definition_whole_dataframe("whole")


def _validate(suite: dict[str, Any], frame: "pd.DataFrame", parameters: dict[str, object]) -> list[Any]:
    batch = _whole_frame().get_batch({"dataframe": frame})
    # Only now, since the first import must follow what `_whole_frame` sets up.
    import great_expectations as gx

    return batch.validate(
        gx.ExpectationSuite(**json.loads(json.dumps(suite))),
        expectation_parameters=parameters,
        result_format={"result_format": "BASIC", "partial_unexpected_count": 0},
    ).results

"""Great Expectations judges a table against the suites in `expectations/`."""

import os
from collections.abc import Mapping, Sequence
from copy import deepcopy
from functools import cache
from typing import Any

import great_expectations as gx
import pandas as pd
from great_expectations.data_context.types.base import ProgressBarsConfig
from great_expectations.exceptions import GreatExpectationsError
from great_expectations.expectations.expectation_configuration import ExpectationConfiguration

from readmit_dag.database import connect, identifier
from readmit_dag.errors import ReadmitError
from readmit_dag.settings.project import Project
from readmit_dag.settings.toml_files import suggest
from readmit_dag.staging.findings import place
from readmit_dag.storage.summaries import Summary

Suite = dict[str, Any]


def run_suites(
    project: Project,
    suites: Sequence[Suite],
    rows_query: str,
    profile: Summary,
    limits: Mapping[str, object],
    wording: Mapping[str, object],
) -> Summary:
    """A suite reads the table's rows, or its `profile`: one row of counts, shares and ranges.

    `limits` are the suites' parameters. Their messages may mention those, the profile and the `wording`,
    which has the `subject` and may have the `headers` of its columns.
    A failure stops the run. A finding only warns, unless it leaves every label open and so `stops_studies`.
    """
    facts: dict[str, Any] = {**profile, **limits, **wording}
    failures, findings = [], []
    for suite in suites:
        is_of_profile = suite["meta"]["reads"] == "profile"
        frame = pd.DataFrame([profile]) if is_of_profile else _columns(project, suite, rows_query)
        if absent := [name for name in suite["meta"].get("columns", ()) if name not in frame]:
            advice = suggest(absent[0], frame.columns)
            failures.append(f'{suite["name"]}: {facts["subject"]} has no column "{absent[0]}". {advice}')
            continue
        for result in _validate(suite, frame, dict(limits)):
            if result.success:
                continue
            # A result can quote rows, so only its count is copied out.
            expectation = result.expectation_config
            count = result.result.get("unexpected_count", 0)
            count = facts.get(expectation.meta.get("count"), count)
            name, column = expectation.meta.get("name", expectation.type), expectation.meta.get("column")
            # In a table without rows, no column is to blame.
            if failures and column and profile.get("rows") == 0:
                continue
            header = facts.get("headers", {}).get(column, column)
            where = place(facts["subject"], header)
            failing = f"Rows that fail it: {count:,}. " if count else ""
            advice = expectation.description.format(**facts, count=count, failing=failing)
            if result.exception_info.get("raised_exception") is not False:
                failures.append(f'{where}: the check for "{name}" crashed, so nothing is proved.')
            elif expectation.severity.value == "critical":
                failures.append(f"{where}: {name}. {advice}")
            else:
                counted = {"check_name": name, "severity": "warning", "rows": count, "is_consequence": True}
                counted |= {flag: expectation.meta.get(flag, False) for flag in ("stops_studies", "is_own")}
                findings.append(counted | {"file": facts["subject"], "column_name": header, "advice": advice})
    expectations = sum(len(suite["expectations"]) for suite in suites)
    return {"expectations": expectations, "findings": findings, "failures": failures}


def _columns(project: Project, suite: Suite, rows_query: str) -> pd.DataFrame:
    """All of them where the suite names one that is not there, so that the nearest can be suggested."""
    named = suite["meta"]["columns"]
    with connect(project) as database:
        reads_all = suite["meta"].get("reads_all_columns") or set(named) - set(database.columns(rows_query))
        columns = "*" if reads_all or not named else ", ".join(map(identifier, named))
        return database.connection.sql(f"SELECT {columns} FROM ({rows_query})").df()


@cache
def _whole_frame() -> Any:
    os.environ["GX_ANALYTICS_ENABLED"] = "false"
    # Naming the mode keeps GX_CLOUD_* variables from selecting the cloud.
    context = gx.get_context(mode="ephemeral")
    context.variables.progress_bars = ProgressBarsConfig(globally=False)
    asset = context.data_sources.add_pandas("step").add_dataframe_asset("output")
    return asset.add_batch_definition_whole_dataframe("whole")


def _validate(suite: Suite, frame: pd.DataFrame, parameters: dict[str, object]) -> list[Any]:
    batch = _whole_frame().get_batch({"dataframe": frame})
    try:
        # Given dictionaries, a suite would log one that is not valid, and go on without it.
        expectations = [
            ExpectationConfiguration(**each).to_domain_obj() for each in deepcopy(suite["expectations"])
        ]
    except (GreatExpectationsError, ValueError, TypeError) as error:
        # No row has been read yet, so the error can quote only the suite.
        raise ReadmitError(f"{suite['name']}: {' '.join(str(error).split())}") from None
    return batch.validate(
        gx.ExpectationSuite(name=suite["name"], expectations=expectations),
        expectation_parameters=parameters,
        result_format={"result_format": "BASIC", "partial_unexpected_count": 0},
    ).results

"""What Dagster is told of a step: its materialization, its checks, and lines for the log."""

from collections.abc import Callable, Iterator
from typing import Any

import dagster as dg

from readmit_dag.pipeline.release import ReleaseStep
from readmit_dag.pipeline.reporting import ReportStep
from readmit_dag.pipeline.step import CachedStep, Step

CHECK_NAME = "expectations"
# A report's address, from the key of the step that wrote it and the page's name.
ReportLink = Callable[[str, str], str]


def _metadata(step: Step, is_new: bool, link: ReportLink) -> dict[str, Any]:
    shown: dict[str, Any] = {"reused": not is_new}
    if isinstance(step, CachedStep):
        shown["folder"] = dg.MetadataValue.path(step.folder)
    for name, value in step.summary.items():
        if name == "columns":
            columns = [dg.TableColumn(column, column_type) for column, column_type in value.items()]
            shown["dagster/column_schema"] = dg.TableSchema(columns)
        elif not name.startswith("_") and value is not None:
            shown["dagster/row_count" if name == "rows" else name] = value
    if isinstance(step, ReportStep):
        shown["report"] = dg.MetadataValue.url(link(step.key, step.page))
    elif isinstance(step, ReleaseStep):
        shown["report"] = dg.MetadataValue.url(link("current", "index.html"))
    return shown


def step_events(
    context: dg.AssetExecutionContext, key: dg.AssetKey, step: Step, is_new: bool, link: ReportLink
) -> Iterator[Any]:
    has_passed = not step.failures()
    if is_new:
        context.log.info(f"Built {step.name}.")
    # An output that failed its check is not materialized, so Dagster skips every asset that reads it.
    if has_passed and key in context.selected_asset_keys:
        yield dg.MaterializeResult(
            asset_key=key, metadata=_metadata(step, is_new, link), data_version=dg.DataVersion(step.key)
        )
    if step.check and dg.AssetCheckKey(key, CHECK_NAME) in context.selected_asset_check_keys:
        # A failed AssetCheckResult would fail the op, and so hold back the release of the other studies.
        outcome = dg.AssetCheckResult if has_passed else dg.AssetCheckEvaluation
        yield outcome(asset_key=key, check_name=CHECK_NAME, passed=has_passed, metadata=step.check.summary)
    for name, warned in step.warnings().items():
        for warning in warned:
            context.log.warning(f"{step.name}: {warning}")
        if dg.AssetCheckKey(key, name) in context.selected_asset_check_keys:
            yield dg.AssetCheckResult(
                asset_key=key,
                check_name=name,
                passed=not warned,
                severity=dg.AssetCheckSeverity.WARN,
                metadata={"found": warned},
            )

"""Each step as an asset, and each of its checks as a blocking asset check."""

from collections.abc import Iterator
from importlib.metadata import version
from typing import Any

import dagster as dg

from readmit_dag.pipeline.graph import Graph
from readmit_dag.pipeline.reporting import ReportStep
from readmit_dag.pipeline.step import CachedStep, Step

CHECK_NAME = "expectations"


def asset_key(step: Step) -> dg.AssetKey:
    return dg.AssetKey(step.name.split("/"))


def metadata(step: Step, is_new: bool) -> dict[str, Any]:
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
        shown["report"] = dg.MetadataValue.url((step.folder / step.page).as_uri())
    return shown


def _results(step: Step, is_new: bool, context: dg.AssetExecutionContext) -> Iterator[Any]:
    key = asset_key(step)
    if key in context.selected_asset_keys:
        yield dg.MaterializeResult(
            asset_key=key, metadata=metadata(step, is_new), data_version=dg.DataVersion(step.key)
        )
    if step.check and dg.AssetCheckKey(key, CHECK_NAME) in context.selected_asset_check_keys:
        found = step.check.summary
        yield dg.AssetCheckResult(
            asset_key=key, check_name=CHECK_NAME, passed=not found["failures"], metadata=found
        )
    for name, warned in step.warnings().items():
        if dg.AssetCheckKey(key, name) in context.selected_asset_check_keys:
            severity = dg.AssetCheckSeverity.WARN
            yield dg.AssetCheckResult(
                asset_key=key,
                check_name=name,
                passed=not warned,
                severity=severity,
                metadata={"found": warned},
            )


def _assets(
    name: str, groups: dict[Step, str], parents: dict[Step, list[Step]] | None = None
) -> dg.AssetsDefinition:
    """The steps run in one op, which tries all that it can before it fails with every problem."""
    specs = [
        dg.AssetSpec(
            asset_key(step),
            deps=[asset_key(parent) for parent in (parents or {}).get(step, step.parents)],
            description=step.description,
            group_name=group,
            skippable=True,
            code_version=version("readmit-dag"),
        )
        for step, group in groups.items()
    ]
    checks = [
        dg.AssetCheckSpec(
            CHECK_NAME, asset=asset_key(step), description=step.check.description, blocking=True
        )
        for step in groups
        if step.check
    ]
    checks += [
        dg.AssetCheckSpec(watch, asset=asset_key(step), description=description)
        for step in groups
        for watch, description in step.watches.items()
    ]
    own_keys = {spec.key for spec in specs}

    @dg.multi_asset(
        name=name, specs=specs, check_specs=checks, can_subset=True, required_resource_keys={"graph"}
    )
    def run_steps(context: dg.AssetExecutionContext) -> Iterator[Any]:
        # Hashes are worked out afresh in each run, from the project as it is then.
        graph: Graph = context.resources.graph
        selected = context.selected_asset_keys | {
            check.asset_key for check in context.selected_asset_check_keys
        }
        steps = [step for step in graph.steps if asset_key(step) in selected & own_keys]
        for step, is_new in graph.materialize(steps):
            yield from _results(step, is_new, context)
        if problems := graph.explain_problems(steps):
            raise dg.Failure("\n".join(problems), allow_retries=False)

    return run_steps


def build_assets(graph: Graph) -> list[dg.AssetsDefinition]:
    assets = [
        _assets(f"study_{name}", dict.fromkeys(steps.until("reports"), name))
        for name, steps in graph.studies.items()
    ]
    if graph.checked:
        layers = {step: step.name.partition("/")[0] for step in graph.intake}
        assets.append(
            _assets("intake", layers | dict.fromkeys([*graph.freshness, *graph.episodes], "checked"))
        )
    released = [*graph.release.parents, *graph.freshness]
    released += [last for steps in graph.studies.values() for last in (steps.report, steps.monitoring)]
    return [*assets, _assets("publish", {graph.release: "release"}, {graph.release: released})]

"""The closing summary of a run."""

from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime

from rich.console import Console

from readmit_dag.cli.checking import show_findings
from readmit_dag.cli.console import say, show_table
from readmit_dag.errors import ReadmitError
from readmit_dag.pipeline.companions import CompanionSteps
from readmit_dag.pipeline.graph import Graph
from readmit_dag.pipeline.night import NightSteps
from readmit_dag.pipeline.release import ReleaseStep
from readmit_dag.pipeline.study_outputs import StudyOutputs, StudySteps
from readmit_dag.storage.summaries import Summary

_WARNINGS_SHOWN = 3
# On a narrower terminal, the date of training gives way to the model's title.
_WIDTH_FOR_DATE = 110


def show_extract(graph: Graph, with_findings: bool) -> None:
    """The account of every row read, for the tables that got as far as being staged."""
    counts, findings = [], []
    for name, table in graph.checked.staged.items() if graph.checked else []:
        try:
            summary, found = table.summary, table.all_findings()
        except (ReadmitError, OSError):
            continue
        if summary["read"]:
            counts.append(
                [name, *(summary[key] for key in ("read", "rows", "duplicate", "superseded", "rejected"))]
            )
            findings += found
    if counts:
        show_table(["Table", "Read", "= Staged", "+ Duplicate", "+ Superseded", "+ Rejected"], counts)
    if unused := graph.checked and graph.checked.unused_tables():
        say(f"Not read, as no study of this run uses them: {', '.join(unused)}. `readmit check` reads all.")
    if findings and with_findings:
        show_findings(findings)
    elif findings:
        say(f"Findings about the extract: {len(findings)}. `readmit check` lists them.")


def _model_cells(headline: Summary) -> list[object]:
    if headline["status"] != "ok":
        return ["too few events", "", ""]
    interval = (
        ""
        if headline["auroc_low"] is None
        else f" ({headline['auroc_low']:.2f}-{headline['auroc_high']:.2f})"
    )
    return [headline["model_title"], f"{headline['auroc']:.3f}{interval}", headline["trained_at"][:10]]


def _cautioned(study: str, cautions: list[str]) -> str:
    return f"{study}: {'; '.join(caution[0].lower() + caution[1:] for caution in cautions)}."


def _show_models(headers: list[str], rows: list[list[object]]) -> None:
    console = Console()
    if headers[-1] == "Trained" and console.is_terminal and console.width < _WIDTH_FOR_DATE:
        headers, rows = headers[:-1], [row[:-1] for row in rows]
    show_table(headers, rows)


def _on_model(name: str, steps: StudySteps, built: Sequence[str]) -> Iterator[str]:
    if leaks := steps.headline["likely_leaks"]:
        yield f"{name} has a likely leak. Alone, this nearly tells the outcome: {leaks}."
    if steps.in_service.output and (cautions := steps.headline["cautions"]):
        yield _cautioned(name, cautions)
    if isinstance(steps, NightSteps):
        return
    yield from _on_service(steps, built)
    for companion in steps.companions:
        yield from _on_service(companion, built)


def _on_service(steps: StudySteps | CompanionSteps, built: Sequence[str]) -> Iterator[str]:
    name, registry, plan = steps.cohort.study.name, steps.training.reviewer.registry, steps.training.plan
    service, is_first = registry.service(), len(registry.models()) == 1
    if service is None or service.is_withdrawn:
        return
    if steps.model.name in built and not is_first:
        yield f"{name} has a new model, {steps.model.key}, because {steps.model.summary['because']}."
    if service.model != service.considered:
        yield f"{name} keeps the model {service.model} in service, because {service.why}."
    elif steps.in_service.name in built and not is_first:
        yield f"{name}: {service.model} is in service, because {service.why}."
    if plan.waits_for:
        yield f"{name} is due for retraining, but waits for {plan.waits_for}. Its model stays."


def show_studies(graph: Graph, release: ReleaseStep, studies: Sequence[str]) -> None:
    headers = [
        "Study",
        "Rows",
        "Events",
        *([] if release.is_preview else ["Model", "Held-out AUROC", "Trained"]),
    ]
    rows: list[list[object]] = []
    remarks: list[str] = []
    for name in studies:
        steps = graph.studies[name]
        if release.summary["studies"][name] == "failed":
            rows.append([name, "failed", *[""] * (len(headers) - 2)])
            continue
        cohort = steps.cohort.summary
        model = [] if release.is_preview else _model_cells(steps.headline)
        rows.append([name, cohort["episodes"], cohort["events"], *model])
        if steps.cohort.origin.is_simulated:
            remarks.insert(0, "These figures are from simulated data.")
        if window := steps.cohort.study.headline_window:
            remarks.append(f"Studies with several windows are shown at {window} days.")
        if model:
            remarks += _on_model(name, steps, graph.built)
    if rows:
        _show_models(headers, rows)
    if mended := graph.run.mended:
        remarks.append(f"{mended[0]} was damaged or missing. It was made again, with any other that was.")
    for remark in dict.fromkeys([*remarks, *release.remarks]):
        say(remark)


def show_night(graph: Graph) -> None:
    plan = graph.night_plan
    if plan and plan.spared:
        built_at = min(
            datetime.fromisoformat(graph.studies[name].headline["built_at"]) for name in plan.spared
        )
        since = built_at.astimezone(graph.run.project.zone).date()
        say(f"This night made only the lists and monitoring. Reports are as of the whole run of {since}.")
    elif plan and plan.why_whole:
        say(f"This was a whole run, because {plan.why_whole}.")


def show_warnings(graph: Graph) -> None:
    # Only a run that publishes has judged its feeds.
    for accepted in graph.feeds.accepted() if graph.feeds and graph.feeds.name in graph.warnings else []:
        say(f"Accepted: {accepted}")
    for step, found in graph.warnings.items():
        if found:
            more = f", and {len(found) - _WARNINGS_SHOWN} more" if len(found) > _WARNINGS_SHOWN else ""
            say(f"Warning from {step}: {'; '.join(found[:_WARNINGS_SHOWN])}{more}.")


def show_validation(studies: Mapping[str, StudyOutputs]) -> None:
    found = {name: steps.report.summary for name, steps in studies.items()}
    _show_models(
        ["Study", "Rows", "Events", "Model", "AUROC here", "Trained"],
        [[name, each["labelled"], each["events"], *_model_cells(each)] for name, each in found.items()],
    )
    for name, each in found.items():
        if each["cautions"]:
            say(_cautioned(name, each["cautions"]))
    if any(each["is_simulated"] for each in found.values()):
        say("These figures are from simulated data.")

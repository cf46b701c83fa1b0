"""The closing summary of a run."""

from collections.abc import Mapping, Sequence

from readmit_dag.cli.console import say, show_table
from readmit_dag.dag.graph import Graph
from readmit_dag.errors import ReadmitError
from readmit_dag.publishing.release import Release
from readmit_dag.publishing.units import Unit
from readmit_dag.store.step import Summary

_WARNINGS_SHOWN = 3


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
            findings += [[name, each["severity"], each["check_name"], each["rows"]] for each in found]
    if counts:
        show_table(["Table", "Read", "= Staged", "+ Duplicate", "+ Superseded", "+ Rejected"], counts)
    if unused := graph.checked and graph.checked.unused_tables():
        say(f"Not read, as no study of this run uses them: {', '.join(unused)}. `readmit check` reads all.")
    if findings and with_findings:
        show_table(["Table", "Severity", "Finding", "Rows"], findings)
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
    return [headline["model"], f"{headline['auroc']:.3f}{interval}", headline["trained_at"][:10]]


def _cautioned(study: str, cautions: list[str]) -> str:
    return f"{study}: {'; '.join(cautions).lower()}."


def show_studies(graph: Graph, release: Release, studies: Sequence[str]) -> None:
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
        model = [] if release.is_preview else _model_cells(steps.evaluation.summary)
        rows.append([name, cohort["episodes"], cohort["events"], *model])
        if cohort["is_simulated"]:
            remarks.insert(0, "These figures are from simulated data.")
        if window := steps.cohort.study.headline_window:
            remarks.append(f"Studies with several windows are shown at {window} days.")
        if model and (leaks := steps.evaluation.summary["likely_leaks"]):
            remarks.append(f"{name} has a likely leak. Alone, this nearly tells the outcome: {leaks}.")
        if model and steps.evaluation.record and (cautions := steps.report.summary["cautions"]):
            remarks.append(_cautioned(name, cautions))
        if steps.model.name in graph.built and steps.training.last_model and steps.training.has_enough_events:
            remarks.append(
                f"{name} has a new model, {steps.model.key}, because {steps.model.summary['because']}."
            )
        service = None if release.is_preview else steps.in_service.service
        if service and service.model != service.considered:
            remarks.append(f"{name} keeps the model {service.model} in service, because {service.why}.")
        elif service and steps.in_service.name in graph.built and steps.training.last_model:
            remarks.append(f"{name}: {service.model} is in service, because {service.why}.")
        if service and steps.training.is_overdue:
            remarks.append(
                f"{name} is due for retraining, but has too few events for it, so its model stays."
            )
    if rows:
        show_table(headers, rows)
    for remark in dict.fromkeys(remarks):
        say(remark)


def show_warnings(graph: Graph) -> None:
    for step, found in graph.warnings.items():
        if found:
            more = f", and {len(found) - _WARNINGS_SHOWN} more" if len(found) > _WARNINGS_SHOWN else ""
            say(f"Warning from {step}: {'; '.join(found[:_WARNINGS_SHOWN])}{more}.")


def show_validation(units: Mapping[str, Unit]) -> None:
    found = {name: unit.report.summary for name, unit in units.items()}
    show_table(
        ["Study", "Rows", "Events", "Model", "AUROC here", "Trained"],
        [[name, each["labelled"], each["events"], *_model_cells(each)] for name, each in found.items()],
    )
    for name, each in found.items():
        if each["cautions"]:
            say(_cautioned(name, each["cautions"]))
    if any(each["is_simulated"] for each in found.values()):
        say("These figures are from simulated data.")

"""What `readmit check` lists: the findings, what was recognised, and what can be studied."""

from contextlib import suppress
from itertools import groupby

from readmit_dag.cli.console import say, show_table
from readmit_dag.errors import ReadmitError
from readmit_dag.pipeline.intake import CheckedExtractStep, FeasibilityStep
from readmit_dag.staging.findings import Finding, causes_first, in_a_line

_HEADINGS = {"error": "Rejected rows, causes first:", "warning": "Warnings, about rows that were kept:"}


def show_findings(findings: list[Finding]) -> None:
    for severity, group in groupby(causes_first(findings), lambda found: found["severity"]):
        say(_HEADINGS[severity])
        last_advice = None
        for found in group:
            # Twenty measures in an unknown unit would each repeat the same two sentences.
            shown = found | {"advice": "As above."} if found["advice"] == last_advice else found
            say(f"  {in_a_line(shown)}")
            last_advice = found["advice"]
        say("")


def show_readiness(checked: CheckedExtractStep, has_passed: bool) -> None:
    recognised = []
    for name, table in checked.staged.items():
        with suppress(ReadmitError, OSError):
            recognised += [[name, *found.values()] for found in table.summary["recognised"]]
    if recognised:
        show_table(["Table", "What", "Rows", "Recognised"], recognised)
    with suppress(ReadmitError, OSError):
        if unread := list(map(str, checked.extract.unread_files())):
            more = f" and {len(unread) - 20} more" if len(unread) > 20 else ""
            say(f"Not read: {', '.join(unread[:20])}{more}.")
    if has_passed and (missing := FeasibilityStep(checked).materialized()):
        rows = [[study, "no" if lack else "yes", lack or ""] for study, lack in missing.items()]
        show_table(["Study", "Supported", "What the extract lacks"], rows)

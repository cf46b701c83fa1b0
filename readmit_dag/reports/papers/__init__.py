"""The papers' own tables and figures. A section appears when a study has the result tables that it shows."""

from collections.abc import Callable

from markupsafe import Markup

from readmit_dag.reports.pages import render
from readmit_dag.reports.papers import triage
from readmit_dag.reports.papers.effects import effects
from readmit_dag.reports.papers.grid import grid
from readmit_dag.reports.papers.post_discharge import post_discharge
from readmit_dag.reports.papers.reduced import reduced
from readmit_dag.reports.papers.swarm import swarm
from readmit_dag.reports.results import Results

# By template: what it shows, or None where the study has nothing for it.
_SECTIONS: dict[str, Callable[[Results], dict[str, object] | None]] = {
    "ablations": triage.ablations,
    "triage_subgroups": triage.subgroups,
    "learning_curve": triage.learning_curve,
    "effects": effects,
    "reduced": reduced,
    "grid": grid,
    "post_discharge": post_discharge,
    "swarm": swarm,
}


def paper_sections(results: Results) -> list[Markup]:
    shown = {name: section(results) for name, section in _SECTIONS.items()}
    return [Markup(render(f"papers/{name}.html", **context)) for name, context in shown.items() if context]

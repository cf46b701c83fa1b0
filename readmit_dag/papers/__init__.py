"""A folder for each paper, with all that is its own. Nothing outside it lists its parts.

`analyses/` gives result tables. `sections.py` lists in `SECTIONS` the functions that show them, each with a
template of its name.
"""

from importlib import import_module

from markupsafe import Markup

from readmit_dag.reports.pages import render
from readmit_dag.reports.results import Results
from readmit_dag.resources import resource
from readmit_dag.settings.papers import paper_of_each_analysis
from readmit_dag.training.fitted import Analysis


def analysis(name: str) -> Analysis:
    return getattr(import_module(f"{__name__}.{paper_of_each_analysis()[name]}.analyses.{name}"), name)


def paper_sections(results: Results) -> list[Markup]:
    """A section's function gives its template's context, or None where the study lacks its tables."""
    papers = [path.parent.name for path in resource("papers").glob("*/sections.py")]
    return [
        Markup(render(f"papers/{paper}/{section.__name__}.html", **context))
        for paper in sorted(papers, key=lambda name: (name != "common", name))
        for section in import_module(f"{__name__}.{paper}.sections").SECTIONS
        if (context := section(results))
    ]

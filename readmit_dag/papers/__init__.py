"""A folder for each paper: the analyses that it reports, and its sections of a study's page.

A paper's modules are imported by the names in its `paper.toml`.
"""

from importlib import import_module

from markupsafe import Markup

from readmit_dag.reports.pages import render
from readmit_dag.reports.results import Results
from readmit_dag.settings.papers import paper_of_each_analysis, papers
from readmit_dag.training.fitted import Analysis


def analysis(name: str) -> Analysis:
    return getattr(import_module(f"{__name__}.{paper_of_each_analysis()[name]}.{name}"), name)


def paper_sections(results: Results) -> list[Markup]:
    """A section's function gives its template's context, or None where the study lacks its tables."""
    return [
        Markup(render(f"papers/{folder}/{name}.html", **context))
        for folder, paper in papers().items()
        for name in paper.sections
        if (context := getattr(import_module(f"{__name__}.{folder}.sections"), name)(results))
    ]

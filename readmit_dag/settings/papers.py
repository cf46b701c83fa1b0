"""A paper is a folder in `papers/`, declared by the `paper.toml` in it."""

from functools import cache
from typing import Annotated

from readmit_dag.resources import resource
from readmit_dag.settings.toml_files import Settings, one_of, read_toml, validate


class Paper(Settings):
    # Each is a module in the folder, with a function of the same name that gives result tables.
    analyses: tuple[str, ...] = ()
    # In the report's order. Each is a template in the folder, and a function in its `sections` module.
    sections: tuple[str, ...] = ()


@cache
def papers() -> dict[str, Paper]:
    """What several papers have in common comes first."""
    files = sorted(
        resource("papers").glob("*/paper.toml"), key=lambda path: (path.parent.name != "common", path)
    )
    return {path.parent.name: validate(Paper, read_toml(path), str(path)) for path in files}


def paper_of_each_analysis() -> dict[str, str]:
    return {analysis: name for name, paper in papers().items() for analysis in paper.analyses}


AnalysisName = Annotated[str, one_of("analysis", paper_of_each_analysis)]

"""The analyses that a study can name. They are found by file, since importing them takes seconds."""

from functools import cache
from typing import Annotated

from readmit_dag.resources import resource
from readmit_dag.settings.toml_files import one_of


@cache
def paper_of_each_analysis() -> dict[str, str]:
    return {path.stem: path.parts[-3] for path in sorted(resource("papers").glob("*/analyses/[!_]*.py"))}


AnalysisName = Annotated[str, one_of("analysis", paper_of_each_analysis)]

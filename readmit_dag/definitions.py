"""Dagster's entry point. It loads the project that READMIT_PROJECT names, or else the demo."""

import os
from pathlib import Path

from readmit_dag.cli.demo import DEMO_FOLDER, ensure_demo
from readmit_dag.dag.build import build_definitions
from readmit_dag.errors import ReadmitError
from readmit_dag.pipeline.graph import Graph
from readmit_dag.pipeline.notify import notify
from readmit_dag.pipeline.step import Run
from readmit_dag.settings.project import load_project

_folder = Path(os.environ.get("READMIT_PROJECT") or ensure_demo(DEMO_FOLDER)).resolve()


def _graph() -> Graph:
    """A scheduled run starts by loading this, so a mistake in the settings is a failed night too."""
    try:
        project = load_project(_folder)
        project.limit_polars()
        return Graph(Run(project))
    except ReadmitError as error:
        notify(_folder, str(error))
        raise


defs = build_definitions(_graph)

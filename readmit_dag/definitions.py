"""Dagster's entry point. It loads the project that READMIT_PROJECT names, or else the demo."""

import os
from pathlib import Path

from readmit_dag.cli.demo import DEMO_FOLDER, ensure_demo
from readmit_dag.dag.build import build_definitions
from readmit_dag.dag.graph import Graph
from readmit_dag.settings.project import load_project
from readmit_dag.store.step import Run

_folder = Path(os.environ.get("READMIT_PROJECT") or ensure_demo(DEMO_FOLDER)).resolve()

defs = build_definitions(lambda: Graph(Run(load_project(_folder))))

"""Builds the pipeline's steps without the command line, for jobs that time a part of a run."""

from pathlib import Path

from readmit_dag.dag.graph import Graph
from readmit_dag.settings.project import load_project
from readmit_dag.store.step import Run, Step, Summary


def graph_of(project: Path) -> Graph:
    return Graph(Run(load_project(project)))


def build(step: Step) -> Summary:
    for parent in step.parents:
        if "summary" not in parent.__dict__:
            build(parent)
    step.materialize()
    return step.summary

"""Builds the pipeline's steps without the command line, for jobs that time a part of a run."""

import graphlib
from collections.abc import Sequence
from pathlib import Path

from readmit_dag.pipeline.graph import Graph
from readmit_dag.pipeline.step import Run, Step
from readmit_dag.settings.project import load_project
from readmit_dag.storage.summaries import Summary


def graph_of(project: Path) -> Graph:
    return Graph(Run(load_project(project)))


def build(step: Step) -> Summary:
    for each in graphlib.TopologicalSorter(_parents(step)).static_order():
        each.materialize()
    return step.summary


def _parents(step: Step) -> dict[Step, Sequence[Step]]:
    """Of the step and of all that it reads."""
    found, waiting = {}, [step]
    while waiting:
        if (each := waiting.pop()) not in found:
            found[each] = each.parents
            waiting += each.parents
    return found

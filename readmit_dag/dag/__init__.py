"""A project as Dagster definitions. No other package knows Dagster."""

from readmit_dag.dag.build import build_defs
from readmit_dag.dag.component import ReadmitComponent

__all__ = ["ReadmitComponent", "build_defs"]

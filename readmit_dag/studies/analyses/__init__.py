"""What a recipe reports beyond the common figures. Each gives result tables, by name, of aggregates only."""

from collections.abc import Callable

import polars as pl

from readmit_dag.studies.analyses.ablations import ablations
from readmit_dag.studies.analyses.effects import effects
from readmit_dag.studies.analyses.landmarks import landmarks
from readmit_dag.studies.analyses.learning_curve import learning_curve
from readmit_dag.studies.analyses.paper_metrics import paper_metrics
from readmit_dag.studies.analyses.subgroups import subgroups
from readmit_dag.studies.analyses.swarm import swarm
from readmit_dag.studies.analyses.top_features import top_features
from readmit_dag.studies.fitted import Fitted

ANALYSES: dict[str, Callable[[Fitted], dict[str, pl.DataFrame]]] = {
    "ablations": ablations,
    "effects": effects,
    "landmarks": landmarks,
    "learning_curve": learning_curve,
    "paper_metrics": paper_metrics,
    "subgroups": subgroups,
    "swarm": swarm,
    "top_features": top_features,
}

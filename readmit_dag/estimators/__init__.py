"""Preprocessing steps and models for any scikit-learn or imbalanced-learn pipeline."""

from readmit_dag.estimators._encoder import CategoryEncoder
from readmit_dag.estimators._fence import OutlierFence
from readmit_dag.estimators._kmodes import KModesImputer
from readmit_dag.estimators._median import MedianImputer
from readmit_dag.estimators._samplers import OneSidedSelection, TomekLinks

__all__ = [
    "CategoryEncoder",
    "KModesImputer",
    "MedianImputer",
    "OneSidedSelection",
    "OutlierFence",
    "TomekLinks",
]

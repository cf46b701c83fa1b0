"""Preprocessing steps and models for any scikit-learn or imbalanced-learn pipeline."""

from readmit_dag.estimators._chi_square import ChiSquareSelector
from readmit_dag.estimators._encoder import CategoryEncoder
from readmit_dag.estimators._fence import OutlierFence
from readmit_dag.estimators._kmodes import KModesImputer
from readmit_dag.estimators._median import MedianImputer
from readmit_dag.estimators._samplers import OneSidedSelection, TomekLinks
from readmit_dag.estimators._stepwise import StepwiseSelector
from readmit_dag.estimators._svm import FourierSVM

__all__ = [
    "CategoryEncoder",
    "ChiSquareSelector",
    "FourierSVM",
    "KModesImputer",
    "MedianImputer",
    "OneSidedSelection",
    "OutlierFence",
    "StepwiseSelector",
    "TomekLinks",
]

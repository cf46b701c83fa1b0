"""Preprocessing steps and models for any scikit-learn or imbalanced-learn pipeline."""

from readmit_dag.estimators._boosting import EarlyStoppedBoosting
from readmit_dag.estimators._bootstrap import BalancedBootstrap
from readmit_dag.estimators._chi_square import ChiSquareSelector
from readmit_dag.estimators._compact import CompactEncoder
from readmit_dag.estimators._damip import DamipClassifier
from readmit_dag.estimators._encoder import CategoryEncoder
from readmit_dag.estimators._fence import OutlierFence
from readmit_dag.estimators._kmodes import KModesImputer
from readmit_dag.estimators._median import MedianImputer
from readmit_dag.estimators._naive_bayes import MixedNaiveBayes
from readmit_dag.estimators._network import BatchNormNetwork
from readmit_dag.estimators._patient_forest import PatientForest
from readmit_dag.estimators._samplers import OneSidedSelection, TomekLinks
from readmit_dag.estimators._sparse_encoder import SparseEncoder
from readmit_dag.estimators._spline_logistic import SplineLogistic
from readmit_dag.estimators._stepwise import StepwiseSelector
from readmit_dag.estimators._svm import FourierSVM
from readmit_dag.estimators._swarm import SwarmSelector
from readmit_dag.estimators._top_features import TopFeatures

__all__ = [
    "BalancedBootstrap",
    "BatchNormNetwork",
    "CategoryEncoder",
    "ChiSquareSelector",
    "CompactEncoder",
    "DamipClassifier",
    "EarlyStoppedBoosting",
    "FourierSVM",
    "KModesImputer",
    "MedianImputer",
    "MixedNaiveBayes",
    "OneSidedSelection",
    "OutlierFence",
    "PatientForest",
    "SparseEncoder",
    "SplineLogistic",
    "StepwiseSelector",
    "SwarmSelector",
    "TomekLinks",
    "TopFeatures",
]

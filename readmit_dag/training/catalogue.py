"""The preprocessing steps and models that a study file can name. A new one is an entry here."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from imblearn.over_sampling import RandomOverSampler
from imblearn.under_sampling import RandomUnderSampler
from sklearn.base import BaseEstimator
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import NearestCentroid
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier
from xgboost import XGBClassifier

from readmit_dag import estimators
from readmit_dag.settings.damip import Damip
from readmit_dag.settings.effort import Effort
from readmit_dag.settings.recipe import Candidate
from readmit_dag.training import swarm
from readmit_dag.training.files import SCORES


@dataclass(frozen=True)
class Context:
    """What an estimator may take from its study."""

    seed: int
    effort: Effort
    fenced: tuple[str, ...]
    kept: tuple[str, ...]
    damip: Damip
    # The features, whose names say which of them hold codes.
    columns: tuple[str, ...] = ()


@dataclass(frozen=True)
class CatalogueEntry:
    words: str
    make: Callable[[Context], BaseEstimator]
    # The values that a search may try for each parameter, in order.
    space: dict[str, list[Any]] = field(default_factory=dict)


def _xgboost(study: Context) -> BaseEstimator:
    trees = study.effort.trees
    return XGBClassifier(
        n_estimators=trees,
        # Fewer trees take longer steps, so that every effort goes about as far.
        learning_rate=min(0.15, 10 / trees),
        max_depth=4,
        min_child_weight=3,
        reg_lambda=10,
        subsample=0.8,
        colsample_bytree=0.5,
        max_bin=64,
        importance_type="weight",
        n_jobs=1,
        random_state=study.seed,
    )


def _boosting(study: Context) -> BaseEstimator:
    trees = study.effort.trees
    return estimators.EarlyStoppedBoosting(2 * trees, min(0.2, 12 / trees), random_state=study.seed)


def _forest(study: Context) -> BaseEstimator:
    # Large leaves give smoother risks, and no leaf describes a few patients.
    return RandomForestClassifier(
        study.effort.trees, min_samples_leaf=20, max_samples=0.5, random_state=study.seed
    )


# Simplest first: of candidates that are about as good, the earlier model is chosen.
MODELS = {
    "damip": CatalogueEntry("DAMIP", lambda study: swarm.classifier(study.damip)),
    "logistic": CatalogueEntry(
        "logistic regression",
        lambda study: LogisticRegression(C=0.01, max_iter=500),
        {"C": [0.0001, 0.001, 0.01, 0.1]},
    ),
    "spline_logistic": CatalogueEntry(
        "spline logistic regression", lambda study: estimators.SplineLogistic(), {"C": [0.015, 0.1]}
    ),
    "lda": CatalogueEntry("linear discriminant analysis", lambda study: LinearDiscriminantAnalysis()),
    "centroid": CatalogueEntry(
        "nearest shrunken centroid", lambda study: NearestCentroid(shrink_threshold=1.0)
    ),
    "tree": CatalogueEntry(
        "classification tree",
        lambda study: DecisionTreeClassifier(max_depth=6, min_samples_leaf=20, random_state=study.seed),
    ),
    "naive_bayes": CatalogueEntry("naive Bayes", lambda study: estimators.MixedNaiveBayes()),
    "svm": CatalogueEntry(
        "SVM",
        lambda study: estimators.FourierSVM(random_state=study.seed),
        {"C": [0.01, 0.1, 1.0, 10.0]},
    ),
    "xgboost": CatalogueEntry(
        "XGBoost",
        _xgboost,
        {
            "learning_rate": [0.01, 0.02, 0.04, 0.08, 0.16],
            "max_depth": [2, 3, 4, 5, 6],
            "min_child_weight": [3, 10, 30, 100],
            "reg_lambda": [1, 10, 100],
            "subsample": [0.5, 0.65, 0.8, 1.0],
            "colsample_bytree": [0.2, 0.35, 0.5, 0.8],
        },
    ),
    "boosting": CatalogueEntry(
        "early-stopped boosting",
        _boosting,
        {"max_depth": [2, 4, 6, 8], "reg_lambda": [5, 20, 80], "colsample_bytree": [0.15, 0.3, 0.6]},
    ),
    "forest": CatalogueEntry(
        "random forest",
        _forest,
        {
            "max_depth": [4, 6, 9, 13, None],
            "max_features": ["log2", "sqrt", 0.1],
            "min_samples_leaf": [11, 20, 40, 80],
            "min_samples_split": [22, 50, 100],
        },
    ),
    "patient_forest": CatalogueEntry(
        "random forest over patients",
        lambda study: estimators.PatientForest(study.effort.trees, random_state=study.seed),
        {"max_features": ["log2", "sqrt", 0.1], "min_samples_leaf": [11, 20, 40, 80]},
    ),
    "network": CatalogueEntry(
        "neural network",
        lambda study: estimators.BatchNormNetwork(random_state=study.seed),
        {"weight_decay": [0.05, 0.2, 0.5]},
    ),
}


def _top_ten(model: str, study: Context) -> BaseEstimator:
    return estimators.TopFeatures(MODELS[model].make(study), count=10)


def _sparse(study: Context) -> BaseEstimator:
    def named(pattern: str) -> list[str]:
        return [name for name in study.columns if re.search(pattern, name, re.IGNORECASE)]

    procedures = named("proc|prcdr|pcs")
    diagnoses = [name for name in named("diag|dgns|dx|icd") if name not in procedures]
    return estimators.SparseEncoder(diagnoses=diagnoses, procedures=procedures)


STEPS = {
    "fence": CatalogueEntry(
        "outlier fences", lambda study: estimators.OutlierFence(columns=list(study.fenced))
    ),
    "median": CatalogueEntry("", lambda study: estimators.MedianImputer(keep=list(study.kept))),
    "kmodes": CatalogueEntry(
        "K-modes imputation",
        lambda study: estimators.KModesImputer(keep=list(study.kept), random_state=study.seed),
    ),
    "chi_square": CatalogueEntry("chi-square selection", lambda study: estimators.ChiSquareSelector()),
    "encode": CatalogueEntry("", lambda study: estimators.CategoryEncoder(random_state=study.seed)),
    "compact": CatalogueEntry(
        "one column for each feature",
        lambda study: estimators.CompactEncoder(binary=["sex"], random_state=study.seed),
    ),
    # A swarm sees too few subsets to sift hundreds of rare codes.
    "rank": CatalogueEntry(
        "ranked categories",
        lambda study: estimators.CategoryEncoder(max_one_hot=0, max_items=20, random_state=study.seed),
    ),
    "sparse": CatalogueEntry("", _sparse),
    "standardise": CatalogueEntry("", lambda study: StandardScaler()),
    "swarm": CatalogueEntry(
        "swarm selection", lambda study: swarm.selector(study.damip, study.effort.swarm, study.seed)
    ),
    "stepwise": CatalogueEntry("stepwise selection", lambda study: estimators.StepwiseSelector()),
    "tomek": CatalogueEntry("Tomek links", lambda study: estimators.TomekLinks(random_state=study.seed)),
    "one_sided": CatalogueEntry(
        "one-sided selection", lambda study: estimators.OneSidedSelection(random_state=study.seed)
    ),
    "over": CatalogueEntry("over-sampling", lambda study: RandomOverSampler(random_state=study.seed)),
    "under": CatalogueEntry("under-sampling", lambda study: RandomUnderSampler(random_state=study.seed)),
    "bootstrap": CatalogueEntry(
        "balanced bootstrap", lambda study: estimators.BalancedBootstrap(random_state=study.seed)
    ),
    **{
        f"top_ten_{model}": CatalogueEntry("top-ten selection", partial(_top_ten, model))
        for model in ("logistic", "xgboost", "forest")
    },
}


def step_names(candidate: Candidate) -> tuple[str, ...]:
    """Chi-square tests whole features, so it precedes encoding. A model ranks features on its own rows."""

    def if_selected(name: str) -> list[str]:
        return [name] if candidate.select == name else []

    fence = ["fence"] if candidate.outliers == "missing" else []
    if candidate.encoding == "sparse":
        return *fence, "sparse"
    is_compact = candidate.encode == "compact"
    return (
        *fence,
        *([] if is_compact else [candidate.impute]),
        *if_selected("chi_square"),
        {"wide": "encode", "ranked": "rank", "compact": "compact"}[candidate.encode],
        "standardise",
        *if_selected("stepwise"),
        *if_selected("swarm"),
        *candidate.balance,
        *(f"{name}_{candidate.model}" for name in if_selected("top_ten")),
    )


def step_words(candidate: Candidate) -> list[str]:
    """The steps beyond those that every model needs."""
    return [STEPS[name].words for name in step_names(candidate) if STEPS[name].words]


def complexity(candidate: Candidate) -> tuple[bool, int, int]:
    """Sorts the scores first, votes last, and among equal models the one with less preprocessing first."""
    model = list(MODELS).index(candidate.model) if candidate.model else len(MODELS)
    return candidate.features not in SCORES, model, len(step_words(candidate))

"""The preprocessing steps and models that a study file can name. A new one is an entry here."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from sklearn.base import BaseEstimator
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import StandardScaler
from xgboost import XGBClassifier

from readmit_dag.estimators import (
    CategoryEncoder,
    KModesImputer,
    MedianImputer,
    OneSidedSelection,
    OutlierFence,
    TomekLinks,
)
from readmit_dag.settings.effort import Effort
from readmit_dag.settings.recipe import Candidate


@dataclass(frozen=True)
class Context:
    """What an estimator may take from its study."""

    seed: int
    effort: Effort
    fenced: tuple[str, ...]
    kept: tuple[str, ...]


Factory = Callable[[Context], BaseEstimator]

STEPS: dict[str, Factory] = {
    "fence": lambda study: OutlierFence(columns=list(study.fenced)),
    "median": lambda study: MedianImputer(keep=list(study.kept)),
    "kmodes": lambda study: KModesImputer(keep=list(study.kept), random_state=study.seed),
    "encode": lambda study: CategoryEncoder(random_state=study.seed),
    "standardise": lambda study: StandardScaler(),
    "tomek": lambda study: TomekLinks(random_state=study.seed),
    "one_sided": lambda study: OneSidedSelection(random_state=study.seed),
}


def step_names(candidate: Candidate) -> tuple[str, ...]:
    fence = ["fence"] if candidate.outliers == "missing" else []
    balance = [] if candidate.balance == "none" else [candidate.balance]
    return (*fence, candidate.impute, "encode", "standardise", *balance)


@dataclass(frozen=True)
class Model:
    make: Factory
    # The values that a search may try for each parameter.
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
        n_jobs=1,
        random_state=study.seed,
    )


def _forest(study: Context) -> BaseEstimator:
    # Large leaves give smoother risks, and no leaf describes a few patients.
    return RandomForestClassifier(
        study.effort.trees, min_samples_leaf=20, max_samples=0.5, random_state=study.seed
    )


# Simplest first: of candidates that are about as good, the earlier model is chosen.
MODELS: dict[str, Model] = {
    "logistic": Model(lambda study: LogisticRegression(max_iter=500), {"C": [0.001, 0.01, 0.1]}),
    "xgboost": Model(_xgboost),
    "forest": Model(_forest),
}


def complexity(candidate: Candidate) -> tuple[bool, int, int]:
    """Sorts the rule first, votes last, and among equal models the one with less preprocessing first."""
    model = list(MODELS).index(candidate.model) if candidate.model else len(MODELS)
    return candidate.features != "rule", model, len(step_names(candidate))

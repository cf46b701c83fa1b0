"""One split of the rows. What its candidates share is fitted once."""

from collections.abc import Callable, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import polars as pl
from imblearn.pipeline import Pipeline
from scipy.special import expit
from sklearn.base import BaseEstimator
from sklearn.utils.validation import has_fit_parameter

from readmit_dag.training.catalogue import STEPS, Context
from readmit_dag.training.parallel import swarm_workers
from readmit_dag.training.rows import IN_COHORT, Rows, selected

# The columns that go in, then the name of each step. With the column `IN_COHORT`, the wider rows go in too.
Preparation = tuple[Any, ...]


def scores_of(model: BaseEstimator, inputs: Any) -> np.ndarray:
    """Between 0 and 1, with the model's own cut-off at a half. Calibration makes risks of them."""
    if hasattr(model, "predict_proba"):
        return model.predict_proba(inputs)[:, 1].astype(float)
    return expit(model.decision_function(inputs).astype(float))


def _bar(done: int, total: int) -> str:
    return f"[{'#' * (20 * done // total):.<20}] {done:,} of {total:,}"


@dataclass(frozen=True)
class TransformedFold:
    """Training and validation rows after some steps, each fitted on the training rows alone."""

    training: Any
    labels: np.ndarray
    patients: np.ndarray
    validation: Any
    # How often resampling drew each row. A weight does the work of copies at a fraction of the cost.
    draws: np.ndarray | None = None
    steps: tuple[tuple[str, BaseEstimator], ...] = ()
    deaths: np.ndarray | None = None
    # Which training rows are the cohort's. None where all are.
    in_cohort: np.ndarray | None = None

    def _fit_arguments(self, estimator: BaseEstimator) -> dict[str, Any]:
        offered = {
            "groups": self.patients,
            "sample_weight": self.draws,
            "deaths": self.deaths,
            "in_cohort": self.in_cohort,
        }
        if self.draws is not None and not has_fit_parameter(estimator, "sample_weight"):
            copies = np.repeat(np.arange(len(self.draws)), self.draws)
            return self._keeping(copies, draws=None)._fit_arguments(estimator)
        taken = {
            name: values
            for name, values in offered.items()
            if values is not None and has_fit_parameter(estimator, name)
        }
        return {"X": self.training, "y": self.labels, **taken}

    def _keeping(self, rows: np.ndarray, draws: np.ndarray | None) -> "TransformedFold":
        return replace(
            self,
            training=self.training[rows],
            labels=self.labels[rows],
            patients=self.patients[rows],
            deaths=None if self.deaths is None else self.deaths[rows],
            in_cohort=None if self.in_cohort is None else self.in_cohort[rows],
            draws=draws,
        )

    def then(self, name: str, step: BaseEstimator, on_progress: Callable[[str], None]) -> "TransformedFold":
        if hasattr(step, "fit_resample"):
            # A sampler acts only in training, and remembers rows, so it is not kept.
            step.fit_resample(self.training, self.labels)
            rows, draws = np.unique(step.sample_indices_, return_counts=True)
            return self._keeping(rows, draws if draws.max() > 1 else None)
        arguments = self._fit_arguments(step)
        if has_fit_parameter(step, "progress"):
            arguments["progress"] = lambda done, total: on_progress(f"{name} {_bar(done, total)}")
        training = step.fit_transform(**arguments)
        steps = (*self.steps, (name, step))
        return replace(self, training=training, validation=step.transform(self.validation), steps=steps)

    def fit(self, model: BaseEstimator) -> tuple[Pipeline, np.ndarray]:
        """The whole fitted pipeline, and its scores for the validation rows."""
        model.fit(**self._fit_arguments(model))
        # A forest keeps each row's weight, which after rebalancing tells its label. Predicting needs none.
        if hasattr(model, "_sample_weight"):
            model._sample_weight = None
        return Pipeline([*self.steps, ("model", model)]), scores_of(model, self.validation)

    def scores(self, model: BaseEstimator) -> np.ndarray:
        return self.fit(model)[1]

    def for_trials(self) -> "TransformedFold":
        """All that a cluster gets. Fitted steps would name categories, and no model takes deaths."""
        return replace(self, steps=(), deaths=None)


def _shared_start(one: Preparation, other: Preparation) -> Preparation:
    differences = (length for length, pair in enumerate(zip(one, other, strict=False)) if pair[0] != pair[1])
    return one[: next(differences, min(len(one), len(other)))]


class Fold:
    def __init__(
        self, rows: Rows, is_training: np.ndarray, context: Context, validation: pl.DataFrame | None = None
    ) -> None:
        """Without `validation`, it is the rows that are not for training."""
        self._rows, self._is_training, self._context, self._validation = (
            rows,
            is_training,
            context,
            validation,
        )
        self._kept: dict[Preparation, TransformedFold] = {}

    def _start(self, columns: tuple[str, ...]) -> TransformedFold:
        rows, is_training, is_wider = self._rows, self._is_training, IN_COHORT in columns
        validation = rows.inputs.filter(~is_training) if self._validation is None else self._validation
        if is_wider:
            rows, is_training = rows.with_wider, rows.with_wider_training(is_training)
        in_cohort = np.arange(len(is_training)) < len(self._is_training)
        is_training = is_training & rows.is_learned_from(self._context.seed)
        return TransformedFold(
            selected(rows.inputs, columns, in_cohort).filter(is_training),
            rows.labels[is_training],
            rows.patients[is_training],
            selected(validation, columns),
            deaths=rows.deaths[is_training],
            in_cohort=in_cohort[is_training] if is_wider else None,
        )

    def prepared(
        self,
        preparation: Preparation,
        later: Sequence[Preparation] = (),
        on_progress: Callable[[str], None] = lambda doing: None,
    ) -> TransformedFold:
        """Of the stages on the way, only those where a `later` preparation branches off stay in memory."""
        branches = {_shared_start(preparation, other) for other in later}
        reached = max(
            (stage for stage in self._kept if stage == preparation[: len(stage)]), key=len, default=None
        )
        prepared = self._kept[reached] if reached else self._start(preparation[0])
        self._kept = {stage: rows for stage, rows in self._kept.items() if stage in branches}
        for length in range(len(reached) if reached else 1, len(preparation)):
            name = preparation[length]
            with swarm_workers(self._context.effort.swarm.restarts) if name == "swarm" else nullcontext():
                prepared = prepared.then(name, STEPS[name].make(self._context), on_progress)
            if preparation[: length + 1] in branches:
                self._kept[preparation[: length + 1]] = prepared
        return prepared

"""One split of the rows. What its candidates share is fitted once."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import polars as pl
from imblearn.pipeline import Pipeline
from sklearn.base import BaseEstimator
from sklearn.utils.validation import has_fit_parameter

from readmit_dag.studies.catalogue import STEPS, Context
from readmit_dag.studies.rows import Rows


@dataclass(frozen=True)
class Prepared:
    """Training and validation rows after some steps, each fitted on the training rows alone."""

    training: Any
    labels: np.ndarray
    patients: np.ndarray
    validation: Any
    steps: tuple[tuple[str, BaseEstimator], ...] = ()

    def _groups_for(self, estimator: BaseEstimator) -> dict[str, np.ndarray]:
        return {"groups": self.patients} if has_fit_parameter(estimator, "groups") else {}

    def then(self, name: str, step: BaseEstimator) -> "Prepared":
        if hasattr(step, "fit_resample"):
            # A sampler acts only in training, and remembers rows, so it is not kept.
            training, labels = step.fit_resample(self.training, self.labels)
            return replace(
                self, training=training, labels=labels, patients=self.patients[step.sample_indices_]
            )
        training = step.fit_transform(self.training, self.labels, **self._groups_for(step))
        steps = (*self.steps, (name, step))
        return replace(self, training=training, validation=step.transform(self.validation), steps=steps)

    def fit(self, model: BaseEstimator) -> tuple[Pipeline, np.ndarray]:
        """The whole fitted pipeline, and its scores for the validation rows."""
        model.fit(self.training, self.labels, **self._groups_for(model))
        return Pipeline([*self.steps, ("model", model)]), model.predict_proba(self.validation)[:, 1]


class Fold:
    """Remembers the steps last asked for, so candidates taken in order of their steps share the work."""

    def __init__(
        self, rows: Rows, is_training: np.ndarray, validation: pl.DataFrame, context: Context
    ) -> None:
        labels, patients = rows.labels[is_training], rows.patients[is_training]
        self._start = Prepared(rows.inputs.filter(is_training), labels, patients, validation)
        self._context = context
        self._done: dict[tuple[object, ...], Prepared] = {}

    def prepared(self, columns: tuple[str, ...], steps: tuple[str, ...]) -> Prepared:
        path = (columns, *steps)
        self._done = {done: rows for done, rows in self._done.items() if done == path[: len(done)]}
        start = self._start
        prepared = replace(
            start, training=start.training.select(columns), validation=start.validation.select(columns)
        )
        for length, name in enumerate(steps, 2):
            if path[:length] not in self._done:
                self._done[path[:length]] = prepared.then(name, STEPS[name](self._context))
            prepared = self._done[path[:length]]
        return prepared

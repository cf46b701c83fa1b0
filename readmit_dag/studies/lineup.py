"""The candidates that a study's data allows, with the columns and steps of each."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from fnmatch import fnmatchcase
from itertools import groupby
from typing import Any, TypeVar

import polars as pl
from joblib import Parallel, cpu_count, delayed
from sklearn.base import BaseEstimator
from threadpoolctl import threadpool_limits

from readmit_dag.errors import ReadmitError
from readmit_dag.etl.database import code_table
from readmit_dag.settings.effort import Effort
from readmit_dag.settings.study import Study
from readmit_dag.settings.toml_files import suggest
from readmit_dag.studies.catalogue import MODELS, Context, step_names
from readmit_dag.studies.rows import WINDOW_FEATURE

Preparation = tuple[tuple[str, ...], tuple[str, ...]]
Result = TypeVar("Result")


def in_parallel(work: Callable[..., Result], tasks: Iterable[tuple[Any, ...]]) -> list[Result]:
    """Threads, since the libraries release the GIL. One spare keeps two cores busy through three folds."""
    return Parallel(n_jobs=cpu_count() + 1, prefer="threads", batch_size=1)(
        delayed(work)(*task) for task in tasks
    )


@contextmanager
def one_thread_per_fit() -> Iterator[None]:
    """A sum split over threads rounds differently, and results must not depend on the machine's cores."""
    with threadpool_limits(1):
        yield


def _matching(study: Study, key: str, patterns: Iterable[str], columns: list[str]) -> list[str]:
    patterns = list(patterns)

    def matches(column: str, pattern: str) -> bool:
        return column == pattern or fnmatchcase(column, pattern)

    for pattern in patterns:
        if key and not any(matches(column, pattern) for column in columns):
            raise ReadmitError(
                f'{study.name}.toml: {key}: no feature "{pattern}". {suggest(pattern, columns)}'
            )
    return [column for column in columns if any(matches(column, pattern) for pattern in patterns)]


def _measured(study: Study, inputs: pl.DataFrame) -> list[str]:
    """The continuous vitals and labs, which alone may be fenced."""
    if study.features.continuous or study.table:
        return _matching(study, "features.continuous", study.features.continuous, inputs.columns)
    measures = [row["measure"] for row in code_table("measures") if row["category"] in ("vital", "lab")]
    patterns = [f"{measure}_*" for measure in [*measures, "mean_pressure"] if measure != "pain"]
    return _matching(study, "", patterns, inputs.columns)


class Lineup:
    def __init__(self, study: Study, effort: Effort, inputs: pl.DataFrame) -> None:
        self.study = study
        kept = _matching(study, "", study.features.keep, inputs.columns)
        self.context = Context(study.seed, effort, fenced=tuple(_measured(study, inputs)), kept=tuple(kept))
        self._columns = inputs.columns
        # A prepared table need not have the rule's columns.
        rule = study.feature_sets.get("rule", ())
        has_rule = rule and all(_matching(study, "", [pattern], self._columns) for pattern in rule)
        self.candidates = {
            name: candidate
            for name, candidate in study.candidates.items()
            if candidate.features != "rule" or has_rule
        }

    def columns(self, name: str) -> tuple[str, ...]:
        feature_set = self.candidates[name].features
        if feature_set == "all":
            return tuple(self._columns)
        patterns = self.study.feature_sets[feature_set]
        named = _matching(self.study, f"feature_sets.{feature_set}", patterns, self._columns)
        return tuple(column for column in self._columns if column in named or column == WINDOW_FEATURE)

    def by_preparation(self) -> list[tuple[Preparation, list[str]]]:
        """The candidates that have a model, grouped and ordered so that shared steps are adjacent."""
        prepared = {
            name: (self.columns(name), step_names(candidate))
            for name, candidate in self.candidates.items()
            if candidate.model
        }
        ordered = sorted(prepared, key=prepared.__getitem__)
        return [(preparation, list(names)) for preparation, names in groupby(ordered, prepared.__getitem__)]

    def model(self, name: str, parameters: dict[str, Any]) -> BaseEstimator:
        return MODELS[str(self.candidates[name].model)].make(self.context).set_params(**parameters)

    def members(self, name: str) -> tuple[str, ...]:
        return self.candidates[name].vote or (name,)

"""The DAMIP rule on its few factors, as a plain file that can be read, checked and scored on its own."""

from collections.abc import Iterator
from pathlib import Path
from typing import Literal, Self

import numpy as np
import polars as pl
from imblearn.pipeline import Pipeline
from pydantic import BaseModel

from readmit_dag.errors import ReadmitError
from readmit_dag.estimators._columns import LIST, MISSING, NUMBER

RULE_FILE = "rule.json"
RESERVED = "reserved"


class Term(BaseModel, frozen=True):
    """One term of the score: `weight` times a number that comes from one feature."""

    name: str
    feature: str
    # The feature's value; its category's rank; whether its list has `item`; or whether it is missing.
    kind: Literal["number", "category", "item", "is_missing"]
    weight: float
    # What stands in for a missing number, or for a category that has no rank.
    default: float = 0.0
    ranks: dict[str, float] = {}
    item: str | None = None

    def values(self, column: pl.Series) -> pl.Series:
        if self.kind == "category":
            levels = column.cast(pl.String).fill_null(MISSING)
            return levels.replace_strict(self.ranks, default=self.default, return_dtype=pl.Float32)
        if self.kind == "item":
            self._require(column, column.dtype == pl.List, "lists of text")
            return column.cast(pl.List(pl.String)).list.contains(self.item).fill_null(False)
        self._require(column, column.dtype.is_numeric() or column.dtype == pl.Boolean, "numbers")
        numbers = column.cast(pl.Float32).fill_nan(None)
        self._require(column, not numbers.is_infinite().any(), "finite numbers")
        return numbers.is_null() if self.kind == "is_missing" else numbers.fill_null(self.default)

    def _require(self, column: pl.Series, is_right: bool, wanted: str) -> None:
        if not is_right and column.null_count() < len(column):
            raise ReadmitError(f'The rule needs {wanted} in "{self.feature}".')


class SmallRule(BaseModel, frozen=True):
    """A score over `upper` is the event, one under `lower` is none, and any other is reserved."""

    event: str
    factors: list[Term]
    intercept: float
    lower: float
    upper: float

    @classmethod
    def of(cls, pipeline: Pipeline, event: str) -> Self:
        """From a fitted candidate with `select = "swarm"`."""
        model, scaler, kept = pipeline["model"], pipeline["standardise"], pipeline["swarm"].support_
        weights = (model.coef_[1] - model.coef_[0]) / scaler.scale_[kept]
        lower, upper = model.thresholds()
        return cls(
            event=event,
            factors=list(_terms(pipeline, weights)),
            intercept=model.intercept_[1] - model.intercept_[0] - weights @ scaler.mean_[kept],
            lower=lower,
            upper=upper,
        )

    @property
    def features(self) -> list[str]:
        """All the columns that scoring reads. Any value may be missing."""
        return list(dict.fromkeys(factor.feature for factor in self.factors))

    def scores(self, frame: pl.DataFrame) -> np.ndarray:
        """The log of the ratio of the two groups' densities. It orders rows, and is not a risk."""
        if absent := [name for name in self.features if name not in frame.columns]:
            raise ReadmitError(f"The rule needs {', '.join(absent)}. Give an empty value for an unknown one.")
        columns = [factor.values(frame[factor.feature]).to_numpy() for factor in self.factors]
        return (
            np.array([factor.weight for factor in self.factors]) @ np.array(columns, float) + self.intercept
        )

    def judge(self, frame: pl.DataFrame) -> list[str]:
        scores = self.scores(frame)
        return np.select(
            [scores > self.upper, scores < self.lower], [self.event, f"no {self.event}"], RESERVED
        ).tolist()

    def save(self, folder: Path) -> None:
        (folder / RULE_FILE).write_text(self.model_dump_json(indent=1, exclude_defaults=True), "utf-8")

    @classmethod
    def load(cls, folder: Path) -> Self | None:
        """The rule in a model's folder, or None for a study that makes none."""
        path = folder / RULE_FILE
        return cls.model_validate_json(path.read_bytes()) if path.exists() else None


def _terms(pipeline: Pipeline, weights: np.ndarray) -> Iterator[Term]:
    imputer, encoder = pipeline["median"], pipeline["rank"]
    features = dict(zip(imputer.get_feature_names_out(), imputer.sources_, strict=True))
    for column, weight in zip(pipeline["swarm"].get_support(indices=True), weights, strict=True):
        source, suffix = encoder.sources_[column], encoder.suffixes_[column]
        common = {"name": source + suffix, "feature": features[source], "weight": weight}
        if source != features[source]:
            yield Term(**common, kind="is_missing")
        elif encoder.kinds_[source] == NUMBER:
            yield Term(**common, kind="number", default=imputer.medians_[source])
        elif encoder.kinds_[source] == LIST:
            yield Term(**common, kind="item", item=suffix.removeprefix("="))
        else:
            # Where no column varies, the encoder passes on one that it has not ranked.
            default, *ranks = encoder.logits_.get(source, [0.0])
            ranked = dict(zip(encoder.levels_[source], ranks, strict=False))
            yield Term(**common, kind="category", default=default, ranks=ranked)

"""When one feature's value is worth giving as a reason, and in which words."""

import re
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from readmit_dag.database import code_table
from readmit_dag.features.vocabulary import code_in_words, in_a_sentence
from readmit_dag.scoring.factors import Factor
from readmit_dag.settings.families import families
from readmit_dag.settings.reasons import Reason

# Of some values: each one's row, its topic, the value, and "low", "high" or nothing.
Found = tuple[list[int], list[str], list[Any], list[str]]

_ADULT_AGE = 18
_HOURS_GIVEN = 48
_ICD = ("icd9:", "icd10:")


def _rounded(values: np.ndarray) -> np.ndarray:
    """As they are shown, so that a value which reads as normal is not called low."""
    scale = np.where(abs(values) >= 100, 1, np.where(abs(values) >= 10, 10, 100))
    return np.round(values * scale) / scale


def _duration(hours: float) -> str:
    count, unit = (round(hours), "hour") if hours < _HOURS_GIVEN else (round(hours / 24), "day")
    return f"{count} {unit}{'s' * (count != 1)}" if count else "under an hour"


def _topic_of_code(code: str) -> str:
    for name, reason in families()["diagnoses"].reasons.items():
        if reason and any(fnmatchcase(code, pattern) for pattern in reason.codes):
            return reason.topic or name
    return code


@dataclass(frozen=True, eq=False)
class Phrase:
    factor: Factor
    # Its turn to be quoted among the features of its topic.
    place: int
    rule: Reason

    @cached_property
    def topic(self) -> str:
        return self.rule.topic or self.factor.name

    @cached_property
    def topics(self) -> dict[str, str]:
        """By value, where each is a topic of its own: a diagnosis, or any item of a list."""
        return {
            level: _topic_of_code(level) if self.rule.is_code else f"{self.topic}={level}"
            for level, words in self.factor.levels.items()
            # A code without a title tells a caller nothing.
            if (
                not words.upper().endswith(level.rpartition(":")[2].upper())
                if self.rule.is_code
                else self.factor.kind == "list"
            )
        }

    def _normal(self, ages: np.ndarray) -> tuple[Any, Any, np.ndarray]:
        """The normal range at each age, and whether it is known. Otherwise it is an adult's."""
        by_age = [row for row in code_table("normal_vitals") if row["measure"] == self.rule.measure]
        if not by_age:
            low, high = self.rule.normal or (np.inf, -np.inf)
            return low, high, (ages >= _ADULT_AGE) & (self.rule.measure is not None)
        youngest, low, high = np.array(
            [[row[key] for row in by_age] for key in ("min_age", "low", "high")], float
        )
        band = np.searchsorted(youngest, np.nan_to_num(ages, nan=_ADULT_AGE), "right") - 1
        return low[band], high[band], ~np.isnan(ages)

    def _numbers(self, column: pl.Series, ages: np.ndarray) -> Found:
        values, typical = _rounded(column.to_numpy()), self.factor.typical
        low, high, holds = self._normal(ages)
        is_reason = (values < low) | (values > high)
        if typical is not None:
            is_reason &= {"more": np.greater, "less": np.less, "either": np.not_equal}[self.rule.when](
                values, typical
            )
        levels = np.where(holds, np.where(values < low, "low", "high"), "")
        rows = np.flatnonzero(is_reason)
        return rows.tolist(), [self.topic] * len(rows), values[rows].tolist(), levels[rows].tolist()

    def _can_say(self, value: str | None) -> bool:
        if value is None or value == self.factor.typical:
            return False
        if isinstance(self.rule.says, dict):
            return value in self.rule.says
        return not self.rule.is_code or value in self.topics or value.startswith(_ICD)

    def found_in(self, rows: pl.DataFrame, ages: np.ndarray) -> Found:
        """The values that could be reasons."""
        column, topics = rows[self.factor.name], self.topics
        if self.factor.kind in ("number", "flag"):
            return self._numbers(column, ages)
        cells = column.to_list()
        if self.factor.kind == "list":
            places = [row for row, items in enumerate(cells) for item in items or [] if item in topics]
            values = [item for items in cells for item in items or [] if item in topics]
        else:
            places = [row for row, value in enumerate(cells) if self._can_say(value)]
            values = [cells[row] for row in places]
        return places, [topics.get(value, self.topic) for value in values], values, [""] * len(places)

    def _value(self, value: Any) -> str:
        factor = self.factor
        if factor.kind == "flag":
            return "yes" if value else "no"
        if factor.kind == "number":
            unit = families()["measurements"].results[self.rule.measure].unit if self.rule.measure else ""
            return f"{value:,.2f}".rstrip("0").rstrip(".") + unit
        return in_a_sentence(
            factor.levels.get(value) or code_in_words(factor.name, value) or value.replace("_", " ")
        )

    def in_words(self, value: Any, level: str, is_added: bool = False) -> str:
        says = self.rule.adds if is_added else (value == 0 and self.rule.at_zero) or self.rule.says
        text = says[value] if isinstance(says, dict) else says or ""

        def filled(found: re.Match[str]) -> str:
            one, is_word, many = found[1].partition("|")
            if is_word:
                return one if value == 1 else many
            if one == "duration" and self.factor.kind == "number":
                return _duration(value * self.rule.hours)
            return {"title": self.factor.title, "value": self._value(value)}.get(one, found[0])

        text = re.sub(r"\{([^{}]+)\}", filled, text) + (f", {level}" if level else "")
        # Semicolons part the reasons in a list.
        return (text if is_added else text[:1].upper() + text[1:]).replace(";", ",")

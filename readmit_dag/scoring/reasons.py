"""Why a risk is high: the topics whose recorded values, made typical together, would lower it most."""

from collections.abc import Callable, Mapping
from functools import cache, cached_property
from itertools import chain
from typing import Any

import numpy as np
import polars as pl

from readmit_dag.scoring.factors import Factor
from readmit_dag.scoring.phrases import Phrase
from readmit_dag.scoring.reason_rules import reason_rules

Risks = Callable[[pl.DataFrame], np.ndarray]
# A feature, its value, and whether that is low or high.
Quote = tuple[Phrase, Any, str]

_REASONS = 3
_FACTORS_TRIED = 40
_ROWS_AT_ONCE = 1000
# A topic that accounts for less than this share of the risk is no reason.
_LEAST_SHARE = 0.02


def _made_typical(phrase: Phrase) -> pl.Expr:
    """A feature in a frame of rows, each of which is to be scored without its `_topic`."""
    factor, topic = phrase.factor, pl.col("_topic")
    value, typical = pl.col(factor.name), pl.lit(factor.typical, factor.dtype)
    if factor.kind == "list":
        items: dict[str, list[str]] = {}
        for level, name in phrase.topics.items():
            items.setdefault(name, []).append(level)
        return value.list.set_difference(topic.replace_strict(items, default=[], return_dtype=factor.dtype))
    own = value.replace_strict(phrase.topics, default=phrase.topic) if phrase.topics else phrase.topic
    return pl.when(value.is_not_null() & (topic == own)).then(typical).otherwise(value).alias(factor.name)


def _in_words(*quotes: Quote) -> str:
    (first, value, level), *others = quotes
    added = [phrase.in_words(more, "", is_added=True) for phrase, more, _ in others if phrase.rule.adds]
    return ", ".join([first.in_words(value, level), *added])


class Reasons:
    """Associations, not causes. They need only a model's risks, so they hold for any kind of model."""

    def __init__(self, factors: list[Factor], about: Mapping[str, Any]) -> None:
        """`factors` are in order of importance, and `about` is the scorer's description."""
        self._factors, self._about = factors, about

    @cached_property
    def _phrases(self) -> list[Phrase]:
        """The most important features that can be reasons, and the others of their topics."""
        phrases = [Phrase(*each) for each in reason_rules(self._factors, self._about)]
        phrases = [each for each in phrases if each.factor.kind != "list" or each.topics]
        tried = {name for each in phrases[:_FACTORS_TRIED] for name in (each.topic, *each.topics.values())}
        return sorted((each for each in phrases if each.topic in tried), key=lambda each: each.place)

    @cached_property
    def _without_topic(self) -> list[pl.Expr]:
        return [_made_typical(phrase) for phrase in self._phrases]

    def _ages(self, rows: pl.DataFrame) -> np.ndarray:
        """A model of adults need not read the age."""
        youngest = self._about.get("min_age") or np.nan
        if "age" in rows and rows["age"].dtype.is_numeric():
            return rows["age"].fill_null(youngest).to_numpy()
        return np.full(rows.height, youngest)

    def _of_batch(self, rows: pl.DataFrame, risks: np.ndarray, risks_of: Risks) -> list[list[str]]:
        reasons: list[list[str]] = [[] for _ in range(rows.height)]
        ages = self._ages(rows)
        found = [phrase.found_in(rows, ages) for phrase in self._phrases]
        # Flat lists, since an object for each value keeps Python's garbage collector busier than the model.
        phrases = [phrase for phrase, (own, *_) in zip(self._phrases, found, strict=True) for _ in own]
        if not phrases:
            return reasons
        places, topics, values, levels = ([*chain(*lists)] for lists in zip(*found, strict=True))
        last_resorts = [phrase.rule.is_last_resort for phrase in phrases]
        tried = (
            pl.DataFrame({"row": places, "topic": topics, "is_last_resort": last_resorts})
            .with_row_index("quotes")
            .group_by("row", "topic", maintain_order=True)
            .agg("quotes", pl.first("is_last_resort"))
        )
        positions = tried["row"].to_numpy()
        variants = rows[positions].with_columns(_topic=tried["topic"]).with_columns(self._without_topic)
        shares = (1 - risks_of(variants.drop("_topic")) / risks[positions]).round(5)
        order = np.lexsort((-shares, tried["is_last_resort"].to_numpy()))
        best = tried[order[shares[order] >= _LEAST_SHARE]].group_by("row", maintain_order=True).head(_REASONS)
        in_words = cache(_in_words)
        for row, quotes in best.select("row", "quotes").iter_rows():
            reasons[row].append(in_words(*((phrases[each], values[each], levels[each]) for each in quotes)))
        return reasons

    def of(self, rows: pl.DataFrame, risks: np.ndarray, risks_of: Risks) -> list[list[str]]:
        batches = (slice(start, start + _ROWS_AT_ONCE) for start in range(0, rows.height, _ROWS_AT_ONCE))
        return [found for batch in batches for found in self._of_batch(rows[batch], risks[batch], risks_of)]

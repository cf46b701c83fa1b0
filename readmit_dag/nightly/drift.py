"""How the last month's rows, and their risks, differ from those that the model learned from."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from readmit_dag.evaluation.disclosure import SMALLEST_COUNT
from readmit_dag.evaluation.drift import Effect, shift_in_mean, shift_in_share
from readmit_dag.scoring.factors import Factor
from readmit_dag.scoring.scorer import Scorer

LEAST_ROWS = 30
_MOST_ROWS, _LEVELS_COMPARED = 5000, 20
_SCHEMA = {"what": pl.String, "is_score": pl.Boolean, "effect": pl.Float64, "is_notable": pl.Boolean}


def _effects(factor: Factor, baseline: pl.Series, recent: pl.Series) -> Iterator[tuple[str, Effect]]:
    def share(flags: pl.Expr) -> Effect:
        pair = (
            column.to_frame("value").select(flags.fill_null(False))["value"] for column in (baseline, recent)
        )
        return shift_in_share(*(column.to_numpy() for column in pair))

    value = pl.col("value")
    if factor.kind == "list":
        for item in list(factor.levels)[:_LEVELS_COMPARED]:
            yield factor.in_words(item), share(value.list.contains(item))
        return
    yield f"{factor.title}: not recorded", share(value.is_null())
    if factor.kind == "category":
        for level in list(factor.levels)[:_LEVELS_COMPARED]:
            yield factor.in_words(level), share(value == level)
        yield f"{factor.title}: a rare or new value", share(~value.is_in(list(factor.levels)))
    elif factor.kind == "flag":
        yield factor.title, share(value.cast(pl.Boolean))
    elif min(baseline.count(), recent.count()) >= SMALLEST_COUNT:
        yield (
            factor.title,
            shift_in_mean(*(each.drop_nulls().cast(float).to_numpy() for each in (baseline, recent))),
        )


def _sampled(rows: pl.DataFrame) -> pl.DataFrame:
    return rows[np.random.default_rng(0).permutation(rows.height)[:_MOST_ROWS]]


def drift(scorer: Scorer, baseline: pl.DataFrame, recent: pl.DataFrame) -> pl.DataFrame:
    """Each factor's largest effect, and that of the risks. Empty where either side has too few rows."""
    if min(baseline.height, recent.height) < LEAST_ROWS:
        return pl.DataFrame(schema=_SCHEMA)
    baseline, recent = _sampled(baseline), _sampled(recent)
    lines = [("The model's risks", True, *shift_in_mean(scorer.risks(baseline), scorer.risks(recent)))]
    for factor in scorer.features:
        effects = list(_effects(factor, baseline[factor.name], recent[factor.name]))
        if effects and factor.is_about_the_case:
            what, effect = max(effects, key=lambda found: (found[1].is_notable, abs(found[1].size)))
            lines.append((what, False, *effect))
    table = pl.DataFrame(lines, _SCHEMA, orient="row")
    return table.sort("is_score", "is_notable", pl.col("effect").abs(), descending=True, maintain_order=True)

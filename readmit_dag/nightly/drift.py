"""How the last month's rows, and their risks, differ from those that the model learned from."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from readmit_dag.evaluation.disclosure import SMALLEST_COUNT, can_show_part, is_small
from readmit_dag.evaluation.drift import Effect, shift_in_mean, shift_in_share
from readmit_dag.scoring.factors import Factor
from readmit_dag.scoring.scorer import Scorer

LEAST_ROWS = 30
_MOST_ROWS, _LEVELS_COMPARED = 5000, 20
_SCHEMA = {"what": pl.String, "is_score": pl.Boolean, "effect": pl.Float64, "is_notable": pl.Boolean}
_SCHEMA |= {"change": pl.String}


def _share(flags: np.ndarray) -> str:
    count = int(flags.sum())
    if can_show_part(count, len(flags)):
        return f"{count / len(flags):.0%}"
    return "a few" if 2 * count < len(flags) else "nearly all"


def _mean(values: np.ndarray) -> str:
    # Where all but a few have one value, as in a count of rare events, the mean would tell how few.
    if is_small(int((values != (usual := np.median(values))).sum())):
        return f"about {usual:g}"
    return f"{values.mean():,.0f}" if abs(values.mean()) >= 100 else f"{values.mean():.3g}"


def _effects(factor: Factor, baseline: pl.Series, recent: pl.Series) -> Iterator[tuple[str, Effect, str]]:
    """What is compared, its effect, and the change in its own units."""

    def share(flags: pl.Expr) -> tuple[Effect, str]:
        before, now = (
            column.to_frame("value").select(flags.fill_null(False))["value"].to_numpy()
            for column in (baseline, recent)
        )
        return shift_in_share(before, now), f"from {_share(before)} to {_share(now)}"

    value = pl.col("value")
    if factor.kind == "list":
        for item in list(factor.levels)[:_LEVELS_COMPARED]:
            yield factor.in_words(item), *share(value.list.contains(item))
        return
    yield f"{factor.title}: not recorded", *share(value.is_null())
    if factor.kind == "category":
        for level in list(factor.levels)[:_LEVELS_COMPARED]:
            yield factor.in_words(level), *share(value == level)
        yield f"{factor.title}: a rare or new value", *share(~value.is_in(list(factor.levels)))
    elif factor.kind == "flag":
        yield factor.title, *share(value.cast(pl.Boolean))
    elif min(baseline.count(), recent.count()) >= SMALLEST_COUNT:
        before, now = (each.drop_nulls().cast(float).to_numpy() for each in (baseline, recent))
        yield factor.title, shift_in_mean(before, now), f"from a mean of {_mean(before)} to {_mean(now)}"


def _sampled(rows: pl.DataFrame) -> pl.DataFrame:
    return rows[np.random.default_rng(0).permutation(rows.height)[:_MOST_ROWS]]


def drift(scorer: Scorer, baseline: pl.DataFrame, recent: pl.DataFrame) -> pl.DataFrame:
    """Each factor's largest effect, and that of the risks. Empty where either side has too few rows."""
    if min(baseline.height, recent.height) < LEAST_ROWS:
        return pl.DataFrame(schema=_SCHEMA)
    baseline, recent = _sampled(baseline), _sampled(recent)
    before, now = scorer.risks(baseline), scorer.risks(recent)
    change = f"from a mean of {before.mean():.1%} to {now.mean():.1%}"
    lines = [("The model's risks", True, *shift_in_mean(before, now), change)]
    for factor in scorer.features:
        effects = list(_effects(factor, baseline[factor.name], recent[factor.name]))
        if effects and factor.is_about_the_case:
            what, effect, change = max(effects, key=lambda found: (found[1].is_notable, abs(found[1].size)))
            lines.append((what, False, *effect, change))
    table = pl.DataFrame(lines, _SCHEMA, orient="row")
    return table.sort("is_score", "is_notable", pl.col("effect").abs(), descending=True, maintain_order=True)

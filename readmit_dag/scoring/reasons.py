"""Why a risk is high: the recorded values that, each made typical in turn, would lower it most."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np
import polars as pl

from readmit_dag.scoring.factors import Factor

Risks = Callable[[pl.DataFrame], np.ndarray]

_REASONS = 3
_FACTORS_TRIED = 40
_ROWS_AT_ONCE = 500
# A value that accounts for less than this share of the risk is no reason.
_LEAST_SHARE = 0.02


def _made_typical(rows: pl.DataFrame, factor: Factor) -> pl.DataFrame:
    """The rows that have an untypical value, without it. A list gives a row for each item."""
    value = pl.col(factor.name)
    if factor.kind == "list":
        items = (
            rows.with_columns(_value=value)
            .explode("_value")
            .filter(pl.col("_value").is_in(list(factor.levels)))
        )
        return items.with_columns(value.list.set_difference(pl.concat_list("_value")))
    typical = pl.lit(factor.typical, factor.dtype)
    untypical = rows.filter(value.is_not_null() & value.ne_missing(typical))
    return untypical.with_columns(typical.alias(factor.name), _value=value.cast(pl.String))


def _of_batch(risks_of: Risks, rows: pl.DataFrame, factors: Sequence[Factor]) -> Iterator[list[str]]:
    numbered = rows.with_columns(_row=pl.int_range(pl.len()))
    variants = pl.concat(
        _made_typical(numbered, factor).with_columns(_factor=position)
        for position, factor in enumerate(factors)
    )
    found: list[list[str]] = [[] for _ in range(rows.height)]
    if variants.height:
        shares = 1 - risks_of(variants.select(rows.columns)) / variants["_risk"].to_numpy()
        ranked = variants.select("_row", "_factor", "_value", share=shares).filter(
            pl.col("share") >= _LEAST_SHARE
        )
        ranked = ranked.sort(pl.col("share").round(5), descending=True, maintain_order=True)
        for row, position, value, _ in ranked.group_by("_row", maintain_order=True).head(_REASONS).rows():
            factor = factors[position]
            found[row].append(factor.in_words(float(value) if factor.kind in ("number", "flag") else value))
    yield from found


def reasons(risks_of: Risks, rows: pl.DataFrame, factors: Sequence[Factor]) -> list[list[str]]:
    """Associations, not causes. `rows` have their `_risk`, and `factors` are in order of importance."""
    batches, tried = rows.iter_slices(_ROWS_AT_ONCE), [each for each in factors if each.is_about_the_case]
    return [
        found for batch in batches for found in _of_batch(risks_of, batch, tried[:_FACTORS_TRIED] or factors)
    ]

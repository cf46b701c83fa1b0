"""A rule's accuracy in each group, as the pediatric paper gives it, without what gives away a small count."""

from typing import Any

import numpy as np
import polars as pl

from readmit_dag.estimators._damip_rule import RESERVED
from readmit_dag.evaluation.disclosure import SMALLEST_COUNT, can_show_part, is_small

_GROUPS = ("non_events", "events")


def accuracy_schema(prefix: str) -> dict[str, Any]:
    rates = {f"{prefix}_{name}": pl.Float64 for name in ("overall", *_GROUPS)}
    return rates | {f"{prefix}_{group}_few": pl.String for group in _GROUPS}


def group_accuracy(prefix: str, right: np.ndarray, sizes: np.ndarray) -> dict[str, Any]:
    """From each group's cases right and its size. For a hidden rate, `_few` tells which side is small."""
    found: dict[str, Any] = {}
    for group, count, size in zip(_GROUPS, right.tolist(), sizes.tolist(), strict=True):
        is_shown = can_show_part(count, size)
        found[f"{prefix}_{group}"] = count / size if is_shown else None
        # In a group of under 22, to say that one side alone is small would narrow both down.
        if not is_shown and size >= 2 * SMALLEST_COUNT:
            found[f"{prefix}_{group}_few"] = "right" if is_small(count) else "not right"
    is_whole = all(found[f"{prefix}_{group}"] is not None for group in _GROUPS)
    return found | {f"{prefix}_overall": right.sum() / sizes.sum() if is_whole else None}


HELD_OUT_SCHEMA = accuracy_schema("held_out") | {"reserved": pl.Float64, "is_mostly_reserved": pl.Boolean}


def held_out_accuracy(labels: np.ndarray, answers: np.ndarray) -> dict[str, Any]:
    """`answers` are 0, 1 or RESERVED. The share reserved also tells how many were wrong."""
    is_right, reserved = answers == labels, int((answers == RESERVED).sum())
    found = group_accuracy("held_out", np.bincount(labels[is_right], minlength=2), np.bincount(labels))
    is_shown = can_show_part(reserved, int((~is_right).sum())) and can_show_part(reserved, len(labels))
    return found | {
        "reserved": reserved / len(labels) if is_shown or not reserved else None,
        "is_mostly_reserved": 2 * reserved > len(labels),
    }

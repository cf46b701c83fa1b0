"""Counts of 1 to 10 are never shown, nor is what would give them away."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

SMALLEST_COUNT = 11


def is_small(count: int) -> bool:
    return 0 < count < SMALLEST_COUNT


def shown(count: int) -> str:
    return f"fewer than {SMALLEST_COUNT}" if is_small(count) else f"{count:,}"


def can_show_part(part: int, whole: int) -> bool:
    """Whether a part may stand beside its whole, from which the rest follows."""
    return not (is_small(part) or is_small(whole - part) or is_small(whole))


def showable_steps(counts: Sequence[int]) -> list[bool]:
    """Which of a falling series may be shown, so that no count and no drop between shown ones is small.

    The last count matters most, so the series is walked from its end.
    """
    showable, last_shown = [], 0
    for count in reversed(counts):
        showable.append(can_show_part(last_shown, count))
        last_shown = count if showable[-1] else last_shown
    return showable[::-1]


def cells(rows: ArrayLike, events: ArrayLike) -> np.ndarray:
    """Events and non-events side by side, one line for each group."""
    return np.column_stack([events, np.subtract(rows, events)])


def confusion(labels: ArrayLike, is_flagged: ArrayLike) -> np.ndarray:
    """The four cells of the confusion matrix, as one line of counts."""
    return np.bincount(2 * np.asarray(labels) + np.asarray(is_flagged), minlength=4)


def has_small(counts: np.ndarray) -> np.ndarray:
    """For each line of counts, whether any is small."""
    return np.asarray(((counts > 0) & (counts < SMALLEST_COUNT)).any(axis=-1))


def lines_to_hide(counts: np.ndarray, anyway: np.ndarray | bool = False) -> np.ndarray:
    """The lines with a small count, and as many of the next smallest as it takes to cover for them.

    A reader who knows the totals then learns only the sum of the hidden lines, which is not small.
    """
    hidden = has_small(counts) | anyway
    for line in np.argsort(counts.sum(axis=1), kind="stable"):
        is_exposed = has_small(counts[hidden].sum(axis=0)[:, None])
        if not is_exposed.any():
            break
        hidden[line] |= counts[line, is_exposed].any()
    return hidden


def runs_to_pool(counts: np.ndarray) -> np.ndarray:
    """Number lines that have an order, such as months, so that each run of one number has no small count."""
    runs, run, so_far = np.zeros(len(counts), int), 0, 0
    for line, line_counts in enumerate(counts):
        runs[line], so_far = run, so_far + line_counts
        if np.min(so_far) >= SMALLEST_COUNT:
            run, so_far = run + 1, 0
    return np.minimum(runs, max(run - 1, 0))

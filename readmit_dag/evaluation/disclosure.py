"""Counts of 1 to 10 are never shown, nor is what would give them away."""

from collections.abc import Sequence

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

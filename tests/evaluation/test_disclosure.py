from itertools import accumulate, pairwise

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from readmit_dag.evaluation.disclosure import (
    can_show_part,
    lines_to_hide,
    runs_to_pool,
    showable_steps,
    shown,
)

COUNTS = st.lists(st.integers(0, 30), min_size=1, max_size=8)


def test_counts_of_one_to_ten_are_hidden():
    assert list(map(shown, [0, 1, 10, 11, 1200])) == ["0", "fewer than 11", "fewer than 11", "11", "1,200"]


def test_a_part_is_hidden_when_it_or_the_rest_is_small():
    assert [part for part in range(31) if can_show_part(part, 30)] == [0, *range(11, 20), 30]


@given(COUNTS)
@settings(derandomize=True, deadline=None, max_examples=50)
def test_no_shown_step_of_a_flow_and_no_drop_between_them_is_small(drops):
    counts = list(accumulate(drops))[::-1]
    seen = [count for count, is_shown in zip(counts, showable_steps(counts), strict=True) if is_shown]
    assert not any(1 <= more - fewer <= 10 for more, fewer in pairwise([*seen, 0]))
    assert counts[-1] in seen or 1 <= counts[-1] <= 10


LINES = st.lists(st.tuples(st.integers(0, 30), st.integers(0, 30)), min_size=1, max_size=8).map(np.array)


def has_few(counts):
    return any(1 <= count <= 10 for count in np.ravel(counts))


@given(LINES)
@settings(derandomize=True, deadline=None, max_examples=100)
def test_neither_a_shown_line_nor_the_totals_less_the_shown_lines_are_small(counts):
    seen = counts[~lines_to_hide(counts)]
    assert not has_few(seen)
    assert has_few(counts.sum(axis=0)) or not has_few(counts.sum(axis=0) - seen.sum(axis=0))


def test_no_more_lines_are_hidden_than_needed():
    counts = np.array([[40, 300], [3, 90], [0, 15], [12, 200]])
    assert lines_to_hide(counts).tolist() == [False, True, False, True]


@given(LINES)
@settings(derandomize=True, deadline=None, max_examples=100)
def test_pooled_runs_keep_their_order_and_have_no_small_count(counts):
    runs = runs_to_pool(counts)
    assert set(np.diff(runs)) <= {0, 1}
    assert runs.max() == 0 or not has_few([counts[runs == run].sum(axis=0) for run in set(runs)])

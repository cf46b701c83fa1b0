from itertools import accumulate, pairwise

from hypothesis import given, settings
from hypothesis import strategies as st

from readmit_dag.evaluation.disclosure import can_show_part, showable_steps, shown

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

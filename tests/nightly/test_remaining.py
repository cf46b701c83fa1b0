"""The risk in what is left of a window."""

import numpy as np
import polars as pl
import pytest

from readmit_dag.nightly.remaining import remaining_risks


@pytest.mark.parametrize("waited", [0, 48, 240, 672])
def test_it_is_the_rate_among_those_who_have_waited_that_long(waited):
    random = np.random.default_rng(0)
    risks = random.uniform(0.05, 0.5, 400_000)
    hours = np.where(random.random(len(risks)) < risks, 720 * random.random(len(risks)) ** 2, np.inf)
    is_waiting = hours > waited
    rows = pl.DataFrame(
        {"risk_at_discharge": risks[is_waiting], "waited_hours": float(waited), "window_hours": 720.0}
    )
    found = remaining_risks(rows, np.sort(hours[np.isfinite(hours)])).to_numpy()
    for part in (risks[is_waiting] < 0.2, risks[is_waiting] > 0.4):
        assert found[part].mean() == pytest.approx(np.isfinite(hours[is_waiting][part]).mean(), rel=0.1)


def test_some_risk_is_left_until_the_window_closes_though_no_event_came_so_late():
    rows = pl.DataFrame(
        {"risk_at_discharge": 0.4, "waited_hours": [0.0, 700.0, 720.0], "window_hours": 720.0}
    )
    at_first, near_the_end, at_the_end = remaining_risks(rows, np.array([10.0, 20.0]))
    assert (at_first, at_the_end) == (0.4, 0)
    assert 0 < near_the_end < 0.02

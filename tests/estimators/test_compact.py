"""One column for each input, with a category's risk as the triage paper defines it."""

import numpy as np
import polars as pl
import pytest

from readmit_dag.estimators import CompactEncoder


def test_a_complaints_risk_is_the_share_admitted_plus_the_share_of_those_who_died():
    frame = pl.DataFrame({"complaint": ["chest"] * 4 + ["rash"] * 4 + ["rare"] * 2})
    admitted = [1, 1, 0, 0, 0, 0, 0, 0, 1, 1]
    died = [1, 0, 1, 0, 0, 0, 0, 0, 0, 0]  # the second was not admitted, and doesn't count
    asked = pl.DataFrame({"complaint": ["chest", "rash", "rare", "unseen"]})
    encoder = CompactEncoder(min_patients=3)
    overall = 4 / 10 + 1 / 4
    risks = encoder.fit(frame, admitted, deaths=died).transform(asked)[:, 0]
    assert risks == pytest.approx([2 / 4 + 1 / 2, 0, overall, overall])
    assert encoder.fit(frame, admitted).transform(asked)[:, 0] == pytest.approx([0.5, 0, 0.4, 0.4])


def test_no_outcome_of_a_patient_reaches_their_own_rows(visits):
    frame, admitted, patients = visits
    is_theirs = np.isin(np.arange(frame.height), np.arange(20))
    first, second = (
        CompactEncoder(random_state=0).fit_transform(
            frame.select("complaint"), np.where(is_theirs, outcome, admitted), patients, is_theirs * outcome
        )
        for outcome in (0, 1)
    )
    np.testing.assert_array_equal(first[is_theirs], second[is_theirs])
    assert (first != second).mean() > 0.1


def test_each_input_is_one_column_even_with_gaps_or_no_value():
    frame = pl.DataFrame(
        {
            "pulse": [60, 70, 110, None],
            "never": [None] * 4,
            "sex": ["female", "female", "male", None],
            "codes": [[], ["a"], ["a", "b"], None],
        }
    )
    encoded = CompactEncoder(binary=["sex"], min_patients=1).fit_transform(frame, [0, 1, 0, 1])
    assert encoded.tolist() == [[60, 0, 0, 0], [70, 0, 0, 1], [110, 0, 1, 2], [70, 0, 0, 1]]

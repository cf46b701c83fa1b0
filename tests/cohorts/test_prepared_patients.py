"""A prepared table whose study names no patients."""

import numpy as np
import polars as pl
import pytest

from readmit_dag.errors import ReadmitError
from tests.cohorts.test_prepared import features, prepared

pytestmark = pytest.mark.slow

RANDOM = np.random.default_rng(0)
PEOPLE = RANDOM.integers(1000, 1200, 400)
VISITS = pl.DataFrame(
    {
        "sex": np.where(PEOPLE % 2, "F", "M"),
        # These vary as much as ids do, or are called like them.
        "charges": RANDOM.integers(1000, 1200, 400),
        "born": [f"19{person % 100:02}-01-0{person // 100 - 9}" for person in PEOPLE],
        "doctor_id": RANDOM.integers(25, size=400),
        "patient": RANDOM.choice(["inpatient", "outpatient"], 400),
        "back": RANDOM.integers(2, size=400),
    }
)


def cohort(folder, study="", **columns):
    return prepared(folder, VISITS.with_columns(**columns).write_csv(), f'label = "back"\n{study}')


@pytest.mark.parametrize(
    ("header", "values", "study"),
    [
        ("MRN", np.arange(400), ""),
        ("Patient No", PEOPLE % 30, 'ignore = ["Patient No"]'),
        ("hn", pl.Series([f"H-{person}" for person in PEOPLE]), ""),
        ("ClientID", PEOPLE // 2, ""),
    ],
)
def test_a_column_like_the_patients_ids_stops_the_study(tmp_path, header, values, study):
    with pytest.raises(ReadmitError, match=f'set patient = "{header}"'):
        cohort(tmp_path, study, **{header: values})


def test_other_columns_are_not_taken_for_one(tmp_path):
    assert cohort(tmp_path, 'ignore = ["mrn"]', mrn=np.arange(400)).summary["patients"] == 400


def test_a_study_can_say_that_no_patient_repeats(tmp_path):
    answered = cohort(tmp_path, "patient = false", household_id=PEOPLE)
    assert answered.summary["patients"] == 400
    assert "household_id" in features(answered)

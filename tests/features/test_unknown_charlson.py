"""Charlson's conditions are ICD codes, so without those it and LACE are missing."""

import polars as pl
import pytest

from readmit_dag.settings.effort import EFFORTS
from readmit_dag.settings.study_files import load_study
from readmit_dag.training.candidates import CandidateSet
from readmit_dag.training.rows import Rows
from tests.cohorts.reading import extract_of, features_of
from tests.support import graph_of, write_project

pytestmark = pytest.mark.slow

STAYS = """
    id     kind       started_at        ended_at          disposition
    ann1   inpatient  2024-03-01 08:00  2024-03-03 08:00  home
    bob1   inpatient  2024-03-01 08:00  2024-03-03 08:00  home
    cleo1  inpatient  2024-03-01 08:00  2024-03-03 08:00  home
"""
SNOMED = "patient_id,encounter_id,code\nann,ann1,42343007\nbob,bob1,42343007\n"
ANY_STAY = {"any_stay": 'extends = "heart_failure_30d"\n[cohort]\ndiagnoses = {}'}
UNKNOWN = (None, None, None)


@pytest.mark.parametrize(
    ("diagnoses", "expected", "how_often"),
    [
        ({}, [UNKNOWN] * 3, "any row"),
        ({"diagnoses": SNOMED}, [UNKNOWN] * 3, "any row"),
        ({"diagnoses": SNOMED + "bob,bob1,I50.9\n"}, [UNKNOWN, (1, True, 7), (0, False, 5)], "some rows"),
        (
            {"diagnoses": "patient_id,encounter_id,code\nann,ann1,316139 (OMOP)\nbob,bob1,I50.9\n"},
            [UNKNOWN, (1, True, 7), (0, False, 5)],
            "some rows",
        ),
    ],
)
def test_charlson_and_lace_are_missing_without_icd_codes(tmp_path, diagnoses, expected, how_often):
    graph = graph_of(write_project(tmp_path, studies=ANY_STAY, **extract_of(STAYS), **diagnoses))
    rows = features_of(graph, "any_stay").values()
    assert [(row["charlson_index"], row["has_heart_failure"], row["lace"]) for row in rows] == expected
    (note,) = graph.studies["any_stay"].features.summary["_notes"]
    assert f"Charlson's index and LACE could not be worked out for {how_often}" in note


@pytest.mark.parametrize(("study", "window"), [("heart_failure_30d", None), ("heart_failure_windows", 30)])
@pytest.mark.parametrize(
    ("lace", "has_rule"), [([None] * 3, False), ([None, None, 5], False), ([None, 5, 9], True)]
)
def test_lace_is_compared_with_only_where_it_is_mostly_known(study, window, lace, has_rule):
    frame = pl.DataFrame({"lace": lace, "age": 70, "window_days": window, "checkpoint_days": 0})
    rows = Rows(frame.cast(pl.Int32))
    names = CandidateSet(
        load_study(study, {}), EFFORTS["quick"], rows.inputs.columns, rows.mostly_missing
    ).by_name
    assert ("rule" in names, "logistic" in names) == (has_rule, True)

"""Cases whose answers were worked out by hand, and the counts of the MIMIC-IV demo."""

import csv
import shutil
from functools import cache
from pathlib import Path

import pytest

from tests.cohorts.reading import BUILT_IN, cohort_of
from tests.support import example, graph_of, write_project

CASES = Path(__file__).parent / "cases"
EXPECTED = list(csv.DictReader((CASES / "expected.csv").read_text(encoding="utf-8").splitlines()))


@pytest.fixture(scope="module")
def cohorts(tmp_path_factory):
    folder = write_project(tmp_path_factory.mktemp("cases"))
    shutil.copytree(CASES / "extract", folder / "extract")
    graph = graph_of(folder)
    return cache(lambda study: cohort_of(graph, study))


@pytest.mark.parametrize("case", EXPECTED, ids=lambda case: "-".join(list(case.values())[:3]))
def test_a_case_has_its_label(cohorts, case):
    rows = cohorts(case["study"]).filter(encounter_id=case["encounter_id"])
    if case["window_days"]:
        rows = rows.filter(window_days=int(case["window_days"]))
    expected = {"0": [0], "1": [1], "unknown": [None], "not in cohort": []}[case["label"]]
    assert rows["label"].to_list() == expected, case["why"]


@pytest.mark.slow
def test_the_mimic_demo_has_its_known_rows_and_events(tmp_path):
    graph = graph_of(example("mimic-iv-demo", tmp_path))

    def rows_and_events(study):
        cohort = cohort_of(graph, study)
        assert cohort["label"].null_count() == 0
        windows = (
            cohort.sort("window_days").partition_by("window_days") if "window_days" in cohort else [cohort]
        )
        return [(window.height, window["label"].sum()) for window in windows if window.height]

    assert {study: rows_and_events(study) for study in BUILT_IN} == {
        "readmission_30d": [(217, 44)],
        "ed_revisit_72h": [(43, 3)],
        "pediatric_revisit_72h": [],
        "abdominal_revisit_72h": [(5, 1)],
        "heart_failure_30d": [(50, 14)],
        "heart_failure_windows": [(16, events) for events in (1, 1, 5, 6, 6, 6, 7, 9)],
        "hip_fracture_windows": [],
        "triage_admission": [(83, 47)],
    }

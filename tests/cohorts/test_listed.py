"""The worklist follows a cohort's further criteria, and its rule of the first return."""

from datetime import date

import polars as pl
import pytest

from readmit_dag.nightly.worklist import write_extract_worklist
from readmit_dag.scoring import load_model
from readmit_dag.storage.releases import WORKLIST_FILE
from tests.cohorts.reading import extract_of
from tests.features.on_day import features_on_day
from tests.support import NEW_YORK, build, graph_of, write_project

pytestmark = pytest.mark.slow

STUDY = """
    extends = "heart_failure_30d"
    outcome.first_return_only = true

    [cohort]
    procedures.ccs = [44]
    payers = ["Medicare"]
    where = "service <> 'Hospice'"
    washout_days = 30
"""
# The extract ends with 31 December 2024.
STAYS = """
    id         kind        started_at        ended_at          payer     service  planned  codes  procedures
    open1      inpatient   2024-12-15 08:00  2024-12-20 10:00  Medicare  Heart    false    I50.9  0210093
    medical1   inpatient   2024-12-15 08:00  2024-12-20 10:00  Medicare  Heart    false    I50.9  5A1955Z
    private1   inpatient   2024-12-15 08:00  2024-12-20 10:00  Private   Heart    false    I50.9  0210093
    hospice1   inpatient   2024-12-15 08:00  2024-12-20 10:00  Medicare  Hospice  false    I50.9  0210093
    washed1    inpatient   2024-11-10 08:00  2024-11-20 10:00  Medicare  Heart    false    I50.9  0210093
    washed2    inpatient   2024-12-15 08:00  2024-12-20 10:00  Medicare  Heart    false    I50.9  0210093
    settled1   inpatient   2024-12-10 08:00  2024-12-12 10:00  Medicare  Heart    false    I50.9  0210093
    settled2   inpatient   2024-12-26 08:00  2024-12-28 10:00  Medicare  Knees    true     M17.0  -
    uncoded1   outpatient  2024-06-01 08:00  2024-06-01 09:00  Medicare  Heart    false    I50.9  -
    uncoded2   inpatient   2024-12-25 08:00  2024-12-29 10:00  Medicare  Heart    false    -      0210093
    waiting1   outpatient  2024-06-01 08:00  2024-06-01 09:00  Medicare  Heart    false    I50.9  -
    waiting2   inpatient   2024-12-25 08:00  2024-12-29 10:00  Medicare  Heart    false    -      -
"""


@pytest.fixture(scope="module")
def steps(tmp_path_factory):
    folder = write_project(
        tmp_path_factory.mktemp("listed"), NEW_YORK, "", {"own": STUDY}, **extract_of(STAYS)
    )
    return graph_of(folder).studies["own"]


@pytest.fixture(scope="module")
def cohort(steps):
    return build(steps.cohort).output


def test_the_worklist_has_only_those_who_meet_every_criterion(steps, finished_tiny_project, tmp_path):
    features = build(steps.features).output
    summary = write_extract_worklist(features, load_model(finished_tiny_project, "stays"), tmp_path)
    listed = pl.read_parquet(tmp_path / WORKLIST_FILE)
    assert dict(listed.select("encounter_id", "is_provisional").rows()) == {"open1": False, "uncoded2": True}
    assert summary["unplaced"] == 1


@pytest.mark.parametrize(("day", "expected"), [(25, {"open1", "settled1"}), (26, {"open1"})])
def test_a_planned_first_return_ends_the_risk(cohort, day, expected):
    with cohort.connect() as database:
        assert set(features_on_day(database, cohort, date(2024, 12, day))["encounter_id"]) == expected

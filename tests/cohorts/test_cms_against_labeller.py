"""The cohorts modelled on CMS's, and the criteria that they need, agree with the plain-Python labeller."""

import random
from functools import cache

import pytest

from readmit_dag.cohorts.conditions import find_principal_conditions
from tests.cohorts import histories
from tests.cohorts.histories import AS_OF, AS_OF_SETTING, ZONE
from tests.cohorts.labeller import Labeller
from tests.cohorts.labeller.cms import condition_of
from tests.cohorts.reading import CMS, assert_agreement, cohort_of
from tests.support import build, graph_of, write_project

pytestmark = pytest.mark.slow

OWN = {
    "insured": """
        outcome = { days = 30, kinds = ["inpatient", "emergency", "observation"], first_return_only = true }

        [cohort]
        kind = "inpatient"
        payers = ["medicare", "Medicaid"]
        where = "acuity > 2 OR disposition = 'home' -- a comment"
        washout_days = 7
    """,
    "first_knee": """
        cohort = { kind = "inpatient", procedures.ccs = [152], first_only = true }
        outcome = { days = 30, kinds = ["inpatient"], first_return_only = true }
    """,
}
CATEGORIES = {"I21.4": 100, "428.0": 108, "J12.82": 122, "507.0": 129, "162.9": 19, "F20.9": 659}


@cache
def patients_of(times):
    rng = random.Random(5)
    patients = [histories.with_cms_codes(each, rng) for each in histories.random_histories(5, 1500)]
    return patients if times == "times" else list(map(histories.without_times, patients))


@cache
def labeller_of(times, asks_for_codes):
    return Labeller(patients_of(times), ZONE, AS_OF, asks_for_codes=asks_for_codes)


@pytest.fixture(scope="module")
def graphs(tmp_path_factory):
    @cache
    def graph(times):
        files = histories.shuffled_files(histories.as_tables(patients_of(times)), seed=5)
        settings = f'timezone = "{ZONE}"\n{AS_OF_SETTING}\nstudies = {[*CMS, *OWN]}'
        return graph_of(write_project(tmp_path_factory.mktemp("cms"), settings, "", OWN, **files))

    return graph


@pytest.mark.parametrize(
    ("times", "study"),
    [*(("times", study) for study in (*CMS, *OWN)), ("dates", "cms_heart_failure"), ("dates", "insured")],
)
def test_the_sql_agrees_with_the_labeller(graphs, times, study):
    cohort = build(graphs(times).studies[study].cohort)
    assert_agreement(cohort_of(graphs(times), study), labeller_of(times, study in CMS).rows(study))
    left = list(cohort.summary["attrition"].values())
    assert left == sorted(set(left), reverse=True), "every criterion must exclude someone"


def test_each_stay_has_its_condition_and_category(graphs):
    with build(graphs("times").studies["cms_ami"].cohort).output.connect() as database:
        find_principal_conditions(database)
        found = {row["encounter_id"]: row for row in database.rows("FROM principal_conditions")}
    labeller = labeller_of("times", True)
    for stay in (stay for patient in labeller.patients for stay in labeller.episodes(patient, "inpatient")):
        row = found[stay.first.id]
        assert row["condition"] == condition_of(stay)
        principal = next((each.principal for each in reversed(stay.members) if each.principal), None)
        assert (row["category"] is None) == (row["category_name"] is None) == (principal is None)
        if principal in CATEGORIES:
            assert row["category"] == CATEGORIES[principal]

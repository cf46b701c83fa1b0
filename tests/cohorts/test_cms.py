"""The studies modelled on CMS's measures run when they are named, by the very lines of docs/cms.md."""

import re
import shlex

import pytest

from readmit_dag import open_project
from readmit_dag.settings.project import load_project
from tests.cohorts.reading import CMS, extract_of
from tests.support import NEW_YORK, ROOT, readmit, warehouse, write_project

COMMAND, SETTING, OWN_STUDY = re.findall(r"```\w+\n(.*?)```", (ROOT / "docs/cms.md").read_text(), re.DOTALL)
STAYS = """
    id        kind       started_at  ended_at    payer     codes   procedures
    ann1      inpatient  2024-01-01  2024-01-05  Medicare  I50.23  -
    ann2      inpatient  2024-01-10  2024-01-12  Medicare  M17.11  0SRC0J9
    ann3      inpatient  2024-01-20  2024-01-22  Medicare  I50.23  -
    bob1      inpatient  2024-01-01  2024-01-05  Private   I11.0   -
    bob2      inpatient  2024-01-20  2024-01-22  Private   J44.1   -
"""


def test_none_runs_unless_it_is_named(tmp_path):
    project = load_project(write_project(tmp_path))
    assert not set(CMS) & project.studies.keys()
    assert project.with_optional(CMS).chosen_studies(CMS) == list(CMS)


def test_one_is_the_same_however_it_is_named(tmp_path):
    project = load_project(write_project(tmp_path, source='[measures.ferritin]\nunit = "ng/mL"'))
    named = load_project(tmp_path, studies=CMS).studies
    assert "ferritin" in named["cms_ami"].features.measures
    assert project.with_optional(CMS).studies.items() >= named.items()


@pytest.mark.scenario
def test_the_command_publishes_one_until_a_run_of_all_studies(tmp_path):
    folder = write_project(tmp_path, NEW_YORK + 'studies = ["heart_failure_30d"]', **extract_of(STAYS))
    readmit(*shlex.split(COMMAND)[1:], folder)
    assert "cms_copd is published until" in readmit("run", "--study", "cms_copd", folder)
    cohort = open_project(folder).cohort("cms_heart_failure")
    assert cohort.select("encounter_id", "label").rows() == [("ann1", 0), ("bob1", 1)]
    assert "no figure here is CMS" in (folder / "output/current/reports/cms_heart_failure.html").read_text()
    assert "that one, encounter ann2, was planned" in readmit("explain", "ann1", folder)
    assert "Not within 30 days after an earlier one" in readmit("explain", "ann3", folder)
    readmit("run", folder)
    assert warehouse(folder, "SELECT study FROM results.provenance") == [("heart_failure_30d",)]


@pytest.mark.scenario
def test_the_setting_and_the_study_file_name_one(tmp_path):
    own = {"medicare_heart_failure": OWN_STUDY}
    setting = SETTING.replace("]", ', "medicare_heart_failure"]')
    readmit(
        "run", write_project(tmp_path, NEW_YORK + setting, "", own, **extract_of(STAYS)), "--until", "cohorts"
    )
    for study, expected in (("cms_heart_failure", "ann1 bob1"), ("medicare_heart_failure", "ann1")):
        found = warehouse(tmp_path, f"SELECT encounter_id FROM cohorts.{study} ORDER BY ALL", "preview")
        assert found == [(stay,) for stay in expected.split()]

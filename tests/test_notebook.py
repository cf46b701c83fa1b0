"""`open_project`, as the manual shows it."""

import shutil
from datetime import date

import polars as pl
import pytest

import readmit_dag
from readmit_dag.errors import ReadmitError, SettingsError
from tests.support import readmit, warehouse, write_project


@pytest.mark.slow
def test_its_frames_are_the_warehouses_tables(finished_project):
    project = readmit_dag.open_project(str(finished_project))
    tables = {
        "cohorts.stays": project.cohort("stays"),
        "features.stays": project.features("stays"),
        "results.predictions WHERE study = 'stays'": project.predictions("stays"),
        "results.worklist": project.worklist(),
    }
    for table, frame in tables.items():
        ids = warehouse(finished_project, f"SELECT encounter_id FROM {table}")
        assert sorted(frame.select("encounter_id").rows()) == sorted(ids) != []
    assert project.cohort("stays").schema["predicted_at"] == pl.Datetime("us", "America/New_York")
    scored = project.model("stays").score(project.features("stays").head(3))
    both = scored.join(project.predictions("stays").filter("is_chosen"), "encounter_id")
    assert both.height == 3
    with pytest.raises(SettingsError, match='Did you mean "stays"'):
        project.cohort("stay")
    with pytest.raises(ReadmitError, match="rare has no published predictions"):
        project.predictions("rare")


@pytest.mark.slow
def test_the_risks_on_the_last_day_are_the_worklists_also_without_the_store(project):
    shutil.rmtree(project / "output/store")
    opened = readmit_dag.open_project(project)
    both = (
        opened.worklist()
        .filter(~pl.col("is_provisional"))
        .join(opened.risks_on("stays", "2024-12-31"), "encounter_id", how="left")
    )
    assert both.height > 5
    assert both["risk_right"].to_list() == pytest.approx(both["risk"].to_list())
    assert opened.risks_on("stays", date(2024, 6, 1)).height > 5


def test_before_any_run_it_says_so(tmp_path):
    with pytest.raises(ReadmitError, match="Nothing is published yet"):
        readmit_dag.open_project(write_project(tmp_path)).worklist()


def test_the_version_is_printed():
    assert readmit("--version").startswith("readmit-dag 0.")

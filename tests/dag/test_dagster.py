"""The assets as Dagster's UI runs them: any selection, each in a run of its own."""

from collections import Counter

import dagster as dg
import pytest

from readmit_dag.dag.build import JOB_NAME, build_definitions
from tests.support import graph_of, warehouse, write_files

pytestmark = pytest.mark.slow


def materialize(project, *names):
    job = build_definitions(lambda: graph_of(project)).resolve_job_def(JOB_NAME)
    selection = [dg.AssetKey(name.split("/")) for name in names] or None
    return job.execute_in_process(asset_selection=selection, raise_on_error=False)


def failure(result):
    return "\n".join(event.step_failure_data.error.message for event in result.get_step_failure_events())


def test_the_definitions_hold_the_lineage_blocking_checks_and_the_schedule(finished_project):
    definitions = build_definitions(lambda: graph_of(finished_project))
    dg.Definitions.validate_loadable(definitions)
    assets = definitions.resolve_asset_graph()
    upstream = dg.AssetSelection.assets("release").upstream().resolve(assets)
    assert upstream == assets.get_all_asset_keys()
    assert all(assets.get(key).description for key in upstream)
    checks = Counter((key.name, assets.get_check_spec(key).blocking) for key in assets.asset_check_keys)
    assert checks == {
        ("expectations", True): 6 + 2 * 2,
        ("fresh", False): 1,
        ("drift", False): 2,
        ("performance", False): 2,
    }
    nightly = definitions.resolve_schedule_def("nightly")
    assert (nightly.cron_schedule, nightly.execution_timezone) == ("0 2 * * *", "America/New_York")


def test_all_assets_or_a_single_report_can_be_materialized(project):
    everything = materialize(project)
    assert everything.success
    assert [check.passed for check in everything.get_asset_check_evaluations()] == [True] * 15
    single = materialize(project, "report/stays")
    assert [event.asset_key.path for event in single.get_asset_materialization_events()] == [
        ["report", "stays"]
    ]
    shown = single.asset_materializations_for_node("study_stays")[0].metadata
    assert f"{shown['auroc'].value:.0%} of the time" in shown["in_short"].value
    assert shown["report"].url.endswith("/stays.html")


def test_a_single_model_after_the_extract_changed_fails_by_name(project):
    with (project / "extract/patients.csv").open("a") as patients:
        patients.write("new,1950-01-01,F,,,,\n")
    result = materialize(project, "model/stays")
    assert "extract/patients is not built for the current extract" in failure(result)


def test_no_selection_gets_around_a_failed_check(project):
    one_row = "patient_id,code,performed_at\nP0000001,73502,2024-01-01 10:00\n"
    write_files(project, {"extract/procedures.csv": one_row})
    checks = materialize(project).get_asset_check_evaluations()
    assert [check.asset_key.path for check in checks if not check.passed] == [["staged", "procedures"]]
    assert "procedures.csv: the table is much smaller" in failure(materialize(project, "checked"))
    for name in ("cohort/stays", "release"):
        assert not materialize(project, name).success


def test_a_failed_study_fails_the_run_and_the_others_are_still_published(project):
    write_files(project, {"studies/rare.toml": '[table]\npath = "absent.csv"\nlabel = "y"\n'})
    assert "there is no file" in failure(materialize(project))
    assert dict(warehouse(project, "SELECT study, status FROM results.provenance")) == {
        "stays": "ok",
        "rare": "failed",
    }

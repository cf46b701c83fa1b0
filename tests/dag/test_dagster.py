"""The assets as Dagster's UI runs them: any selection, each in a run of its own."""

from collections import Counter

import dagster as dg
import pytest
from filelock import FileLock

from readmit_dag.dag import build_defs
from readmit_dag.pipeline.cohorts import FeaturesStep
from readmit_dag.storage.last_run import last_run
from tests.dag.host import NOTIFY, failure, materialize, materialized, notices, small_project
from tests.support import ROOT, readmit, warehouse, write_files

pytestmark = pytest.mark.slow


def test_the_definitions_hold_the_lineage_blocking_checks_and_the_schedule(finished_project):
    definitions = build_defs(finished_project)
    dg.Definitions.validate_loadable(definitions)
    assets = definitions.resolve_asset_graph()
    upstream = dg.AssetSelection.assets("release").upstream().resolve(assets)
    assert upstream == assets.get_all_asset_keys()
    assert all(assets.get(key).description for key in upstream)
    checks = Counter((key.name, assets.get_check_spec(key).blocking) for key in assets.asset_check_keys)
    assert checks == {
        ("expectations", True): 6 + 1 + 2 * 2 * 2,
        ("quiet", False): 1,
        ("unlike", False): 1,
        ("clock", False): 1,
        ("fresh", False): 1,
        ("drift", False): 2,
        ("performance", False): 2,
    }
    nightly = definitions.resolve_schedule_def("nightly")
    assert (nightly.cron_schedule, nightly.execution_timezone) == ("0 2 * * *", "America/New_York")
    (request,) = nightly.evaluate_tick(dg.build_schedule_context()).run_requests
    assert request.run_config == {"resources": {"readmit": {"config": {"night": True}}}}


def test_all_assets_or_a_single_report_can_be_materialized(project):
    everything = materialize(project)
    assert everything.success
    assert [check.passed for check in everything.get_asset_check_evaluations()] == [True] * 23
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


def test_a_run_without_the_release_fails_at_each_study_and_notifies_once(tmp_path):
    small_project(tmp_path, "absent", "absent_too", "good")
    result = materialize(tmp_path, "cohort/absent", "cohort/absent_too", "cohort/good")
    assert {event.step_key for event in result.get_step_failure_events()} == {
        "study_absent",
        "study_absent_too",
    }
    assert materialized(result) == {"cohort/good"}
    assert len(notices(tmp_path)) == 1


def test_a_run_stops_when_another_holds_the_project(tmp_path):
    small_project(tmp_path, "one", "other")
    with FileLock(tmp_path / "output/run.lock"):
        result = materialize(tmp_path)
    assert "Another run is using this project" in failure(result)
    assert not materialized(result)
    assert len(notices(tmp_path)) == 1


def test_run_config_names_a_study_that_is_not_there_and_cannot_name_another_folder(tmp_path):
    small_project(tmp_path, "stays")
    assert 'Did you mean "stays"?' in failure(materialize(tmp_path, retrain=["stay"]))
    with pytest.raises(dg.DagsterInvalidConfigError):
        materialize(tmp_path, folder=str(tmp_path))


def test_the_steps_notices_are_sent_in_one_message_from_either_interface(tmp_path, monkeypatch):
    def accepted(step):
        return [f"{step.name} has news, and accept is {step.run.accept}."]

    monkeypatch.setattr(FeaturesStep, "notices", accepted)
    small_project(tmp_path, "one", "other")
    assert materialize(tmp_path, accept=True).success
    readmit("run", tmp_path)
    by_dagster, by_command = (notice.splitlines() for notice in notices(tmp_path))
    for lines, accept in ((by_dagster, True), (by_command, False)):
        assert lines[0].startswith("has news in")
        assert sorted(lines[1:]) == [
            f"features/{study} has news, and accept is {accept}." for study in ("one", "other")
        ]


def test_an_error_of_a_library_is_not_recorded(tmp_path, monkeypatch):
    def quote_a_row(step):
        raise ValueError("MRN" + "4711")

    monkeypatch.setattr(FeaturesStep, "summary", property(quote_a_row))
    monkeypatch.setattr(FeaturesStep, "failures", lambda step: [])
    monkeypatch.setattr(FeaturesStep, "warnings", lambda step: {})
    said = failure(materialize(small_project(tmp_path, "one"), "cohort/one", "features/one"))
    assert "Unexpected ValueError" in said
    assert "MRN4711" not in said


def test_re_executing_only_the_failed_release_does_not_hide_the_failed_study(tmp_path):
    small_project(tmp_path, "good", "absent")
    job = dg.build_reconstructable_job(
        "tests.dag.host", "refresh", (str(tmp_path),), reconstructor_working_directory=str(ROOT)
    )
    with dg.instance_for_test() as instance:
        first = dg.execute_job(job, instance)
        again = dg.ReexecutionOptions.from_failure(first.run_id, instance)
        assert "there is no file" in failure(dg.execute_job(job, instance, reexecution_options=again))
    assert ("absent", "failed") in warehouse(tmp_path, "SELECT study, status FROM results.provenance")


def test_a_study_that_runs_after_the_extract_has_failed_leaves_the_night_failed(tmp_path):
    small_project(tmp_path, "visits")
    write_files(tmp_path, {"readmit.toml": f'{NOTIFY}studies = ["visits"]\n[source]\npath = "absent"\n'})
    result = materialize(tmp_path)
    assert [event.step_key for event in result.get_step_failure_events()] == ["intake"]
    assert "report/visits" in materialized(result)
    assert last_run(tmp_path / "output").status == "failed"
    assert len(notices(tmp_path)) == 1

"""Projects inside someone else's Dagster."""

import os

import dagster as dg
import pytest
from dagster._core.definitions.reconstruct import ReconstructableRepository
from dagster.components.testing import create_defs_folder_sandbox

from readmit_dag.dag import ReadmitComponent, build_defs
from readmit_dag.registry.state import Registry
from tests.dag.host import failure, host_defs, materialized, notices, small_project
from tests.support import ROOT, warehouse, write_project


@pytest.fixture
def definitions(tmp_path):
    north = write_project(tmp_path / "north", 'workers = 1\nstudies = ["heart_failure_30d"]')
    return host_defs(str(north), small_project(tmp_path / "south", "good", "bad"))


def test_building_definitions_changes_neither_the_process_nor_the_projects(tmp_path):
    write_project(tmp_path, "workers = 1")
    environment = dict(os.environ)
    dg.Definitions.validate_loadable(build_defs(tmp_path))
    assert dict(os.environ) == environment
    assert [path.name for path in tmp_path.iterdir()] == ["readmit.toml"]


def test_each_job_selects_only_its_own_project_and_the_host_keeps_its_executor(definitions):
    dg.Definitions.validate_loadable(definitions)
    assets = definitions.resolve_asset_graph()
    for name, prefix in (("north", ["north"]), ("south_ward", ["south", "ward"])):
        job = definitions.resolve_job_def(f"{name}_refresh")
        own = {key for key in assets.get_all_asset_keys() if key.has_prefix(prefix)}
        assert job.asset_layer.selected_asset_keys == own
        checks = {key.name for key in job.asset_layer.asset_graph.asset_check_keys}
        assert "expectations" in checks
        assert "the_hosts_check" not in checks
        assert job.executor_def.name == "in_process"
        assert {node.definition.pool for node in job.nodes} == {f"{name}_readmit"}
        assert definitions.resolve_schedule_def(f"{name}_nightly").default_status.value == "STOPPED"
    assert definitions.resolve_implicit_global_asset_job_def().executor_def.name == "the_hosts"


def test_upstream_assets_come_before_the_extract_and_prepared_cohorts_only(definitions):
    readers = definitions.resolve_asset_graph().get(dg.AssetKey("export")).child_keys
    names = {key.to_user_string() for key in readers}
    assert {"north/extract/patients", "north/extract/encounters"} < names
    assert {name for name in names if "/extract/" not in name} == {
        "south/ward/cohort/good",
        "south/ward/cohort/bad",
    }


def test_the_component_takes_the_same_arguments(tmp_path):
    attributes = {"project": "ward", "prefix": "north", "upstream": ["dbt/visits"]}
    with create_defs_folder_sandbox() as sandbox:
        folder = sandbox.scaffold_component(
            ReadmitComponent,
            defs_yaml_contents={"type": "readmit_dag.dag.ReadmitComponent", "attributes": attributes},
        )
        small_project(folder / "ward", "good")
        with sandbox.load_component_and_build_defs(folder) as (_, definitions):
            cohort = definitions.resolve_asset_graph().get(dg.AssetKey(["north", "cohort", "good"]))
    assert cohort.parent_keys == {dg.AssetKey(["dbt", "visits"])}


@pytest.mark.scenario
def test_materialize_all_in_many_processes_publishes_all_but_the_failed_studies(
    project, tmp_path, monkeypatch
):
    south = small_project(tmp_path / "south", "good", "bad", "absent")
    monkeypatch.setenv("NORTH", str(project))
    monkeypatch.setenv("SOUTH", str(south))
    host = ReconstructableRepository.for_module("tests.dag.host", "defs", working_directory=str(ROOT))
    job = host.get_reconstructable_job("__ASSET_JOB")  # the one behind the UI's button
    config = {"resources": {"north_readmit": {"config": {"retrain": ["stays"]}}}}
    with dg.instance_for_test() as instance, dg.execute_job(job, instance, run_config=config) as result:
        assert [event.step_key for event in result.get_step_failure_events()] == ["south_ward_publish"]
        assert len({event.pid for event in result.get_step_success_events()}) > 5
        assert {"north/release", "south/ward/release", "reads_good"} < materialized(result)
        assert not {"south/ward/features/bad", "reads_bad"} & materialized(result)
        (failed,) = [check for check in result.get_asset_check_evaluations() if not check.passed]
        assert (failed.asset_key.path[-2:], failed.severity.value) == (["features", "bad"], "ERROR")
        (notice,) = notices(south)
        for message in (failure(result), notice):
            assert "30, for 31 episodes" in message
            assert "there is no file" in message
    statuses = "SELECT study, status FROM results.provenance"
    assert dict(warehouse(south, statuses)) == {"good": "too_few_events", "bad": "failed", "absent": "failed"}
    assert dict(warehouse(project, statuses)) == {"stays": "ok", "rare": "too_few_events"}
    assert len(Registry(project / "output", "stays").models()) == 2

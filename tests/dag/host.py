"""Someone else's Dagster, with two projects in it; and the small projects and selections that tests run."""

import json
import multiprocessing
import os
import re
import sys
from pathlib import Path

import dagster as dg

from readmit_dag.dag import build_defs
from readmit_dag.pipeline.cohorts import FeaturesStep
from tests.support import write_files

_NOTIFY = [sys.executable, "-c", "import sys; open('notices', 'a').write(sys.stdin.read())"]
NOTIFY = f"notify = {json.dumps(_NOTIFY)}\n"
EXECUTOR = dg.multiprocess_executor.configured(
    {"max_concurrent": 3, "start_method": {"forkserver": {"preload_modules": ["readmit_dag.dag"]}}},
    name="the_hosts",
)


def small_project(folder, *studies):
    """Prepared tables with too few rows for a model. A study whose name starts with "absent" has no file."""
    write_files(folder, {"readmit.toml": NOTIFY})
    for study in studies:
        file = "absent.csv" if study.startswith("absent") else "rows.csv"
        write_files(folder, {f"studies/{study}.toml": f'[table]\npath = "{file}"\nlabel = "y"\n'})
    return write_files(folder, {"rows.csv": "age,y\n" + "60,0\n50,1\n" * 15})


def notices(folder):
    file = folder / "notices"
    return re.split("^readmit-dag ", file.read_text(), flags=re.MULTILINE)[1:] if file.exists() else []


def failure(result):
    return "\n".join(event.step_failure_data.error.to_string() for event in result.get_step_failure_events())


def materialized(result):
    return {event.asset_key.to_user_string() for event in result.get_asset_materialization_events()}


def refresh(project):
    return build_defs(project).resolve_job_def("refresh")


def materialize(project, *names, **switches):
    return refresh(project).execute_in_process(
        asset_selection=[dg.AssetKey.from_user_string(name) for name in names] or None,
        run_config={"resources": {"readmit": {"config": switches}}},
        raise_on_error=False,
    )


@dg.asset
def export() -> None: ...


@dg.asset(deps=[["south", "ward", "features", "good"]])
def reads_good() -> None: ...


@dg.asset(deps=[["south", "ward", "features", "bad"]])
def reads_bad() -> None: ...


@dg.asset_check(asset=dg.AssetKey(["south", "ward", "cohort", "good"]))
def the_hosts_check():
    return dg.AssetCheckResult(passed=True)


def host_defs(north, south):
    return dg.Definitions.merge(
        dg.Definitions([export, reads_good, reads_bad], asset_checks=[the_hosts_check], executor=EXECUTOR),
        build_defs(north, prefix="north", upstream=export),
        build_defs(Path(south), prefix=["south", "ward"], upstream=["export"]),
    )


def defs():
    """No data can fail a study's checks, so a fault is planted in the process of each op."""
    if multiprocessing.parent_process():
        FeaturesStep.limits = lambda step: {
            "cohort_episodes": step.cohort.summary["episodes"] + (step.study.name == "bad")
        }
    return host_defs(os.environ["NORTH"], os.environ["SOUTH"])

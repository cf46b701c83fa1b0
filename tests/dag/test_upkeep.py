"""The project's own Dagster instance looks after itself."""

import shutil
import sqlite3
import subprocess
import sys
import time
from contextlib import closing

import dagster as dg
import pytest
from filelock import FileLock

from readmit_dag.dag import upkeep
from readmit_dag.dag.standalone import standalone_defs
from readmit_dag.settings.project import load_project
from tests.dag.host import notices, small_project
from tests.support import readmit

pytestmark = pytest.mark.slow


def instance_of(folder):
    return dg.DagsterInstance.from_config(str(folder / "output/dagster"))


def statuses(folder):
    with instance_of(folder) as instance:
        return [run.status.value for run in reversed(instance.get_runs())]


@pytest.fixture(scope="module")
def killed_project(tmp_path_factory):
    folder = small_project(tmp_path_factory.mktemp("killed"), "visits")
    command = [sys.executable, "-c", "from readmit_dag.cli.main import app; app()", "run", folder]
    with subprocess.Popen(command) as run:
        while run.poll() is None and not (folder / "output/store/cohort").exists():
            time.sleep(0.02)
        run.kill()
    assert statuses(folder) == ["STARTED"]
    return folder


@pytest.fixture
def killed(killed_project, tmp_path):
    return shutil.copytree(killed_project, tmp_path / "copy", symlinks=True)


def test_the_next_run_fails_one_that_was_killed_and_says_so(killed):
    readmit("check", killed)
    assert statuses(killed) == ["FAILURE", "SUCCESS"]
    (notice,) = notices(killed)
    assert "was killed before it finished" in notice


def test_the_sensor_fails_a_killed_run_but_none_that_may_be_alive(killed, monkeypatch):
    sensor = standalone_defs(load_project(killed)).resolve_sensor_def("upkeep")

    def after_a_tick():
        with instance_of(killed) as instance:
            sensor(dg.build_sensor_context(instance=instance))
        return statuses(killed)

    monkeypatch.setattr(upkeep, "QUIET_SECONDS", 3600)
    assert after_a_tick() == ["STARTED"]
    monkeypatch.setattr(upkeep, "QUIET_SECONDS", 0)
    with FileLock(killed / "output/run.lock"):
        assert after_a_tick() == ["STARTED"]
    assert after_a_tick() == ["FAILURE"]
    assert len(notices(killed)) == 1


def test_the_history_stops_growing(tmp_path, monkeypatch):
    def rows_and_files():
        history, rows = tmp_path / "output/dagster/history", {}
        for name in ("runs.db", "runs/index.db"):
            with closing(sqlite3.connect(history / name)) as database:
                for (table,) in database.execute(
                    "SELECT name FROM sqlite_master WHERE type = 'table'"
                ).fetchall():
                    rows[name, table] = database.execute(f"SELECT count(*) FROM {table}").fetchone()
        return rows, len(list(history.parent.rglob("*")))

    monkeypatch.setattr(upkeep, "RUNS_KEPT", 1)
    small_project(tmp_path, "visits")
    sizes = []
    for _ in range(3):
        readmit("check", tmp_path)
        sizes.append(rows_and_files())
    assert sizes[1] == sizes[2]
    assert statuses(tmp_path) == ["SUCCESS"]


DAMAGES = {
    "overwritten": lambda content: b"\xff" * len(content),
    "cut short": lambda content: content[: len(content) // 2],
    "emptied": lambda content: b"",
}


@pytest.mark.scenario
@pytest.mark.parametrize("damage", DAMAGES)
def test_damaged_databases_and_settings_are_made_anew(killed, damage):
    home = killed / "output/dagster"
    for pattern in ("history/runs/*-*.db", "history/runs/index.db", "history/runs.db", "schedules/*.db"):
        for file in home.glob(pattern):
            file.write_bytes(DAMAGES[damage](file.read_bytes()))
        readmit("check", killed)
        assert statuses(killed)[-1] == "SUCCESS"
    (home / "dagster.yaml").write_bytes(DAMAGES[damage](b"telemetry:\n  enabled: false\n"))
    readmit("check", killed)
    with instance_of(killed) as instance:
        assert not instance.telemetry_enabled


@pytest.mark.parametrize("name", ["ward [3]", "ward%203"])
def test_no_character_of_the_path_means_anything_to_dagster(tmp_path, name):
    folder = small_project(tmp_path / name, "visits")
    readmit("check", folder)
    assert [path.name for path in tmp_path.iterdir()] == [name]
    # Without our settings, Dagster keeps the output of libraries here.
    assert not list(folder.glob("output/dagster/storage/*/compute_logs"))
    assert statuses(folder.rename(tmp_path / "plain")) == ["SUCCESS"]

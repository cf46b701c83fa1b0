"""`memory_limit`, and the work that goes in batches."""

import shutil
import stat

import pytest
from polars.testing import assert_frame_equal

from readmit_dag.database import connect
from readmit_dag.errors import ReadmitError, SettingsError
from readmit_dag.settings.project import load_project
from readmit_dag.storage.lock import project_lock
from readmit_dag.training.rows import read_frame
from tests.support import build, graph_of, write_project

LIMITS = """
    SELECT parse_formatted_bytes(current_setting('memory_limit')) AS size,
        current_setting('threads') AS threads
"""


def project_with(folder, settings):
    return load_project(write_project(folder, settings))


@pytest.mark.parametrize(
    ("settings", "size", "threads"),
    [('memory_limit = "1GiB"\nworkers = 1', 2**30, 1), ('memory_limit = "2GiB"\nworkers = 64', 2**31, 5)],
)
def test_duckdb_gets_the_limit_and_no_more_threads_than_it_can_feed(tmp_path, settings, size, threads):
    with connect(project_with(tmp_path, settings)) as database:
        assert database.row(LIMITS) == {"size": size, "threads": threads}


def test_the_default_is_at_most_3_gb(tmp_path):
    with connect(project_with(tmp_path, "")) as database:
        assert 0 < database.row(LIMITS)["size"] <= 3e9


@pytest.mark.parametrize("value", ['"lots"', '"4"', "4", '"100MB"'])
def test_a_limit_that_is_no_size_or_too_small_is_refused(tmp_path, value):
    with pytest.raises(SettingsError, match=r'readmit\.toml: memory_limit: .*"4GB"'):
        load_project(write_project(tmp_path, f"memory_limit = {value}"))


def test_a_setting_added_at_the_end_of_the_file_is_told_its_place(tmp_path):
    with pytest.raises(SettingsError, match=r"move memory_limit to the top of the file, above \[source\]"):
        load_project(write_project(tmp_path, source='memory_limit = "8GB"'))


def test_what_does_not_fit_spills_to_a_private_folder_that_goes_with_the_step(tmp_path):
    project = project_with(tmp_path, 'memory_limit = "250MB"')
    with project_lock(project), connect(project) as database:
        database.table(
            "big", "SELECT hash(i), hash(i + 1), hash(i + 2), hash(i + 3) FROM range(10_000_000) AS t (i)"
        )
        assert database.value("SELECT count(*) FROM big") == 10_000_000
        assert any((database.scratch / "spill").iterdir())
        assert database.scratch.is_relative_to(project.output)
        assert stat.S_IMODE(database.scratch.stat().st_mode) == 0o700
    assert not database.scratch.exists()


def test_the_next_run_removes_what_a_killed_one_left_but_not_what_is_in_use(tmp_path):
    project = project_with(tmp_path, "")
    with connect(project) as database:
        left = shutil.copytree(database.scratch, database.scratch.with_name("killed"))
        with project_lock(project):
            assert (left.exists(), database.scratch.exists()) == (False, True)


def test_what_cannot_spill_names_the_setting(tmp_path):
    project = project_with(tmp_path, 'memory_limit = "250MB"')
    with pytest.raises(ReadmitError, match="Raise memory_limit"), connect(project) as database:
        database.value("SELECT len(list(i)) FROM range(100_000_000) AS t (i)")


@pytest.mark.slow
def test_an_evaluation_is_the_same_in_small_batches(project, monkeypatch):
    def tables():
        folder = build(graph_of(project).studies["stays"].evaluation).folder
        found = {path.stem: read_frame(path) for path in folder.glob("results/*") if path.stem != "studies"}
        shutil.rmtree(folder)
        return found

    whole = tables()
    monkeypatch.setattr("readmit_dag.results.model_tables._ROWS_AT_ONCE", 7)
    monkeypatch.setattr("readmit_dag.training.risk_model._ROWS_AT_ONCE", 3)
    monkeypatch.setattr("readmit_dag.results.cohort_tables._CELLS_AT_ONCE", 20_000)
    assert whole["predictions"].filter(split="scored").height > 7
    for name, table in tables().items():
        assert_frame_equal(table, whole[name], check_row_order=name != "predictions")

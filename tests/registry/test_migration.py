"""A project that the first release ran opens whole. `format_1/make.py` says what it holds."""

import json
import shutil
from pathlib import Path

import polars as pl
import pytest
from polars.testing import assert_frame_equal

from readmit_dag.errors import ReadmitError
from readmit_dag.registry import migration
from readmit_dag.registry.state import FORMAT_VERSION, Registry
from readmit_dag.scoring import load_model
from readmit_dag.serving.published import Published
from readmit_dag.settings.project import load_project
from readmit_dag.training.risk_model import RiskModel
from readmit_dag.training.rows import Rows
from tests.projects import unpack_first_release
from tests.serving.servers import client_of
from tests.support import build, graph_of, readmit, warehouse

pytestmark = pytest.mark.slow

STUDIES = ("stays", "windows", "table")


@pytest.fixture
def project(tmp_path):
    return unpack_first_release(tmp_path / "old")


def contents(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def assert_the_same_risks(project):
    for study in STUDIES:
        scored = load_model(project, study).score(pl.read_parquet(project / f"rows/{study}.parquet"))
        expected = pl.read_parquet(project / f"expected/{study}.parquet")
        assert_frame_equal(scored.select("risk"), expected, abs_tol=1e-6)


def edit(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


def test_scoring_and_validating_read_it_without_writing(project, tmp_path):
    elsewhere = shutil.copytree(project, tmp_path / "elsewhere", ignore=shutil.ignore_patterns("output"))
    before = contents(project / "output")
    assert_the_same_risks(project)
    assert "is_flagged" in readmit("score", project / "rows/table.parquet", project, "--study", "table")
    assert "AUROC here" in readmit("validate", project, elsewhere, "--study", "stays")
    assert "pinned" in readmit("models", project)
    assert contents(project / "output") == before
    served = next(each for each in Published(load_project(project)).roster().lists if each.study == "stays")
    assert "those at discharge" in served.marked_rows()[0]["cautions"]
    client = client_of(project)
    listed = served.patients[0]["patient_id"]
    assert listed in client.get("/worklist/index.html?status=all").text
    assert client.post("/api/calls", json={"patient_id": listed, "outcome": "reached"}).is_success
    for address in (f"/worklist/patient?id={listed}", "/worklist/inpatients.html", "/worklist/impact.html"):
        assert client.get(address).status_code == 200


def test_a_run_keeps_every_model_pin_training_set_and_score(project):
    state = project / "output/state"
    before, scores = contents(state), pl.read_parquet(state / "scores/*/*/scores.parquet")
    flagged = pl.read_parquet(project / "output/current/studies/stays/results/worklist.parquet")
    readmit("run", project)

    after = contents(state)
    assert json.loads(after[Path("format.json")]) == {"version": FORMAT_VERSION}
    rewritten = {path.name for path, content in before.items() if after[path] != content}
    assert rewritten == {"format.json", "model.skops"}
    added = [path for path in after.keys() - before.keys() if path.name != "manifest.json"]
    assert {path.parts[0] for path in added} <= {"definitions", "feeds", "calls.sqlite"}
    assert all(path.stat().st_nlink == 1 for path in state.rglob("*") if path.is_file())
    assert_the_same_risks(project)
    serving = dict(warehouse(project, "SELECT study, left(model_id, 4) FROM results.provenance"))
    assert serving["stays"] == "0001"
    # A stored model keeps Youden's threshold, which flags over a tenth.
    flags = "SELECT encounter_id, is_flagged FROM results.worklist WHERE study = 'stays'"
    assert dict(warehouse(project, flags)) == dict(flagged["encounter_id", "is_flagged"].rows())
    assert Registry(project / "output", "stays").service().is_pinned
    assert warehouse(project, "SELECT count(*) FROM results.scores") == [(scores.height,)]
    for study in STUDIES:
        for model in Registry(project / "output", study).models():
            saved = pl.read_parquet(model.folder / "predictions.parquet")
            saved = saved.filter(model=model.record["chosen"], split="test")
            risks = RiskModel.load(model.folder).risks(Rows.read(model.training_set.folder, "test").frame)
            assert risks == pytest.approx(saved["risk"].to_numpy(), abs=1e-6)
    assert "nothing was recomputed" in readmit("run", project)


@pytest.mark.scenario
@pytest.mark.parametrize("models_done", [0, 3])
def test_a_migration_that_is_killed_leaves_a_folder_that_the_next_one_finishes(
    project, monkeypatch, models_done
):
    whole = shutil.copytree(project, project.with_name("whole"), symlinks=True)
    migration.migrate(load_project(whole))
    upgrade, left = migration.upgraded, iter(range(models_done))

    def until_killed(saved):
        if next(left, None) is None:
            raise KeyboardInterrupt
        return upgrade(saved)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):  # noqa: PT012
        patch.setattr(migration, "upgraded", until_killed)
        migration.migrate(load_project(project))
    assert json.loads((project / "output/state/format.json").read_text()) == {"version": 1}
    assert_the_same_risks(project)
    migration.migrate(load_project(project))
    finished, at_once = (contents(folder / "output/state") for folder in (project, whole))
    assert finished.keys() == at_once.keys()
    # A manifest holds the times at which files were written.
    assert all(finished[path] == at_once[path] for path in finished if path.name != "manifest.json")


@pytest.mark.scenario
def test_a_pinned_model_fails_only_where_the_values_of_its_own_inputs_changed(project):
    def in_service():
        return build(graph_of(project).studies["stays"].in_service).output.id[:4]

    edit(project / "readmit.toml", 'path = "extract"', 'path = "extract"\nencoding = "utf-8"')
    assert in_service() == "0001"
    swapped = '\n[source.patients]\nvalues.sex = { female = "M", male = "F" }\n'
    (project / "readmit.toml").write_text((project / "readmit.toml").read_text() + swapped)
    with pytest.raises(ReadmitError, match=r"is pinned, but its features have since changed meaning \(sex\)"):
        in_service()


@pytest.mark.scenario
def test_an_outcome_that_is_edited_along_with_the_upgrade_is_noticed(project):
    (project / "studies/stays.toml").write_text(
        (project / "studies/stays.toml").read_text() + "outcome.days = 20\n"
    )
    with pytest.raises(ReadmitError, match="is pinned, but its labels have since changed meaning"):
        build(graph_of(project).studies["stays"].in_service)

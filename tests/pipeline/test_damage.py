"""Files that are cut short, emptied, garbled or missing, in the store, in a release and in the state."""

import os
import shutil
from itertools import cycle

import pytest

from readmit_dag.errors import ReadmitError
from readmit_dag.scoring import load_model
from readmit_dag.storage import manifests
from tests.projects import unpack_first_release
from tests.serving.servers import client_of
from tests.support import readmit, warehouse, write_files

LISTS = "SELECT study, encounter_id, round(risk, 6), model_id FROM results.worklist ORDER BY ALL"
SERVING = "SELECT study, status || ' ' || coalesce(left(model_id, 4), '') FROM results.provenance"


def overwrite(path, content):
    """In place, so that every hard link to the file has the damage."""
    path.chmod(0o644)
    path.write_bytes(content)


def cut(path):
    overwrite(path, path.read_bytes()[: path.stat().st_size // 2])


def empty(path):
    overwrite(path, b"")


def garble(path):
    """As a failing disk does, which changes neither the size nor the time."""
    content, before = bytearray(path.read_bytes()), path.stat()
    content[len(content) // 2] ^= 1
    overwrite(path, content)
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


DAMAGES = (cut, empty, garble, os.unlink)


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_a_big_folder_is_read_only_where_a_time_has_changed(tmp_path, monkeypatch):
    monkeypatch.setattr(manifests, "_MOST_BYTES_READ", 5)
    write_files(tmp_path, {"own": "abcdef", "linked": "abcdef"})
    (tmp_path / ".elsewhere").hardlink_to(tmp_path / "linked")
    manifests.write_manifest(tmp_path, is_cache=True)
    os.utime(tmp_path / "own", (1, 1))
    assert manifests.damaged_output(tmp_path) is None
    os.utime(tmp_path / "linked", (1, 1))
    assert manifests.damaged_output(tmp_path) == tmp_path / "linked"
    (tmp_path / "own").write_text("abcdeF")
    assert manifests.damaged_file(tmp_path, "own") == tmp_path / "own"


@pytest.mark.scenario
def test_a_damaged_store_and_release_are_named_and_made_again(tiny):
    readmit("run", tiny)
    output, lists = tiny / "output", warehouse(tiny, LISTS)
    release, state = (output / "current").resolve(), contents(output / "state")
    client = client_of(tiny)
    garble(release / "warehouse.duckdb")
    assert "warehouse.duckdb is damaged or missing. `readmit run`" in readmit(
        "explain", "e1_0", tiny, status=1
    )
    assert "warehouse.duckdb was damaged" in readmit("run", tiny)
    assert (output / "current").resolve() == release
    readmit("explain", "e1_0", tiny)

    model = release / "studies/stays/scorer/model.skops"
    assert model.stat().st_nlink > 1
    cut(model)
    with pytest.raises(ReadmitError, match=r"model\.skops is damaged or missing\. `readmit run`"):
        load_model(tiny, "stays")
    addresses = {
        "/api/studies/windows/worklist": "studies/windows/results/worklist.parquet",
        "/reports/index.html": "reports/index.html",
        "/": "summary.json",
    }
    for (address, name), damage in zip(addresses.items(), (garble, os.unlink, empty), strict=True):
        damage(release / name)
        answer = client.get(address)
        assert (answer.status_code, f"{name} is damaged" in answer.text) == (503, True)
    # One file of each output, which is its summary or manifest in some and a table or page in others.
    folders = [path.parent for path in sorted(output.glob("store/**/manifest.json"))]
    for number, (folder, damage) in enumerate(zip(folders, cycle(DAMAGES))):
        files = sorted(path for path in folder.rglob("*") if path.is_file() and path.stat().st_size)
        damage(files[number % len(files)])
    for memo in output.glob("store/file_digests/*"):
        cut(memo)

    assert "was made again" in readmit("run", tiny)
    assert warehouse(tiny, LISTS) == lists
    assert contents(output / "state") == state
    assert [client.get(address).status_code for address in addresses] == [200] * 3
    assert load_model(tiny, "stays").model_id.startswith("0001")

    cut(output / "current/studies/windows/cohorts.parquet")
    night = min(output.glob("state/scores/windows/*"))
    shutil.rmtree(night)
    printed = readmit("run", tiny, "--study", "table")
    assert "so windows has no tables" in printed
    assert f"{night} has gone since the last release. Restore" in printed
    assert dict(warehouse(tiny, SERVING))["windows"] == "not_run "
    empty(output / "current/summary.json")
    write_files(tiny, {"extract/patients_2.csv": "patient_id,birth_date\nnew,1950-01-01\n"})
    assert "summary.json was damaged, so stays has no tables" in readmit("run", tiny, "--study", "table")


@pytest.mark.scenario
def test_damaged_state_is_named_stops_only_its_study_and_can_be_restored_or_set_aside(tmp_path):
    project = unpack_first_release(tmp_path / "old")
    state = project / "output/state"
    (pinned,), (newest,) = state.glob("models/stays/0001*/model.skops"), state.glob("models/windows/0002*")
    scores = min(state.glob("scores/stays/*/scores.parquet"))
    # In this format, files are hard links of one another.
    backup = pinned.read_bytes()
    for file in (pinned, scores):
        content = file.read_bytes()
        file.unlink()
        file.write_bytes(content[:-100])
    (newest / "summary.json").unlink()

    printed = readmit("run", project, status=1)
    for file in (pinned, scores, newest / "summary.json"):
        assert f"{file} is damaged or missing. Restore it from a backup." in printed
    assert "upgrade" not in printed
    assert dict(warehouse(project, SERVING)) == {
        "stays": "failed 0001",
        "windows": "failed 0002",
        "table": "ok 0002",
    }
    assert "damaged" in readmit("models", project, "--study", "stays")
    # The first release's list had only the risk at discharge.
    old_list = "FROM results.worklist WHERE study = 'stays'"
    assert warehouse(project, f"SELECT DISTINCT is_stale, risk < risk_at_discharge {old_list}") == [
        (True, True)
    ]
    assert warehouse(project, f"SELECT arg_max(rank, risk), arg_min(risk, days_left) < 0.1 {old_list}") == [
        (1, True)
    ]

    pinned.write_bytes(backup)
    empty(state / "service/table/000002.json")
    garble(next(state.glob("models/table/0002*/model.skops")))
    shutil.rmtree(state / "definitions/table")
    empty(state / "format.json")
    assert "format.json is damaged" in readmit("models", project, status=1)
    assert readmit("models", project, "--set-damaged-aside").count("Set aside: ") == 4
    assert scores.parent.name in [path.name for path in state.glob("set_aside/scores/stays/*")]
    assert "damaged or missing" not in readmit("run", project)
    serving = dict(warehouse(project, SERVING))
    assert (serving["stays"], serving["windows"]) == ("ok 0001", "ok 0001")
    assert serving["table"] in ("ok 0001", "ok 0003")

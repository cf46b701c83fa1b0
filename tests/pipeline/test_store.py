"""What a step's hash covers, and what a failure leaves behind."""

import pytest

from readmit_dag.errors import NotBuiltError, safe_message
from readmit_dag.pipeline.step import CachedStep
from readmit_dag.storage.files import point_link
from tests.support import graph_of, write_files, write_project


class Note(CachedStep):
    def __init__(self, run, text, parents=()):
        super().__init__(run, f"note_{len(parents)}", parents)
        self.text = text

    def inputs(self):
        return self.text

    def build(self, folder):
        (folder / "note.txt").write_text("begun")
        return {"number": int(self.text)}


@pytest.fixture
def run(tmp_path):
    return graph_of(write_project(tmp_path)).run


def test_an_output_is_reused_until_its_inputs_or_a_parent_change(run):
    assert [Note(run, text).materialize() for text in ("1", "1", "2")] == [True, False, True]
    assert [Note(run, "3", [Note(run, text)]).materialize() for text in ("1", "1", "2")] == [
        True,
        False,
        True,
    ]


def test_a_parent_that_is_not_built_is_named(run):
    with pytest.raises(NotBuiltError, match="note_0 is not built"):
        Note(run, "1", [Note(run, "2")]).materialize()


def test_a_failed_step_leaves_nothing_and_its_message_quotes_no_value(run):
    step = Note(run, "marked-patient")
    with pytest.raises(ValueError, match="marked-patient") as raised:
        step.materialize()
    assert not list(step.folder.parent.iterdir())
    assert "marked-patient" not in safe_message(raised.value)
    assert "ValueError at" in safe_message(raised.value)


def test_a_link_that_copying_turned_into_a_folder_is_replaced_and_nothing_is_lost(tmp_path):
    write_files(tmp_path, {"current/old.txt": "old", "releases/new/new.txt": "new"})
    point_link(tmp_path / "current", tmp_path / "releases/new")
    assert (tmp_path / "current").is_symlink()
    assert sorted(path.name for path in tmp_path.glob("releases/*/*")) == ["new.txt", "old.txt"]

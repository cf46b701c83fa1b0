"""Repeated, corrected and deleted rows, and the account of every row read."""

from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.staging.extracts import account, project, rows, stage
from tests.support import graph_of, write_files

VERSIONED = "patient_id,birth_date,updated_at,deleted\n"


def test_the_latest_update_wins_else_the_last_file(tmp_path):
    files = {
        "patients_2024-01-01.csv": VERSIONED
        + "same,1950-01-01,,\nsame,1950-01-01,,\nby_file,1950-01-01,,\n"
        + "by_time,1951-01-01,2024-02-01,\ngone,1950-01-01,,\n",
        "patients_2024-01-02.csv": VERSIONED
        + "same,1950-01-01,,\nby_file,1952-01-01,,\nby_time,1950-01-01,2024-01-01,\ngone,,,Y\n",
    }
    staged = stage(project(tmp_path, files, patients=None), "patients")
    assert dict(rows(staged, "patient_id, birth_date")) == {
        "same": "1950-01-01",
        "by_file": "1952-01-01",
        "by_time": "1951-01-01",
    }
    assert account(staged) == (3, 2, 4, 0)


def test_equal_doses_are_kept_within_a_file_but_not_from_a_later_one(tmp_path):
    header, dose = "patient_id,name,ordered_at\n", "p1,furosemide,2024-03-02 08:00\n"
    files = {"medications/1.csv": header + dose * 2, "medications/2.csv": header + dose * 3}
    assert account(stage(project(tmp_path, files), "medications")) == (3, 2, 0, 0)


def test_only_a_changed_file_is_read_again_even_if_it_keeps_its_size(tmp_path):
    files = {f"patients_{night}.csv": f"{VERSIONED}p{night},1950-01-01,,\n" for night in (1, 2)}
    stage(project(tmp_path, files, patients=None), "patients")
    write_files(tmp_path / "extract", {"patients_2.csv": f"{VERSIONED}p2,1951-01-01,,\n"})
    done = []
    graph_of(tmp_path, on_progress=done.append).checked.staged["patients"].extract.materialize()
    assert done.count("parts/patients") == 1
    assert rows(stage(tmp_path, "patients"), "birth_date") == [("1950-01-01",), ("1951-01-01",)]


def survivors(nights):
    """The rules for versions, the slow way."""
    versions = {}
    for night, lines in enumerate(nights):
        for patient, born, updated, deleted in (line for line in lines if len(line) == 4):
            versions.setdefault(patient, []).append((updated, night, born, deleted))
    for patient, found in versions.items():
        is_timed = all(updated for updated, *_ in found)
        ranked = [((updated if is_timed else "", night), content) for updated, night, *content in found]
        latest = {tuple(content) for rank, content in ranked if rank == max(rank for rank, _ in ranked)}
        if len(latest) == 1:
            ((born, deleted),) = latest
            if patient and born.startswith("19") and not deleted:
                yield patient, born


LINES = st.tuples(
    st.sampled_from(["a", "b", "c", "d", ""]),
    st.sampled_from(["1950-01-01", "1960-01-01", "never"]),
    st.sampled_from(["", "2024-01-01", "2024-01-02"]),
    st.sampled_from(["", "", "", "true"]),
) | st.just(("a", "b", "c", "d", "too many"))


@pytest.mark.slow
@settings(max_examples=8, deadline=None, derandomize=True, database=None)
@given(st.lists(st.lists(LINES, min_size=3, max_size=12), min_size=1, max_size=3))
def test_every_row_read_is_accounted_for(tmp_path_factory, nights):
    files = {}
    for night, lines in enumerate(nights):
        files[f"patients_{night}.csv"] = VERSIONED + "".join(",".join(line) + "\n" for line in lines)
        counts = "".join(",".join(line[:-2]) + "\n" for line in lines)
        files[f"census_{night}.csv"] = "site,counted_at\n" + counts
    folder = project(tmp_path_factory.mktemp("nights"), files, patients=None)
    patients, census = stage(folder, "patients"), stage(folder, "census")
    assert sum(account(patients)) == sum(account(census)) == sum(map(len, nights))
    assert rows(patients, "patient_id, birth_date") == sorted(survivors(nights))
    # In a table without a key, a row is staged as often as the file with the most copies has it.
    most = Counter()
    for lines in nights:
        most |= Counter(line[:2] for line in lines if line[1].startswith("19"))
    assert account(census)[0] == most.total()

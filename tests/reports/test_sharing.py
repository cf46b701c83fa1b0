import grp
import os
import stat

import pytest

from readmit_dag.errors import ReadmitError
from readmit_dag.pipeline.copies import copy_reports
from tests.support import readmit, write_files


def with_settings(project, line):
    (project / "readmit.toml").write_text(f'effort = "quick"\n{line}\n')
    return project


def test_copies_replace_and_remove_only_our_own_files(tmp_path):
    target = write_files(tmp_path / "share", {"minutes.html": "theirs"})
    copy_reports(write_files(tmp_path / "a", {"index.html": "old", "gone.html": "old"}), target)
    copy_reports(write_files(tmp_path / "b", {"index.html": "new"}), target)
    with pytest.raises(ReadmitError, match=r"its own minutes\.html"):
        copy_reports(write_files(tmp_path / "c", {"index.html": "newer", "minutes.html": "ours"}), target)
    assert {path.name: path.read_text() for path in target.glob("*.html")} == {
        "index.html": "new",
        "minutes.html": "theirs",
    }


@pytest.mark.slow
def test_reports_and_nothing_else_are_published(project, tmp_path):
    assert "Copied to" in readmit("run", with_settings(project, 'publish_reports_to = "../share/risk"'))
    copied = {path.name: path.read_bytes() for path in (tmp_path / "share/risk").glob("[!.]*")}
    assert copied == {path.name: path.read_bytes() for path in (project / "output/current/reports").iterdir()}

    printed = readmit("run", with_settings(project, 'publish_reports_to = "visits.csv/reports"'), status=1)
    assert "could not be copied" in printed
    assert "The release itself was published." in printed
    assert "outside output/" in readmit(
        "run", with_settings(project, 'publish_reports_to = "output"'), status=2
    )


@pytest.mark.slow
def test_a_group_may_read_old_and_new_output_whatever_the_mask(project):
    usable = [group for group in grp.getgrall() if not os.geteuid() or group.gr_gid in os.getgroups()]
    group = [grp.getgrgid(os.getegid()), *usable][-1]
    output, mask = project / "output", os.umask(0o077)
    try:
        readmit("run", with_settings(project, f'group = "{group.gr_name}"'), "--retrain")
    finally:
        os.umask(mask)
    assert stat.S_IMODE(output.stat().st_mode) == 0o2750
    for path in [*(output / "releases").rglob("*"), *(output / "state").rglob("*")]:
        assert (path.stat().st_gid, path.stat().st_mode & 0o060) == (group.gr_gid, 0o040), path

    readmit("run", with_settings(project, ""))
    assert output.stat().st_mode & 0o077 == 0
    assert "no group" in readmit("run", with_settings(project, 'group = "no-such-group"'), status=2)

"""A study that is renamed, or left out for a while."""

import pytest

from tests.support import readmit, warehouse

pytestmark = pytest.mark.scenario

SCORES = "SELECT encounter_id, risk, model_id, run_at FROM results.scores WHERE study = '{}'"


def test_a_renamed_study_is_told_of_until_its_history_is_carried_over_and_one_left_out_only_once(tiny):
    scores, settings = set(warehouse(tiny, SCORES.format("stays"))), tiny / "readmit.toml"
    (tiny / "studies/stays.toml").rename(tiny / "studies/heart.toml")
    (tiny / "studies/windows.toml").write_text(
        (tiny / "studies/windows.toml").read_text().replace('"stays"', '"heart"')
    )
    renamed = 'notify = "tee notice.txt"\n' + settings.read_text().replace("'stays'", "'heart'")
    settings.write_text(renamed.replace("'windows', ", ""))
    remedy = "`readmit models --study heart --renamed-from stays`"

    printed = readmit("run", tiny)
    assert remedy in printed
    assert "windows is no longer among the studies" in printed
    assert remedy in (tiny / "notice.txt").read_text()
    (tiny / "notice.txt").unlink()
    printed = readmit("run", tiny)
    assert remedy in printed
    assert "windows is no longer" not in printed
    assert not (tiny / "notice.txt").exists()
    meanwhile = set(warehouse(tiny, SCORES.format("heart")))

    carry = ("models", tiny, "--study", "heart", "--renamed-from")
    assert "still one of the project's studies" in readmit(*carry, "table", status=2)
    assert 'Did you mean "stays"?' in readmit(*carry, "stay", status=2)
    assert "pinned" in readmit(*carry, "stays")
    settings.write_text(renamed)
    printed = readmit("run", tiny)
    assert "no longer among" not in printed
    assert "new model" not in printed
    serving = dict(warehouse(tiny, "SELECT study, model_id FROM results.provenance"))
    assert (serving["heart"], serving["windows"]) == ("0001-738e76a2", "0002-e3affa97")
    assert set(warehouse(tiny, SCORES.format("heart"))) == scores | meanwhile

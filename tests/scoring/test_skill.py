"""A model that is no better than chance is not acted on."""

from hashlib import md5

import polars as pl
import pytest

from tests.reports.reading import verdict_on
from tests.support import readmit, warehouse, write_files
from tests.training.tables import TABLE, visits

pytestmark = pytest.mark.slow

ON_NOISE = """
recipe = "yardsticks"
feature_sets.noise = ["noise"]
candidates.logistic = { model = "logistic", features = "noise" }
candidates.xgboost = { model = "xgboost", features = "noise" }
candidates.rule = { model = "logistic", features = "rule", competes = false }
"""


def listed(folder, study, rows):
    """The last 200 rows have no label yet, and so are the worklist."""
    rows = rows.with_columns(returned=pl.when(pl.int_range(pl.len()) < pl.len() - 200).then("returned"))
    files = {
        "readmit.toml": 'effort = "quick"',
        "studies/own.toml": study + TABLE,
        "visits.csv": rows.write_csv(),
    }
    readmit("run", write_files(folder, files))
    counts = """SELECT count(*) > 100, bool_or(is_flagged),
                       list_sort(list(DISTINCT split_part(reasons, ':', 1))), max(cautions)"""
    return warehouse(folder, f"{counts} FROM results.worklist")[0]


def test_a_model_of_noise_flags_nobody_and_gives_no_reasons(tmp_path):
    has_rows, has_flags, reasons, cautions = listed(
        tmp_path, f'{ON_NOISE}feature_sets.rule = ["pulse"]', visits(strength=0)
    )
    assert (has_rows, has_flags, reasons) == (True, False, [""])
    assert "No better than chance." in cautions
    assert verdict_on(tmp_path / "output/current/reports/own.html") == "Do not use it yet"


def test_the_simple_rule_stands_in_where_it_is_better(tmp_path):
    has_rows, has_flags, reasons, cautions = listed(
        tmp_path, f'{ON_NOISE}feature_sets.rule = ["pulse"]', visits()
    )
    assert (has_rows, has_flags, reasons) == (True, True, ["", "Pulse"])
    assert "the simple rule stands in" in cautions
    assert verdict_on(tmp_path / "output/current/reports/own.html") == "Use the simple rule instead"
    readmit("validate", tmp_path, tmp_path)
    assert (
        "judges the model, and not that rule" in (tmp_path / "output/validation/reports/own.html").read_text()
    )


@pytest.mark.scenario
def test_few_held_out_events_do_not_empty_a_small_hospitals_list(tmp_path):
    rows = visits(800)
    is_held_out = pl.Series(
        [int(md5(f"0:{patient}".encode()).hexdigest()[:8], 16) % 5 == 0 for patient in rows["patient"]]
    )
    # As bad luck could have it: the few held-out outcomes bear no relation to the risks.
    unlucky = rows.with_columns(
        returned=pl.when(is_held_out).then(pl.col("returned").shuffle(0)).otherwise("returned")
    )
    _, has_flags, _, cautions = listed(tmp_path, 'recipe = "yardsticks"', unlucky)
    assert warehouse(tmp_path, "SELECT auroc_low < 0.5 FROM results.studies") == [(True,)]
    assert has_flags
    assert "chance" not in cautions

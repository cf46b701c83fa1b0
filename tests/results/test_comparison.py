"""The model beside an outside score."""

import numpy as np
import polars as pl
import pytest
from sklearn.metrics import roc_auc_score

from readmit_dag.results.comparison import comparison_table, outside_scores
from readmit_dag.settings.compare import Compare
from tests.support import build, graph_of, write_files
from tests.training.tables import TABLE, visits


def compared(lacking, noise=0.2, sign=1, **settings):
    random = np.random.default_rng(0)
    risks = random.random(600)
    rows = pl.DataFrame(
        {"encounter_id": range(600), "risk": risks, "label": 1 * (random.random(600) < risks)}
    )
    rows = rows.with_columns(
        patient_id=pl.col("encounter_id") // 2,
        score=sign * (risks + random.normal(0, noise, 600)),
        is_earlier=False,
    )
    scores = rows[lacking:].select("encounter_id", "score", "is_earlier")
    table = comparison_table(rows.drop("score", "is_earlier"), scores, Compare(fact="x", **settings), 200, 0)
    return rows[lacking:], table.row(0, named=True)


def test_both_are_judged_on_the_rows_that_have_the_score_and_the_difference_is_paired():
    rows, line = compared(lacking=200)
    assert (line["rows"], line["rows_lacking"]) == (600, 200)
    assert line["ours"] == pytest.approx(roc_auc_score(rows["label"], rows["risk"]))
    assert line["theirs"] == pytest.approx(roc_auc_score(rows["label"], rows["score"]))
    assert line["difference_low"] < line["ours"] - line["theirs"] < line["difference_high"]
    _, same = compared(lacking=0, noise=0, sign=-1, lower_is_riskier=True)
    assert (same["difference_low"], same["difference_high"]) == (0, 0)


def test_a_few_rows_are_neither_counted_nor_judged():
    assert compared(lacking=10)[1]["rows_lacking"] is None
    _, line = compared(lacking=590)
    assert (line["rows_lacking"], line["ours"], line["theirs"]) == (None, None, None)


def test_a_prepared_column_is_an_input_of_no_study_even_if_its_own_is_not_run(tmp_path):
    rows = visits(60).rename({"noise": "Their Score"})
    files = {"visits.csv": rows.write_csv(), "studies/other.toml": TABLE}
    files["studies/own.toml"] = f'compare.column = "their_score"{TABLE}'
    write_files(tmp_path, files | {"readmit.toml": 'studies = ["other"]'})
    assert build(graph_of(tmp_path).studies["other"].features).output.names == ["pulse", "visits", "ward"]
    cohort = build(graph_of(write_files(tmp_path, {"readmit.toml": ""})).studies["own"].cohort).output
    scores = outside_scores(cohort, cohort.study.compare).select("encounter_id", "score")
    assert dict(scores.rows()) == pytest.approx(dict(rows.select("id", "Their Score").rows()))

import numpy as np
import polars as pl
import pytest
from scipy.special import expit
from sklearn.metrics import roc_auc_score

from readmit_dag.results.metric_tables import metric_table, subgroup_tables

RANDOM = np.random.default_rng(0)
ODDS = RANDOM.normal(-1.5, 1, 1200)
ROWS = pl.DataFrame(
    {
        "model": "good",
        "encounter_id": range(1200),
        "patient_id": RANDOM.integers(800, size=1200),
        "split": "test",
        "label": (RANDOM.random(1200) < expit(ODDS)).astype(int),
        "risk": expit(ODDS),
        "is_flagged": ODDS > -1,
    }
).with_columns(window_days=pl.lit(None, pl.Int32), checkpoint_days=pl.lit(None, pl.Int32))


def auroc(rows):
    return roc_auc_score(rows["label"], rows["risk"])


def test_a_difference_is_paired_and_so_far_narrower_than_either_interval():
    other = ROWS.with_columns(model=pl.lit("near"), risk=expit(ODDS + RANDOM.normal(0, 0.2, 1200)))
    table = metric_table(pl.concat([ROWS, other]), "good", None, 200, seed=0).filter(model="near")
    gap, own = (table.filter(metric=name).row(0, named=True) for name in ("auroc_minus_chosen", "auroc"))
    assert gap["value"] == pytest.approx(auroc(other) - auroc(ROWS))
    assert 0 < gap["high"] - gap["low"] < (own["high"] - own["low"]) / 3


def test_rates_that_would_tell_a_small_cell_are_marked():
    rows = ROWS.with_columns(is_flagged=pl.col("risk").rank(descending=True) <= 15)
    hidden = metric_table(rows, "good", None, 20, seed=0).filter("is_hidden")["metric"]
    assert set(hidden) == {"sensitivity", "specificity", "ppv", "npv", "accuracy", "f1"}


def in_windows():
    later = {30: 0, 60: 4, 90: 100}
    return pl.concat(
        ROWS.with_columns(
            window_days=days,
            checkpoint_days=0,
            label=pl.col("label") | (pl.col("encounter_id") < first).cast(int),
        )
        for days, first in later.items()
    )


def test_a_few_events_between_two_windows_do_not_follow_from_their_rates():
    rates = metric_table(in_windows(), "good", 30, 20, seed=0).filter(metric="event_rate")
    assert dict(rates.select("window_days", "is_hidden").rows()) == {30: False, 60: True, 90: False}


def test_a_model_with_one_risk_for_all_does_not_tell_a_hidden_rate():
    rows = pl.concat([in_windows(), in_windows().with_columns(model=pl.lit("flat"), risk=0.2)])
    table = metric_table(rows, "good", 30, 20, seed=0)
    assert table.filter(model="flat", window_days=60)["is_hidden"].all()
    assert table.filter(metric="auprc", is_hidden=True).select("model", "window_days").rows() == [
        ("flat", 60)
    ]


def test_subgroups_are_judged_on_their_own_rows_and_give_no_small_cell_away():
    sites = np.repeat(["Main", "North", "South", "Tiny"], [700, 410, 80, 10])
    groups = pl.DataFrame({"encounter_id": range(1200), "Site": sites, "Sex": "Female"})
    subgroups, metrics = subgroup_tables(ROWS, groups, 20, seed=0)
    assert subgroups.select("level", "rows").rows() == [
        ("Main", 700),
        ("North", 410),
        ("South and others", 90),
    ]
    assert metrics.filter(metric="auroc")["value"].to_list() == pytest.approx(
        [auroc(ROWS[:700]), auroc(ROWS[700:1110]), auroc(ROWS[1110:])]
    )
    # The last group misses a few events. North's figures would give that away beside the overall ones.
    assert metrics.filter(metric="sensitivity")["is_hidden"].to_list() == [False, True, True]


def test_a_pool_of_conditions_is_not_called_all_others_beside_another_reason():
    conditions = np.repeat(["Another reason", "COPD", "Stroke", "Pneumonia"], [1110, 30, 30, 30])
    groups = pl.DataFrame({"encounter_id": range(1200), "Condition": conditions})
    assert subgroup_tables(ROWS, groups, 20, seed=0)[0]["level"].to_list() == [
        "Another reason",
        "Pooled conditions",
    ]

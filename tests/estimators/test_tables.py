"""The rules of the steps that take tables."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy.special import expit, logit
from scipy.stats import chi2_contingency
from sklearn.metrics import roc_auc_score
from sklearn.tree import DecisionTreeClassifier

from readmit_dag.estimators import (
    CategoryEncoder,
    ChiSquareSelector,
    KModesImputer,
    MedianImputer,
    OutlierFence,
)


def test_only_named_columns_with_a_spread_are_fenced():
    training = pl.DataFrame({"a": [1, 2, 3, 4, 5], "flat": [0, 0, 0, 0, 9], "count": [1, 2, 3, 4, 99]})
    fence = OutlierFence(["a", "flat", "absent"]).fit(training)
    assert fence.transform(training.with_columns(a=pl.Series([-2, -1, None, 7, 8]))).to_dict(
        as_series=False
    ) == {
        "a": [None, -1, None, 7, None],
        "flat": [0, 0, 0, 0, 9],
        "count": [1, 2, 3, 4, 99],
        "a_is_low": [1, 0, 0, 0, 0],
        "a_is_high": [0, 0, 0, 0, 1],
    }


@pytest.mark.parametrize("imputer", [MedianImputer, KModesImputer])
def test_mostly_missing_columns_leave_only_a_flag_unless_named(imputer):
    sparse = [7, None, None, None]
    training = pl.DataFrame(
        {"full": [1, 2, 4, 9], "half": [1, 3, None, None], "gone": sparse, "named": sparse}
    )
    assert imputer(keep=["named"]).fit(training).transform(training.clear(1)).to_dicts() == [
        {"full": 3, "half": 2, "named": 7, "half_is_missing": 1, "gone_is_missing": 1, "named_is_missing": 1}
    ]


def test_a_flag_never_overwrites_a_column():
    with pytest.raises(ValueError, match="already taken"):
        MedianImputer().fit(pl.DataFrame({"a": [1, None], "a_is_missing": [5, 6]}))


def test_k_modes_lowers_k_and_fills_from_the_nearest_cluster():
    training = pl.DataFrame({"a": list("abc") * 10, "b": list("xyz") * 10, "n": [1.0, 5.0, 9.0] * 10})
    imputer = KModesImputer(min_patients=10, random_state=0).fit(training)
    gaps = pl.DataFrame({"a": ["a", None], "b": [None, "z"], "n": [None, None]})
    assert imputer.n_clusters_ == 3
    assert imputer.transform(gaps).rows() == [("a", "x", 1), ("c", "z", 9)]


def test_one_patients_visits_make_no_cluster():
    training = pl.DataFrame({"a": [0.0] * 30 + [1.0] * 20, "n": [5.0] * 30 + [77.0] * 20})
    gap = pl.DataFrame({"a": [1.0], "n": [None]})
    imputer = KModesImputer(random_state=0)
    assert imputer.fit(training).transform(gap)["n"][0] == 77
    assert imputer.fit(training, groups=np.minimum(np.arange(50), 30)).transform(gap)["n"][0] == 5


def test_encoding_pools_rare_levels_and_drops_constants():
    training = pl.DataFrame(
        {
            "same": [1] * 5,
            "c": ["a", "a", None, None, "rare"],
            "l": [["all", "x", "x"], ["all", "x", "y"], ["all", "x", "y"], ["all", "z"], ["all"]],
        }
    )
    encoder = CategoryEncoder(min_patients=2, max_items=1).fit(training)
    new = pl.DataFrame({"same": [2, 2, 2], "c": ["new", None, "a"], "l": [["x", "x", "y"], None, []]})
    assert list(encoder.get_feature_names_out()) == ["c=(missing)", "c=a", "c=(other)", "l=x"]
    assert encoder.sources_ == ["c", "c", "c", "l"]
    assert encoder.transform(new).tolist() == [[0, 0, 1, 1], [1, 0, 0, 0], [0, 1, 0, 0]]
    assert CategoryEncoder().fit_transform(training.select("same")).shape == (5, 1)


def test_ranks_follow_the_rates_and_unseen_levels_get_the_overall_rate():
    random = np.random.default_rng(0)
    rates, levels = np.linspace(0.05, 0.6, 40), random.integers(40, size=40_000)
    y = random.random(len(levels)) < rates[levels]
    encoder = CategoryEncoder().fit(pl.DataFrame({"c": levels.astype(str)}), y)
    ranks = expit(encoder.transform(pl.DataFrame({"c": np.arange(41).astype(str)}))[:, 0])
    assert ranks[:40] == pytest.approx(rates, abs=0.06)
    assert ranks[40] == pytest.approx(y.mean())


def test_a_patients_outcomes_do_not_move_their_own_rank(visits):
    frame, y, groups = visits

    def shifts(y):
        encoder = CategoryEncoder(random_state=0)
        return encoder.fit_transform(frame.select("complaint"), y, groups=groups)[:20, 0] - logit(y.mean())

    assert shifts(np.where(groups == groups[0], 1 - y, y)) == pytest.approx(shifts(y), abs=1e-5)


@pytest.mark.parametrize("n_levels", [40, 300])
def test_a_tree_finds_nothing_in_ranked_noise(n_levels):
    scores = []
    for seed in range(10):
        random = np.random.default_rng(seed)
        levels, y = random.integers(n_levels, size=6000), random.random(6000) < 0.2
        # Knowing the level is what would let a tree undo the cross-fitting.
        frame = pl.DataFrame({"c": levels.astype(str), "level": levels})
        X = CategoryEncoder(random_state=seed).fit_transform(frame, y)
        tree = DecisionTreeClassifier(min_samples_leaf=5, random_state=0).fit(X[:4000], y[:4000])
        scores.append(roc_auc_score(y[4000:], tree.predict_proba(X[4000:])[:, 1]))
    assert np.mean(scores) == pytest.approx(0.5, abs=0.015)


def test_chi_square_agrees_with_scipy(visits):
    frame, y, _ = visits
    table = frame.with_columns(flag=pl.col("weight") > -2).to_pandas()
    selector = ChiSquareSelector(min_patients=1).fit(table, y)
    levels = {name: table[name].fillna("none") for name in ("payer", "complaint", "flag")}
    levels |= {name: pd.qcut(table[name], 5, labels=False).fillna(-1) for name in ("pulse", "weight")}
    for name, cells in levels.items():
        expected = chi2_contingency(pd.crosstab(cells, y), correction=False).pvalue
        assert selector.p_values_[name] == pytest.approx(expected, rel=1e-6, abs=0)
        assert (name in selector.get_feature_names_out()) == (expected < 0.05)
    assert ChiSquareSelector(alpha=0).fit_transform(table[["weight", "pulse"]], y).columns.tolist() == [
        "pulse"
    ]

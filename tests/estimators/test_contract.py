"""What every estimator promises."""

import pickle
import re
from pathlib import Path

import numpy as np
import polars as pl
import pytest
import skops.io
from polars.testing import assert_frame_equal
from scipy.sparse import issparse
from sklearn.utils.validation import has_fit_parameter
from threadpoolctl import threadpool_limits

from readmit_dag import estimators

FRAME_STEPS = ["OutlierFence", "MedianImputer", "KModesImputer", "ChiSquareSelector"]
TABLE_STEPS = [*FRAME_STEPS, "CategoryEncoder", "CompactEncoder", "SparseEncoder"]
HOLDS = {
    "SwarmSelector": [estimators.DamipClassifier],
    "PatientForest": ["sklearn.tree._tree.Tree"],
    "EarlyStoppedBoosting": ["xgboost.core.Booster"],
}


def fit(name, frame, y, groups):
    """The fitted estimator, and the input that it was given."""
    estimator = getattr(estimators, name)()
    if "random_state" in estimator.get_params():
        estimator.set_params(random_state=0)
    X = frame if name in TABLE_STEPS else frame.select("pulse", "weight", "empty").fill_null(0).to_numpy()
    method = getattr(estimator, "fit_resample", estimator.fit)
    method(X, y, **({"groups": groups} if has_fit_parameter(estimator, "groups") else {}))
    return estimator, X


def result(estimator, X):
    if hasattr(estimator, "fit_resample"):
        return pl.DataFrame(estimator.sample_indices_)
    methods = ("transform", "decision_function", "predict_proba")
    found = getattr(estimator, next(name for name in methods if hasattr(estimator, name)))(X)
    return pl.DataFrame(found.toarray() if issparse(found) else found)


@pytest.mark.parametrize("name", estimators.__all__)
def test_a_seed_gives_one_result_on_any_number_of_threads(name, visits):
    with threadpool_limits(1):
        first = result(*fit(name, *visits))
    with threadpool_limits(2):
        assert_frame_equal(result(*fit(name, *visits)), first, check_exact=True)


@pytest.mark.parametrize("name", estimators.__all__)
def test_skops_needs_to_trust_only_the_class_and_its_trees(name, visits):
    estimator, X = fit(name, *visits)
    loaded = skops.io.loads(skops.io.dumps(estimator), trusted=[type(estimator), *HOLDS.get(name, [])])
    assert_frame_equal(result(loaded, X), result(estimator, X), check_exact=True)


@pytest.mark.parametrize("name", estimators.__all__)
def test_no_training_row_or_rare_level_is_kept(name, visits):
    saved = pickle.dumps(fit(name, *visits)[0])
    weights = visits[0]["weight"].to_numpy()
    kept = [
        any(np.array(each, form).tobytes() in saved for form in ("<f4", "<f8", ">f8")) for each in weights
    ]
    assert sum(kept) <= 13  # a median for each of 8 clusters and for all rows, and 4 bin edges
    assert b"MARKED" not in saved


@pytest.mark.parametrize("name", estimators.__all__)
def test_one_class_is_refused_by_name_or_leaves_a_column(name, visits):
    frame, y, groups = visits
    if name in (
        "TomekLinks",
        "OneSidedSelection",
        "BalancedBootstrap",
        "FourierSVM",
        "TopFeatures",
        "PatientForest",
        "BatchNormNetwork",
        "DamipClassifier",
        "SwarmSelector",
        "SplineLogistic",
        "EarlyStoppedBoosting",
    ):
        with pytest.raises(ValueError, match="class"):
            fit(name, frame, 0 * y, groups)
    else:
        assert result(*fit(name, frame, 0 * y, groups)).width >= 1


@pytest.mark.parametrize("name", FRAME_STEPS)
def test_observed_values_are_unchanged(name, visits):
    estimator, frame = fit(name, *visits)
    out = estimator.transform(frame)
    assert out.columns == list(estimator.get_feature_names_out())
    for column in set(frame.columns) & set(out.columns):
        stays = frame[column].is_not_null()
        if f"{column}_is_low" in out:
            stays &= out[f"{column}_is_low"] + out[f"{column}_is_high"] == 0
        assert out[column].filter(stays).equals(frame[column].filter(stays), check_dtypes=True)


@pytest.mark.parametrize("name", TABLE_STEPS)
def test_unseen_levels_and_empty_rows_never_fail(name, visits):
    estimator, frame = fit(name, *visits)
    unseen = frame.head(1).with_columns(pl.col(pl.String).fill_null("") + "?", codes=pl.lit(["?"]))
    for row in (unseen, pl.DataFrame({column: [None] for column in frame.columns})):
        assert estimator.transform(row).shape == (1, len(estimator.get_feature_names_out()))


@pytest.mark.parametrize("name", FRAME_STEPS)
def test_pandas_gives_the_same_and_keeps_its_index(name, visits):
    frame, y, groups = visits
    table = frame.to_pandas().set_axis(range(frame.height, 0, -1))
    out = fit(name, table, y, groups)[0].transform(table)
    assert out.index.equals(table.index)
    assert_frame_equal(pl.from_pandas(out), result(*fit(name, *visits)), check_dtypes=False)


@pytest.mark.parametrize("name", TABLE_STEPS)
def test_text_for_a_number_is_refused_without_showing_it(name, visits):
    estimator, frame = fit(name, *visits)
    with pytest.raises(ValueError, match="'pulse'") as error:
        estimator.transform(frame.with_columns(pulse=pl.lit("MARKED")))
    assert "MARKED" not in str(error.value)


def test_the_documented_example_runs():
    page = (Path(__file__).parents[2] / "docs" / "estimators.md").read_text(encoding="utf-8")
    names = {}
    exec(re.search(r"```python\n(.*?)```", page, re.DOTALL)[1], names)
    assert names["pipeline"].score(names["visits"], names["returned"]) > 0.6

"""The sparse encoder and the two models that read it."""

import pickle

import numpy as np
import polars as pl
import pytest
import xgboost
from scipy import sparse
from scipy.special import expit
from sklearn.metrics import roc_auc_score

from readmit_dag.estimators import EarlyStoppedBoosting, SparseEncoder, SplineLogistic
from readmit_dag.estimators._boosting import set_aside
from readmit_dag.estimators._small_leaves import without_small_leaves
from readmit_dag.estimators._terms import terms_of


def flags(encoder, **row):
    matrix = encoder.transform(pl.DataFrame([row]))
    return set(encoder.get_feature_names_out()[matrix.indices])


@pytest.mark.parametrize(
    ("value", "kind", "some"),
    [
        ("icd10:I50", "diagnoses", {"ccs 108", "icd10:i*", "icd10:i5*", "icd10:i50*"}),
        ("I50.23", "diagnoses", {"ccs 108", "icd10:i50*", "icd10:i502*"}),
        ("428.0", "diagnoses", {"ccs 108", "icd9:42*", "icd9:428*"}),
        ("38.9", "diagnoses", {"ccs 2", "icd9:038*"}),
        ("V58.11", "diagnoses", {"ccs 45"}),
        ("icd10:A41", "diagnoses", {"ccs 2"}),
        ("icd10pcs:0SRC0J9", "procedures", {"ccs 152", "icd10:0sr*"}),
        ("81.54", "procedures", {"ccs 152", "icd9:81*"}),
        ("cpt:27447", "procedures", {"cpt:274*", "cpt:27447"}),
        ("C09AA03", None, {"c09*", "c09aa*"}),
        ("lisinopril", None, {"*pril", "lisinopril"}),
        ("Abdominal_pain, vomiting", None, {"abd*", "abdom*", "pain", "vomit*"}),
    ],
)
def test_the_terms_of_a_value(value, kind, some):
    assert some <= set(terms_of(value, kind))


def test_a_rare_code_is_known_by_its_group_in_whichever_column_it_stands():
    codes = [f"{start}.{end}" for start in ("428", "250", "486") for end in range(10, 22)]
    frame = pl.DataFrame({"first": codes, "second": codes[::-1], "unit": ["north", "south"] * 18})
    encoder = SparseEncoder(diagnoses=["first", "second"]).fit(frame)
    assert encoder.pools_ == {"first": "first", "second": "first"}
    first, second = (flags(encoder, first=a, second=b, unit="x") for a, b in [("428.9", "1"), ("1", "428.9")])
    assert first == second == {"first~ccs 108"}


def test_a_complaint_that_nobody_had_is_known_by_its_words():
    texts = [f"{word} {number}" for word in ("vomiting", "rash") for number in range(100, 120)]
    encoder = SparseEncoder().fit(pl.DataFrame({"complaint": texts}))
    assert flags(encoder, complaint="Vomited twice") == {"complaint~vom*"}


def test_every_code_of_enough_patients_has_a_flag():
    random = np.random.default_rng(0)
    lists = [[f"c{code}" for code in random.choice(400, 10, replace=False)] for _ in range(1500)]
    encoder = SparseEncoder(max_plain_levels=400)
    matrix = encoder.fit_transform(pl.DataFrame({"codes": lists}))
    names = encoder.get_feature_names_out()
    assert len(names) == 400
    assert [set(names[row.indices]) for row in matrix[:20]] == [
        {f"codes={c}" for c in own} for own in lists[:20]
    ]


@pytest.mark.parametrize(("patients", "is_saved"), [(10, False), (11, True)])
def test_a_word_is_saved_only_if_eleven_patients_have_it(patients, is_saved):
    texts = [f"zebra {number}" for number in range(40)] + ["fever", "cough"] * 30
    groups = [*(np.arange(40) % patients), *range(100, 160)]
    saved = pickle.dumps(SparseEncoder().fit(pl.DataFrame({"complaint": texts}), groups=groups))
    assert (b"zeb" in saved) == is_saved


def test_numbers_keep_their_order_in_bins_of_eleven_patients():
    random = np.random.default_rng(0)
    patients = random.integers(200, size=1000)
    values = random.exponential(size=200)[patients] + random.normal(0, 0.01, 1000)
    ranks = SparseEncoder().fit_transform(pl.DataFrame({"x": values}), groups=patients).toarray()[:, 0]
    assert (np.diff(ranks[values.argsort()]) >= 0).all()
    sizes = [len(set(patients[ranks == rank])) for rank in np.unique(ranks)]
    assert len(sizes) > 10
    assert min(sizes) >= 11


@pytest.mark.parametrize(("gaps", "expected"), [(11, None), (10, 50.0)])
def test_a_gap_is_absent_if_it_was_common_and_otherwise_the_median(gaps, expected):
    encoder = SparseEncoder().fit(pl.DataFrame({"x": [*map(float, range(1, 100)), *[None] * gaps]}))
    gap, other = encoder.transform(pl.DataFrame({"x": [None, expected]}, {"x": float})).toarray()[:, 0]
    assert gap == other
    assert (gap == 0) == (expected is None)


@pytest.mark.parametrize("model", [SplineLogistic(), EarlyStoppedBoosting(60, 0.2, colsample_bytree=1.0)])
def test_a_model_learns_a_u_shape_and_what_a_gap_means(model):
    random = np.random.default_rng(0)
    pulse, is_missing = random.normal(size=4000), random.random(4000) < 0.2
    risks = expit(np.where(is_missing, 1, pulse**2 - 2))
    y = random.random(4000) < risks
    matrix = SparseEncoder().fit_transform(np.where(is_missing, np.nan, pulse)[:, None])
    found = model.fit(matrix[:3000], y[:3000]).predict_proba(matrix[3000:])[:, 1]
    assert roc_auc_score(y[3000:], found) > roc_auc_score(y[3000:], risks[3000:]) - 0.02


@pytest.mark.parametrize("knots", [2, 6])
def test_a_spline_model_predicts_with_the_terms_that_it_was_fitted_on(knots):
    random = np.random.default_rng(knots)
    X = np.column_stack([random.random((400, 3)), np.full((400, 2), 0.7)]) * (random.random((400, 5)) < 0.7)
    model = SplineLogistic(C=10, n_knots=knots).fit(X, random.random(400) < expit(4 * X[:, 0] ** 2 - 1))
    values = [*np.linspace(0, 1, 6), *random.uniform(-2, 3, 50)]
    new = sparse.csr_matrix(random.choice(values, (300, 5)), dtype=np.float32)
    expected = expit(model._terms(new) @ model.coef_ + model.intercept_)
    assert model.curved_.tolist() == [0, 1, 2]
    assert model.predict_proba(new)[:, 1] == pytest.approx(expected, abs=1e-12)


def test_boosting_stops_early_on_noise_though_it_could_recognise_patients():
    random = np.random.default_rng(0)
    X, y = random.random((300, 10)).repeat(5, axis=0), (random.random(300) < 0.3).repeat(5)
    model = EarlyStoppedBoosting(60, 0.2, random_state=0)
    by_patient = model.fit(X, y, np.arange(1500) // 5).booster_.num_boosted_rounds()
    assert by_patient < 15 < 50 < model.fit(X, y).booster_.num_boosted_rounds()


def test_a_patient_is_set_aside_whole():
    random = np.random.RandomState(0)
    patients = np.unique(random.randint(100, size=500), return_inverse=True)[1]
    is_aside = set_aside(patients, random.randint(2, size=500), random)
    assert len(set(patients[is_aside])) == 20
    assert not set(patients[is_aside]) & set(patients[~is_aside])


def test_no_leaf_has_fewer_than_eleven_patients_and_other_rows_keep_their_leaves():
    random = np.random.default_rng(0)
    patients = np.arange(1200) // 6
    X, y = random.random((200, 4))[patients], (random.random(200) < 0.4)[patients]
    rows = xgboost.DMatrix(X, y)
    grown = xgboost.train({"max_depth": 5, "nthread": 1}, rows, 6)
    pruned = without_small_leaves(grown, rows, patients, 11)

    def patients_in_own_leaf(booster):
        leaves = pl.DataFrame(booster.predict(rows, pred_leaf=True))
        return leaves.select(pl.len().over(name).alias(name) // 6 for name in leaves.columns).to_numpy()

    before = patients_in_own_leaf(grown)
    assert before.min() < 11 <= patients_in_own_leaf(pruned).min()
    is_untouched = before.min(axis=1) >= 11
    assert is_untouched.any()
    np.testing.assert_array_equal(pruned.predict(rows)[is_untouched], grown.predict(rows)[is_untouched])


def test_a_dense_matrix_gives_what_a_sparse_one_does(visits):
    frame, y, groups = visits
    matrix = SparseEncoder().fit_transform(frame, groups=groups)
    model = EarlyStoppedBoosting(10, 0.3, random_state=0).fit(matrix, y, groups)
    np.testing.assert_array_equal(model.predict_proba(matrix), model.predict_proba(matrix.toarray()))

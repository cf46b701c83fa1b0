import numpy as np
import pytest
from scipy.special import expit
from sklearn.ensemble import RandomForestClassifier
from sklearn.metrics import roc_auc_score

from readmit_dag.estimators import PatientForest


def patients(count, seed):
    random = np.random.default_rng(seed)
    X = random.normal(size=(count, 6))
    return X, random.random(count) < expit(X[:, 0] - np.abs(X[:, 1]))


def test_a_leaf_holds_eleven_patients_however_many_rows_each_has():
    X, y = patients(200, 0)
    groups = np.tile(np.arange(200), 20)
    forest = PatientForest(10, random_state=0).fit(X[groups], y[groups], groups)
    for tree in forest.estimators_:
        assert tree.get_n_leaves() > 3
        assert np.unique(tree.apply(X), return_counts=True)[1].min() >= 11


def test_patients_whom_an_event_leaves_with_few_rows_do_not_inflate_the_risk():
    has_event = np.arange(1000) < 300
    groups = np.repeat(np.arange(1000), np.where(has_event, 2, 10))
    X, y = np.zeros((len(groups), 1)), has_event[groups]
    forest = PatientForest(50, random_state=0).fit(X, y, groups)
    assert forest.predict_proba(X[:1])[0, 1] == pytest.approx(y.mean(), abs=0.01)


def test_with_one_row_each_it_ranks_like_an_ordinary_forest():
    training, (X, y) = patients(1000, 1), patients(2000, 2)
    forests = (
        PatientForest(30, random_state=0),
        RandomForestClassifier(30, min_samples_leaf=11, random_state=0),
    )
    ours, theirs = (roc_auc_score(y, each.fit(*training).predict_proba(X)[:, 1]) for each in forests)
    assert ours == pytest.approx(theirs, abs=0.01)
    assert set(np.argsort(forests[0].feature_importances_)[-2:]) == {0, 1}

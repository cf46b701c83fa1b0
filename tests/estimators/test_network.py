import numpy as np
import pytest
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import roc_auc_score

from readmit_dag.estimators import BatchNormNetwork
from readmit_dag.estimators._network_layers import VARIANCE_FLOOR, Layers, log_odds


def visits(n_rows, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n_rows, 10))
    signal = X[:, 0] * X[:, 1] + 0.5 * X[:, 2] ** 2 + X[:, 3] - 2.5
    return X, (signal + rng.logistic(size=n_rows) > 0).astype(int), signal


def random_layers(widths):
    layers = Layers(widths, np.float64)
    layers.flat[:] = np.random.default_rng(0).normal(scale=0.5, size=layers.flat.size)
    return layers


def textbook_output(layers, X):
    for weights, bias, gain, shift in layers.hidden:
        X = np.maximum(X @ weights + bias, 0)
        X = gain * (X - X.mean(axis=0)) / np.sqrt(X.var(axis=0) + VARIANCE_FLOOR) + shift
    return X @ layers.output_weights + layers.output_bias


def test_ten_inputs_give_the_papers_2549_parameters():
    assert BatchNormNetwork(random_state=0).fit(*visits(200)[:2]).n_parameters_ == 2549


def test_every_gradient_equals_its_finite_difference():
    X, y, _ = visits(24)
    layers, gradient = random_layers([10, 100, 12]), Layers([10, 100, 12], np.float64)
    layers.backpropagate(X, y, gradient)

    def loss_with(index, value):
        layers.flat[index] = value
        scores = textbook_output(layers, X)
        return np.mean(np.logaddexp(0, scores) - y * scores)

    differences = []
    for index, value in enumerate(layers.flat.copy()):
        differences.append((loss_with(index, value + 1e-6) - loss_with(index, value - 1e-6)) / 2e-6)
        layers.flat[index] = value
    np.testing.assert_allclose(gradient.flat, differences, rtol=1e-5, atol=1e-8)


def test_folding_the_normalisation_into_the_weights_keeps_the_output():
    X, layers = visits(50)[0], random_layers([10, 100, 12])
    np.testing.assert_allclose(log_odds(X, *layers.freeze(X)), textbook_output(layers, X))


def test_two_thousand_rows_teach_it_a_curved_risk():
    model = BatchNormNetwork(random_state=0).fit(*visits(2000)[:2])
    X, y, signal = visits(20_000, seed=1)
    risk = model.predict_proba(X)[:, 1]
    assert roc_auc_score(y, risk) > roc_auc_score(y, signal) - 0.04
    assert risk.mean() == pytest.approx(y.mean(), abs=0.03)


def test_stopping_at_the_last_epoch_is_reported():
    with pytest.warns(ConvergenceWarning, match="max_epochs"):
        BatchNormNetwork(max_epochs=2).fit(*visits(200)[:2])

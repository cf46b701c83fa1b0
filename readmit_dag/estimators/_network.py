"""A small neural network with batch normalisation, in numpy."""

import warnings
from collections.abc import Iterator
from numbers import Integral, Real
from typing import ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import expit, logit
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import Tags, check_random_state
from sklearn.utils._param_validation import Interval
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from readmit_dag.estimators._network_layers import Layers, log_odds
from readmit_dag.estimators._threads import one_thread

# Enough rows to measure each unit's mean and variance for prediction.
NORMALISING_ROWS = 16_384
_COUNT = Interval(Integral, 1, None, closed="left")


class BatchNormNetwork(ClassifierMixin, BaseEstimator):
    """Dense ReLU layers, each followed by batch normalisation, and one sigmoid. Standardise its inputs.

    It is trained by AdamW on the log loss. Each epoch's weights are averaged over its steps, and the
    epoch with the lowest loss on rows set aside is kept.

    Parameters
    ----------
    hidden_layer_sizes : the hidden layers' widths.
    learning_rate, weight_decay : AdamW's. The decay is for one epoch, so more rows mean less per step.
    batch_size : by default a 32nd of the rows, kept between 32 and 512.
    validation_fraction : the share of each class set aside to decide when to stop.
    patience, tol : training stops after `patience` epochs that lower the loss by less than `tol`.
    max_epochs : it also stops here, with a warning.

    Attributes
    ----------
    coefs_, intercepts_ : each layer's weights and biases, with the normalisation folded in.
    n_parameters_ : the number of parameters trained.
    validation_losses_ : the log loss after each epoch.
    n_epochs_ : the epochs run.
    """

    _parameter_constraints: ClassVar[dict] = {
        "hidden_layer_sizes": ["array-like"],
        "learning_rate": [Interval(Real, 0, None, closed="neither")],
        "weight_decay": [Interval(Real, 0, 1, closed="left")],
        "batch_size": [Interval(Integral, 2, None, closed="left"), None],
        "validation_fraction": [Interval(Real, 0, 1, closed="neither")],
        "patience": [_COUNT],
        "tol": [Interval(Real, 0, None, closed="left")],
        "max_epochs": [_COUNT],
        "random_state": ["random_state"],
    }

    def __init__(
        self,
        *,
        hidden_layer_sizes: tuple[int, ...] = (100, 12),
        learning_rate: float = 0.005,
        weight_decay: float = 0.2,
        batch_size: int | None = None,
        validation_fraction: float = 0.1,
        patience: int = 5,
        tol: float = 1e-4,
        max_epochs: int = 200,
        random_state: int | np.random.RandomState | None = None,
    ) -> None:
        self.hidden_layer_sizes = hidden_layer_sizes
        self.learning_rate = learning_rate
        self.weight_decay = weight_decay
        self.batch_size = batch_size
        self.validation_fraction = validation_fraction
        self.patience = patience
        self.tol = tol
        self.max_epochs = max_epochs
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        self._validate_params()
        if min(self.hidden_layer_sizes, default=1) < 1:
            raise ValueError(f"hidden_layer_sizes must be positive; got {self.hidden_layer_sizes!r}.")
        rows, labels = validate_data(self, X, y, dtype=np.float32)
        check_classification_targets(labels)
        self.classes_, truth = np.unique(labels, return_inverse=True)
        if len(self.classes_) != 2:
            raise ValueError(
                f"Only binary classification is supported; y has {len(self.classes_)} class(es)."
            )
        rng = check_random_state(self.random_state)
        training, validation = self._split(truth, rng)
        # More threads would slow products this small, and could round them differently in a worker.
        with one_thread():
            epochs = self._train(rows[training], truth[training].astype(np.float32), rng)
            self._keep_best(epochs, rows[training[:NORMALISING_ROWS]], rows[validation], truth[validation])
        return self

    def decision_function(self, X: ArrayLike) -> np.ndarray:
        check_is_fitted(self)
        rows = validate_data(self, X, dtype=np.float64, reset=False)
        with one_thread():
            return log_odds(rows, self.coefs_, self.intercepts_)

    def predict_proba(self, X: ArrayLike) -> np.ndarray:
        return expit(np.outer(self.decision_function(X), [-1, 1]))

    def predict(self, X: ArrayLike) -> np.ndarray:
        is_positive = self.decision_function(X) > 0
        return self.classes_[is_positive.astype(int)]

    def _split(self, truth: np.ndarray, rng: np.random.RandomState) -> tuple[np.ndarray, np.ndarray]:
        """Shuffled training and validation rows. With too few to spare any, training rows serve as both."""
        order = rng.permutation(len(truth))
        set_aside = np.zeros(len(truth), dtype=bool)
        for group in (0, 1):
            members = np.flatnonzero(truth[order] == group)
            n_aside = int(self.validation_fraction * len(members))
            if n_aside == 0:
                return order, order
            set_aside[members[:n_aside]] = True
        training = order[~set_aside]
        return training, order[set_aside]

    def _train(self, rows: np.ndarray, truth: np.ndarray, rng: np.random.RandomState) -> Iterator[Layers]:
        """Yield the average of the parameters over each epoch, which is far steadier than its last step."""
        layers, gradient, average, decays = (
            Layers([rows.shape[1], *self.hidden_layer_sizes]) for _ in range(4)
        )
        n_batches = max(len(rows) // (self.batch_size or np.clip(len(rows) // 32, 32, 512).item()), 1)
        for (weights, _, gain, _), (weight_decay, *_) in zip(layers.hidden, decays.hidden, strict=True):
            weights[:] = rng.normal(scale=sum(weights.shape) ** -0.5, size=weights.shape)
            gain[:] = 1
            weight_decay[:] = self.weight_decay / n_batches
        layers.output_bias[:] = logit(truth.mean())

        momentum, energy = np.zeros_like(layers.flat), np.zeros_like(layers.flat)
        step = 0
        for _ in range(self.max_epochs):
            average.flat[:] = 0
            for batch in np.array_split(rng.permutation(len(rows)), n_batches):
                layers.backpropagate(rows.take(batch, axis=0), truth[batch], gradient)
                step += 1
                momentum += 0.1 * (gradient.flat - momentum)
                energy += 0.001 * (gradient.flat**2 - energy)
                rate = self.learning_rate * (1 - 0.999**step) ** 0.5 / (1 - 0.9**step)
                layers.flat -= rate * momentum / (np.sqrt(energy) + 1e-8) + decays.flat * layers.flat
                average.flat += layers.flat
            average.flat /= n_batches
            yield average

    def _keep_best(
        self, epochs: Iterator[Layers], normalising: np.ndarray, rows: np.ndarray, truth: np.ndarray
    ) -> None:
        losses: list[float] = []
        stalled = 0
        for layers in epochs:
            frozen = layers.freeze(normalising)
            scores = log_odds(rows, *frozen)
            loss = float(np.mean(np.logaddexp(0, scores) - truth * scores))
            if not np.isfinite(loss):
                raise ValueError(
                    "The network's loss overflowed. Standardise the inputs, or lower learning_rate."
                )
            best = min(losses, default=np.inf)
            losses.append(loss)
            if loss < best:
                self.coefs_, self.intercepts_ = frozen
            stalled = 0 if loss < best - self.tol else stalled + 1
            if stalled == self.patience:
                break
        else:
            message = f"The network was still improving after {self.max_epochs} epochs. Raise max_epochs."
            warnings.warn(message, ConvergenceWarning, stacklevel=3)
        self.validation_losses_, self.n_epochs_, self.n_parameters_ = losses, len(losses), layers.flat.size

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        return tags

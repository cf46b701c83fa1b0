"""The arithmetic of a batch-normalised network. A hidden layer is dense, then ReLU, then normalised."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from scipy.special import expit

VARIANCE_FLOOR = 1e-3


class Layers:
    """Trainable parameters, as views of one `flat` vector so that an optimiser's step is a few operations."""

    def __init__(self, widths: list[int], dtype: type = np.float32) -> None:
        # A hidden layer has weights, then a bias, a gain and a shift for each unit; the output has a bias.
        shapes = [(n_in + 3, n_out) for n_in, n_out in pairwise(widths)] + [(widths[-1] + 1, 1)]
        ends = np.cumsum([height * width for height, width in shapes])
        self.flat: np.ndarray = np.zeros(ends[-1], dtype)
        parts = np.split(self.flat, ends[:-1])
        *hidden, output = (part.reshape(shape) for part, shape in zip(parts, shapes, strict=True))
        self.hidden = [(block[:-3], block[-3], block[-2], block[-1]) for block in hidden]
        self.output_weights, self.output_bias = output[:-1, 0], output[-1]
        self._dense = [*((weights, bias) for weights, bias, _, _ in self.hidden), (output[:-1], output[-1])]

    def _forward(self, rows: np.ndarray) -> tuple[np.ndarray, list["_Activity"]]:
        """The log odds as a column, and what each hidden layer did.

        A layer's gain and shift are folded into the next layer's weights, which are far fewer than its units.
        """
        # A product with a vector sums the columns several times faster than `sum` does.
        averaging = np.full(len(rows), 1 / len(rows), rows.dtype)
        weights, bias = self._dense[0]
        units = rows @ weights
        units += bias
        activities = []
        for (_, _, gain, shift), (weights, bias) in zip(self.hidden, self._dense[1:], strict=True):
            is_active = units > 0
            units *= is_active
            mean = averaging @ units
            units -= mean
            precision = (np.einsum("ij,ij->j", units, units) / len(rows) + VARIANCE_FLOOR) ** -0.5
            scaled_weights, shifted_bias = (gain * precision)[:, None] * weights, shift @ weights + bias
            activities.append(_Activity(is_active, units, mean, precision, scaled_weights, shifted_bias))
            units = units @ scaled_weights
            units += shifted_bias
        return units, activities

    def backpropagate(self, rows: np.ndarray, truth: np.ndarray, gradient: "Layers") -> None:
        """Write the gradient of the batch's mean log loss into `gradient`."""
        scores, activities = self._forward(rows)
        ones = np.ones(len(rows), rows.dtype)
        error = (expit(scores) - truth[:, None]) / len(rows)
        for depth, activity in reversed(list(enumerate(activities))):
            (_, _, gain, shift), (_, _, d_gain, d_shift) = self.hidden[depth], gradient.hidden[depth]
            (weights, _), (d_weights, d_bias) = self._dense[depth + 1], gradient._dense[depth + 1]
            d_bias[:] = ones @ error
            d_shift[:] = weights @ d_bias
            d_normalised = activity.precision[:, None] * (activity.centred.T @ error)
            d_weights[:] = gain[:, None] * d_normalised + shift[:, None] * d_bias
            d_gain[:] = (weights * d_normalised).sum(axis=1)
            # Normalising takes out of the error its mean, and the part that follows the unit's own value.
            error -= d_bias / len(rows)
            error = np.dot(error, activity.next_weights.T)
            activity.centred *= d_gain * gain * activity.precision**2 / len(rows)
            error -= activity.centred
            error *= activity.is_active
        d_weights, d_bias = gradient._dense[0]
        d_weights[:], d_bias[:] = rows.T @ error, ones @ error

    def freeze(self, rows: np.ndarray) -> tuple[list[np.ndarray], list[np.ndarray]]:
        """A plain ReLU network's weights and biases, with the normalisation of `rows` folded into them."""
        coefs, intercepts = ([first.copy()] for first in self._dense[0])
        for activity in self._forward(rows)[1]:
            coefs.append(activity.next_weights)
            intercepts.append(activity.next_bias - activity.mean @ activity.next_weights)
        coefs[-1] = coefs[-1][:, 0]
        return coefs, intercepts


@dataclass
class _Activity:
    """A hidden layer's units after ReLU, and the next layer's parameters as they apply to `centred`."""

    is_active: np.ndarray
    centred: np.ndarray
    mean: np.ndarray
    precision: np.ndarray
    next_weights: np.ndarray
    next_bias: np.ndarray


def log_odds(rows: np.ndarray, coefs: list[np.ndarray], intercepts: list[np.ndarray]) -> np.ndarray:
    """The output of a frozen network, before its sigmoid."""
    for weights, bias in zip(coefs[:-1], intercepts[:-1], strict=True):
        rows = rows @ weights
        rows += bias
        np.maximum(rows, 0, out=rows)
    return rows @ coefs[-1] + intercepts[-1]

"""The arithmetic of a batch-normalised network. A hidden layer is dense, then ReLU, then normalised."""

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

    def backpropagate(self, rows: np.ndarray, truth: np.ndarray, gradient: "Layers") -> None:
        """Write the gradient of the batch's mean log loss into `gradient`."""
        # A product with a vector sums the columns several times faster than `sum` does.
        ones = np.ones(len(rows), rows.dtype)
        averaging = ones / len(rows)
        memory = []
        for weights, bias, gain, shift in self.hidden:
            units = rows @ weights
            units += bias
            active = units > 0
            units *= active
            units -= averaging @ units
            precision = (np.einsum("ij,ij->j", units, units) / len(rows) + VARIANCE_FLOOR) ** -0.5
            memory.append((rows, active, units, precision))
            rows = units * (gain * precision)
            rows += shift

        error = (expit(rows @ self.output_weights + self.output_bias) - truth) * averaging
        gradient.output_weights[:] = error @ rows
        gradient.output_bias[:] = error.sum()
        error = np.outer(error, self.output_weights)
        for depth in reversed(range(len(self.hidden))):
            weights, _, gain, _ = self.hidden[depth]
            d_weights, d_bias, d_gain, d_shift = gradient.hidden[depth]
            rows, active, units, precision = memory[depth]
            d_shift[:] = ones @ error
            d_gain[:] = np.einsum("ij,ij->j", error, units) * precision
            units *= d_gain * precision / len(rows)
            error -= units
            error -= d_shift / len(rows)
            error *= active
            d_weights[:] = (rows.T @ error) * (gain * precision)
            d_bias[:] = (ones @ error) * (gain * precision)
            if depth:
                error = error @ (weights * (gain * precision)).T

    def freeze(self, rows: np.ndarray) -> tuple[list[np.ndarray], list[np.ndarray]]:
        """A plain ReLU network's weights and biases, with the normalisation of `rows` folded into them."""
        coefs, intercepts = [], []
        scale, offset = np.ones_like(rows[0]), np.zeros_like(rows[0])
        for weights, bias, gain, shift in self.hidden:
            coefs.append(scale[:, None] * weights)
            intercepts.append(offset @ weights + bias)
            rows = np.maximum(rows @ coefs[-1] + intercepts[-1], 0)
            scale = gain / np.sqrt(rows.var(axis=0) + VARIANCE_FLOOR)
            offset = shift - scale * rows.mean(axis=0)
        coefs.append(scale * self.output_weights)
        intercepts.append(offset @ self.output_weights + self.output_bias)
        return coefs, intercepts


def log_odds(rows: np.ndarray, coefs: list[np.ndarray], intercepts: list[np.ndarray]) -> np.ndarray:
    """The output of a frozen network, before its sigmoid."""
    for weights, bias in zip(coefs[:-1], intercepts[:-1], strict=True):
        rows = rows @ weights
        rows += bias
        np.maximum(rows, 0, out=rows)
    return rows @ coefs[-1] + intercepts[-1]

"""SOAP (Vyas et al. 2024): AdamW, run in the eigenbasis of each layer's gradient covariances.

On networks this small the rotations cost about as much as a batch, and save many batches.
"""

import math

import numpy as np

from annzplus.arrays import Array
from annzplus.nn.network import Network, aligned

MOMENTUM, SQUARES, COVARIANCES = 0.9, 0.99, 0.97
# The bases are found anew after these first steps, and then at this interval.
FIRST_REFRESHES, REFRESH = (1, 5, 11, 21, 41), 80
# A gradient is cut back to this many times the recent norm.
CLIP = 2.0


class Soap:
    """Write the gradient to `gradients`, then call `step`, which changes `weights` in place."""

    def __init__(self, network: Network, weights: Array, decay: float) -> None:
        flat = [aligned(weights.shape, weights.dtype) for _ in range(6)]
        self._gradient, self._momentum, self._squares, self._first, self._second, self._decay = flat
        self._weights = weights
        self.gradients, momenta, _, first, second, decays = map(network.layers, flat)
        for layer in decays:
            layer[:, :-1] = decay
        self._layers = list(zip(self.gradients, momenta, first, second, strict=True))
        self._covariances = [
            [np.zeros((side, side), weights.dtype) for side in layer.shape] for layer in momenta
        ]
        self._bases: list[list[Array]] = []
        self._usual_norm = math.inf
        self.steps = 0

    def step(self, rate: float) -> None:
        """Raises FloatingPointError if the gradient is not finite."""
        self.steps += 1
        norm = self._clip()
        if self.steps % 2:
            self._update_bases()
        for (gradient, _, first, _), (left, right) in zip(self._layers, self._bases, strict=True):
            np.matmul(left.T @ gradient, right, out=first)
        self._momentum *= MOMENTUM
        self._momentum += (1 - MOMENTUM) * self._first
        self._squares *= SQUARES
        self._squares += (1 - SQUARES) * np.square(self._first)
        np.divide(self._momentum, np.sqrt(self._squares) + 1e-6 * norm, out=self._second)
        for (_, _, first, second), (left, right) in zip(self._layers, self._bases, strict=True):
            np.matmul(left @ second, right.T, out=first)
        self._first *= math.sqrt(1 - SQUARES**self.steps) / (1 - MOMENTUM**self.steps)
        self._first += self._decay * self._weights
        self._weights -= rate * self._first

    def _clip(self) -> float:
        norm = math.sqrt(self._gradient @ self._gradient) + 1e-12
        if not math.isfinite(norm):
            raise FloatingPointError("the gradient is not finite")
        if norm > CLIP * self._usual_norm:
            self._gradient *= CLIP * self._usual_norm / norm
            norm = CLIP * self._usual_norm
        self._usual_norm = norm if self.steps == 1 else 0.95 * self._usual_norm + 0.05 * norm
        return norm

    def _update_bases(self) -> None:
        for gradient, (left, right) in zip(self.gradients, self._covariances, strict=True):
            # A copy keeps NumPy from its symmetric product, which is slower at this size.
            transposed = gradient.T.copy()
            left *= COVARIANCES
            left += gradient @ transposed
            right *= COVARIANCES
            right += transposed @ gradient
        if self.steps in FIRST_REFRESHES or self.steps % REFRESH == 1:
            bases = [[np.linalg.eigh(side)[1] for side in pair] for pair in self._covariances]
            # The momentum is kept in the eigenbasis, which spares rotating it at every step.
            for (_, momentum, _, _), old, new in zip(
                self._layers, self._bases, bases, strict=False
            ):
                momentum[:] = new[0].T @ old[0] @ momentum @ old[1].T @ new[1]
            self._bases = bases

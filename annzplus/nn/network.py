"""A multi-layer perceptron, evaluated a block of rows at a time in buffers that are made once.

Arrays are laid out as (features, rows). The weights are one flat vector, seen as one
(outputs, inputs + 1) matrix per layer whose last column is the bias.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import DTypeLike

from annzplus.arrays import Array
from annzplus.nn.activations import ACTIVATIONS, Kernel

# Every BLAS kernel's tile divides this, so no row of a block meets a slower edge kernel.
TILE = 192
CACHE_FLOATS = 160_000


@dataclass(frozen=True)
class Network:
    """The sizes of the layers, inputs first, and the hidden layers' activation."""

    sizes: tuple[int, ...]
    activation: str

    @property
    def n_weights(self) -> int:
        return sum((fan_in + 1) * fan_out for fan_in, fan_out in pairwise(self.sizes))

    @property
    def block_rows(self) -> int:
        """How many rows keep a pass's buffers in the cache, yet outweigh the cost of a call."""
        tiles = CACHE_FLOATS // (2 * sum(self.sizes) * TILE)
        return TILE * min(max(tiles, 6), 32)

    def layers(self, weights: Array) -> list[Array]:
        """Views of a flat vector as one (outputs, inputs + 1) matrix per layer."""
        views, start = [], 0
        for fan_in, fan_out in pairwise(self.sizes):
            stop = start + (fan_in + 1) * fan_out
            views.append(weights[start:stop].reshape(fan_out, fan_in + 1))
            start = stop
        return views


def aligned(shape: tuple[int, ...], dtype: DTypeLike) -> Array:
    """Zeros that start on a cache line: vector loads that straddle two lines are much slower."""
    size = int(np.prod(shape)) * np.dtype(dtype).itemsize
    raw = np.zeros(size + 64, np.uint8)
    start = -raw.ctypes.data % 64
    return raw[start : start + size].view(dtype).reshape(shape)


class Block:
    """The buffers for passing `rows` rows through a network. Fill `inputs`, then call `forward`.

    `layers` is always `network.layers(weights)`, in this block's dtype. Prediction passes
    `panels.product` as the matrix product. Without `derivatives`, all layers share three buffers,
    which then stay in the cache, and a faster `apply` may stand in for the activation's own.
    """

    def __init__(
        self,
        network: Network,
        rows: int,
        dtype: DTypeLike = np.float32,
        product: Callable[[Array, Array, Array], Array] = np.matmul,
        derivatives: bool = True,
        apply: Kernel | None = None,
    ) -> None:
        self.rows = rows
        self._product = product
        self._activation = ACTIVATIONS[network.activation]
        self._apply = apply or self._activation.apply
        # A last row of ones makes the bias part of the matrix product.
        self._fed, self._hidden = [aligned((network.sizes[0] + 1, rows), dtype)], []
        for index, size in enumerate(hidden := network.sizes[1:-1]):
            if derivatives or not index:
                height = size if derivatives else max(hidden)
                sums, fed, work = (aligned((height + 1, rows), dtype) for _ in range(3))
            self._fed.append(fed[-size - 1 :])
            self._hidden.append((sums[:size], fed[-size - 1 : -1], work[:size]))
        for fed in self._fed:
            fed[-1] = 1
        self._sloped = False
        self.inputs = self._fed[0][:-1]
        self.outputs = aligned((network.sizes[-1], rows), dtype)

    def forward(self, layers: list[Array]) -> Array:
        """The (outputs, rows) values, in a buffer that the next call overwrites."""
        for layer, fed, hidden in zip(layers, self._fed, self._hidden, strict=False):
            self._product(layer, fed, hidden[0])
            self._apply(*hidden)
        self._sloped = False
        return self._product(layers[-1], self._fed[-1], self.outputs)

    def backward(self, layers: list[Array], delta: Array, gradients: list[Array]) -> None:
        """Write the loss's gradient per layer, given its (outputs, rows) derivative `delta`.

        It uses up the last forward pass.
        """
        for index in range(len(layers) - 1, 0, -1):
            np.matmul(delta, self._fed[index].T, out=gradients[index])
            slope, value, work = self._hidden[index - 1]
            self._activation.slope(slope, value, work)
            delta = _pull_back(layers[index], delta, out=value)
            delta *= slope
        np.matmul(delta, self._fed[0].T, out=gradients[0])

    def jacobian(self, layers: list[Array], output: int) -> Array:
        """One output's derivative at the last forward pass. It broadcasts to (inputs, rows)."""
        if not self._sloped:
            for hidden in self._hidden:
                self._activation.slope(*hidden)
            self._sloped = True
        delta = layers[-1][output, :-1, None]
        for index in range(len(layers) - 2, -1, -1):
            slope, _, work = self._hidden[index]
            np.multiply(delta, slope, out=work)
            below = self._hidden[index - 1][2] if index else np.empty_like(self.inputs)
            delta = self._product(layers[index][:, :-1].T, work, below)
        return delta

    def feed(self, inputs: Array) -> Iterator[tuple[slice, int]]:
        """Load (inputs, any rows) block by block, giving each block's rows and their count."""
        for start in range(0, inputs.shape[1], self.rows):
            count = min(self.rows, inputs.shape[1] - start)
            self.inputs[:, :count] = inputs[:, start : start + count]
            self.inputs[:, count:] = 0
            yield slice(start, start + count), count


def _pull_back(layer: Array, delta: Array, out: Array) -> Array:
    # NumPy's matmul falls back on a slow loop when the inner dimension is one.
    product: Callable[..., Array] = np.dot if len(delta) == 1 else np.matmul
    product(layer[:, :-1].T, delta, out=out)
    return out

"""Prediction in single precision, in which a row's result does not depend on the rows beside it.

OpenBLAS's AVX2 kernel cuts a product into panels of up to 320 columns, and rounds the first and
last eight of each differently. So prediction multiplies whole panels, with those columns empty.
"""

from collections.abc import Sequence

import numpy as np

from annzplus.arrays import Array
from annzplus.nn.activations import Kernel
from annzplus.nn.network import Block, Network
from annzplus.nn.threads import one_thread

PANEL = 320
MARGIN = 8
FILLED = PANEL - 2 * MARGIN


def pad(array: Array) -> Array:
    """(features, rows) values in single precision, spread over whole panels."""
    whole, rest = divmod(array.shape[1], FILLED)
    padded = np.zeros((len(array), whole + bool(rest), PANEL), np.float32)
    filled = array[:, : whole * FILLED].reshape(len(array), whole, FILLED)
    padded[:, :whole, MARGIN:-MARGIN] = filled
    padded[:, whole:, MARGIN : MARGIN + rest] = array[:, None, whole * FILLED :]
    return padded.reshape(len(array), padded.shape[1] * PANEL)


def unpad(array: Array, rows: int) -> Array:
    """The (..., rows) values of a padded array."""
    *leading, width = array.shape
    filled = array.reshape(*leading, width // PANEL, PANEL)[..., MARGIN:-MARGIN]
    return filled.reshape(*leading, width // PANEL * FILLED)[..., :rows]


def product(matrix: Array, padded: Array, out: Array) -> Array:
    """`matrix @ padded`, a panel at a time."""
    np.matmul(matrix, _panels(padded), out=_panels(out))
    return out


def _panels(array: Array) -> Array:
    return array.reshape(len(array), array.shape[1] // PANEL, PANEL).swapaxes(0, 1)


@one_thread()
def times(matrix: Array, columns: Array) -> Array:
    """`matrix @ columns`, for (features, rows) columns."""
    padded = pad(columns)
    out = np.empty((len(matrix), padded.shape[1]), np.float32)
    return unpad(product(matrix.astype(np.float32), padded, out), columns.shape[1])


@one_thread()
def forward(
    network: Network, members: Sequence[Array] | Array, inputs: Array, apply: Kernel | None = None
) -> Array:
    """The (members, outputs, rows) values of networks that differ only in their weights."""
    block = Block(network, PANEL, derivatives=False, apply=apply)
    layers = list(map(network.layers, members))
    result = np.empty((len(members), network.sizes[-1], inputs.shape[1]), np.float32)
    for start in range(0, inputs.shape[1], FILLED):
        rows = slice(start, start + FILLED)
        filled = slice(MARGIN, MARGIN + inputs[:, rows].shape[1])
        block.inputs[:, filled] = inputs[:, rows]
        for own, outputs in zip(layers, result, strict=True):
            outputs[:, rows] = block.forward(own)[:, filled]
    return result

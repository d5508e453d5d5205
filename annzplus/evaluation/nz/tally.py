"""Weighted histograms for each bin that add up exactly, in any order and at any scale of weights.

A tally is a (2, entries) array of sorted keys and their counts, which are whole numbers. A key
names a scale of weights, a bin and a cell, and a weight is counted in 2^-16 of its own scale.
"""

from itertools import pairwise

import numpy as np

from annzplus.arrays import Array

BIN_BITS, CELL_BITS = 7, 20
# A scale spans a factor of 2^10, so a count cannot overflow below 10^11 rows.
SCALE_BITS, FRACTION_BITS = 10, 16
_UNIT_BITS = FRACTION_BITS + SCALE_BITS // 2 + 1


class BinnedWeights:
    """A block's rows, sorted once by scale and bin for all the tallies of one set of weights.

    Rows of the bin -1 are left out.
    """

    def __init__(self, bin: Array, weight: Array) -> None:
        rows = np.flatnonzero(bin >= 0)
        scale = (np.frexp(weight[rows])[1] + SCALE_BITS // 2) // SCALE_BITS
        # 16 bits hold every scale of a float, and sort in linear time.
        group = ((scale << BIN_BITS) + bin[rows]).astype(np.int16)
        order = np.argsort(group, kind="stable")
        self._rows, group = rows[order], group[order].astype(np.int64)
        self._units = np.ldexp(weight[self._rows], _UNIT_BITS - scale[order] * SCALE_BITS)
        bounds = [*np.flatnonzero(np.diff(group, prepend=group[:1] - 1)).tolist(), len(group)]
        self._groups = [(int(group[a]), slice(a, b)) for a, b in pairwise(bounds)]

    def count(self, cells: Array, share: Array | None = None) -> Array:
        """The tally in which each row adds its weight, or a `share` of it, to (k, rows) cells."""
        parts = [np.empty((2, 0), np.int64)]
        for key, run in self._groups:
            rows, added = self._rows[run], self._units[run]
            own = cells.take(rows, axis=1)
            added = np.tile(added, len(own)) if share is None else added * share.take(rows, axis=1)
            first = int(own.min())
            counts = np.bincount((own - first).ravel(), np.rint(added).ravel())
            filled = np.flatnonzero(counts > 0)
            keys = (key << CELL_BITS) + first + filled
            parts.append(np.array([keys, counts[filled].astype(np.int64)]))
        return np.hstack(parts)


def add(one: Array, other: Array) -> Array:
    both = np.hstack([one, other])
    keys, counts = both[:, np.argsort(both[0], kind="stable")]
    starts = np.flatnonzero(np.diff(keys, prepend=keys[:1] - 1))
    return np.array([keys[starts], np.add.reduceat(counts, starts)])


def entries(tally: Array) -> tuple[Array, Array, Array]:
    """Each entry's bin, cell and weight. A cell of a bin has an entry for each scale."""
    keys, counts = tally
    scale = keys >> (BIN_BITS + CELL_BITS)
    exponent = scale * SCALE_BITS - _UNIT_BITS
    return (keys >> CELL_BITS) % 2**BIN_BITS, keys % 2**CELL_BITS, np.ldexp(counts, exponent)


def histogram(tally: Array, bin: int, size: int) -> Array:
    """One bin's weight in each of `size` cells."""
    bins, cells, weight = entries(tally)
    return np.bincount(cells[bins == bin], weight[bins == bin], size).astype(float)

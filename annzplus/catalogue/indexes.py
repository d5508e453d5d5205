"""Indexes of a catalogue by ID and by position, for another's rows to stream past.

Nearly all of a survey's rows match nothing. A table of hashed keys turns those away at the cost
of one look-up each, and only the rest reach the exact search.
"""

from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from annzplus.arrays import Array
from annzplus.catalogue import ids, sky


class Pairs(NamedTuple):
    """Rows of ours and of theirs that may be one object, and (2, pairs) offsets in arcsec."""

    ours: Array
    theirs: Array
    offset: Array

    @property
    def separation(self) -> Array:
        return np.asarray(np.hypot(*self.offset))

    def take(self, which: Array) -> "Pairs":
        return Pairs(*(array[..., which] for array in self))

    @classmethod
    def joined(cls, parts: list["Pairs"]) -> "Pairs":
        return cls(*(np.concatenate(arrays, axis=-1) for arrays in zip(*parts, strict=True)))


class Sieve:
    """Passes every key that it was given, and about one in sixteen of the others."""

    def __init__(self, count: int) -> None:
        self._bits = min(max(count, 1).bit_length() + 4, 27)
        self._marks = np.zeros(2**self._bits, bool)

    def _slots(self, keys: Array) -> Array:
        return (keys.view(np.uint64) * np.uint64(ids.GOLDEN) >> 64 - self._bits).view(int)

    def add(self, keys: Array) -> None:
        self._marks[self._slots(keys)] = True

    def passing(self, keys: Array) -> Array:
        return np.flatnonzero(self._marks.take(self._slots(keys)))


class IdIndex:
    """The rows of a column of IDs. A null matches nothing."""

    def __init__(self, column: Any) -> None:
        self._ids, keys = ids.canonical(column), ids.keys(column)
        self._order = np.argsort(keys)
        self._keys = keys[self._order]
        self._sieve = Sieve(len(keys))
        self._sieve.add(keys)

    def pairs(self, column: Any) -> Pairs:
        column = ids.canonical(column)
        keys = ids.keys(column)
        rows = self._sieve.passing(keys)
        rows = rows[np.argsort(keys[rows])]  # a search in order stays in the cache
        first = self._keys.searchsorted(keys[rows])
        counts = self._keys.searchsorted(keys[rows], "right") - first
        ours = np.repeat(rows, counts)
        theirs = self._order[
            np.repeat(first + counts - counts.cumsum(), counts) + np.arange(len(ours))
        ]
        # Keys are hashes, so the IDs themselves have the last word.
        one, other = column.take(ours), self._ids.take(theirs)
        if one.type != other.type:
            one, other = one.cast(pa.string()), other.cast(pa.string())
        same = np.asarray(pc.equal(one, other).fill_null(False))
        return Pairs(ours, theirs, np.zeros((2, len(ours)), np.float32)).take(same)


class SkyIndex:
    """The positions of a catalogue. A row gets the `most` nearest within `radius` arcseconds.

    The sieve's keys are cells, at least 8 radii wide and high, in zones of declination.
    """

    def __init__(self, position: Array, radius: float, most: int = sky.MOST_NEIGHBOURS) -> None:
        self._radius, self._most = radius, most
        self._height = 8 * max(radius, 1) / 3600
        middles = (np.arange(int(180 / self._height) + 2) + 0.5) * self._height - 90
        poleward = np.radians(np.minimum(np.abs(middles) + self._height, 90))
        self._cells = np.maximum(360 * np.cos(poleward) // self._height, 1)
        self._rows = _in_strips(position, np.arange(position.shape[1]))
        self._position = position[:, self._rows]
        self._tree = sky.tree_of(self._position)
        self._sieve = Sieve(2 * len(self._rows))
        for north in (-1 / 7, 1 / 7):
            for east in (-1 / 4, 1 / 4):
                self._sieve.add(self._cell(self._position, east, north))

    def _cell(self, position: Array, east: float = 0, north: float = 0) -> Array:
        """The cell of each position, after a step of these fractions of a cell."""
        with np.errstate(invalid="ignore"):
            zone = (position[1] * (1 / self._height) + (90 / self._height + north)).astype(np.int64)
            cells = self._cells.take(zone, mode="clip")
            turns = position[0] * (1 / 360) + (east / cells if east else 0)
            turns -= np.floor(turns)
            return np.asarray((zone << 20) + np.minimum(turns * cells, cells - 1).astype(np.int64))

    def pairs(self, position: Array) -> Pairs:
        rows = _in_strips(position, self._sieve.passing(self._cell(position)))
        points = sky.directions(position[:, rows])
        near, theirs = sky.neighbours(self._tree, points, self._radius, self._most)
        offset = sky.offsets(position[:, rows[near]], self._position[:, theirs])
        return Pairs(rows[near], self._rows[theirs], offset.astype(np.float32))


def _in_strips(position: Array, rows: Array) -> Array:
    """Those of the rows that are on the sky, with neighbours together, to stay in the cache."""
    rows = rows[~np.isnan(position[0, rows])]
    return np.asarray(rows[np.argsort(1000 * np.floor(10 * position[1, rows]) + position[0, rows])])

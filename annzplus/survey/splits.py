"""The `split` column, which marks the galaxies of a survey that are in the training sample.

A row is one of them if it has the same photometry, or the same ID and photometry that agrees within
its errors. IDs alone would not do, since two catalogues often both number their rows from 1.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pyarrow as pa

from annzplus.arrays import Array
from annzplus.catalogue import ids, sides
from annzplus.catalogue.indexes import Sieve
from annzplus.catalogue.measurements import Measurements
from annzplus.catalogue.photometry import Photometry

SPLITS = sides.NAMES[: sides.UNLABELLED]
# Beyond the errors, for rounding: in magnitudes, or as a share of the flux.
SLACK = 0.02


class SampleRows:
    """The sample's galaxies. `id` is their column of IDs, unless those are only row numbers."""

    def __init__(self, splits: Mapping[str, pa.Table], photometry: Photometry, id: str | None):
        table = pa.concat_tables(splits[name] for name in SPLITS)
        self.measurements = photometry.measure(table)
        self.split = np.repeat(np.arange(3), [splits[name].num_rows for name in SPLITS])
        self.by_photometry = _Index(_photometry_keys(self.measurements))
        # Rows with no ID are numbered from beyond any block's, so that they match none.
        self.by_id = _Index(ids.keys(table[id], first=2**62)) if id else None

    def splits_of(self, measurements: Measurements, own_ids: Any | None) -> pa.Array:
        """Each row's split, or null."""
        found = self.by_photometry.find(_photometry_keys(measurements))
        if self.by_id and own_ids is not None:
            namesakes = self.by_id.find(ids.keys(own_ids))
            rows = np.flatnonzero((namesakes >= 0) & (found < 0))
            rows = rows[_agree(measurements.take(rows), self.measurements.take(namesakes[rows]))]
            found[rows] = namesakes[rows]
        unknown = (found < 0) | ~measurements.usable
        if unknown.all():
            return pa.nulls(len(found), pa.string())
        return pa.array(SPLITS).take(pa.array(self.split[found], mask=unknown))


class _Index:
    """Finds 64-bit keys. The sieve spares nearly every absent key the search."""

    def __init__(self, keys: Array) -> None:
        # The first of equal keys counts, so a galaxy that is listed in train too is `train`.
        self.keys, self.rows = np.unique(keys, return_index=True)
        self.sieve = Sieve(2 * len(keys))
        self.sieve.add(keys)

    def find(self, keys: Array) -> Array:
        """Each key's row, or -1."""
        found, some = np.full(len(keys), -1), self.sieve.passing(keys)
        at = np.searchsorted(self.keys, keys[some]).clip(max=len(self.keys) - 1)
        found[some] = np.where(self.keys[at] == keys[some], self.rows[at], -1)
        return found


def _photometry_keys(measurements: Measurements) -> Array:
    """In single precision, so that a text file's numbers equal those of a binary one."""
    keys = np.zeros(len(measurements), np.uint64)
    with np.errstate(over="ignore"):
        for numbers in (*measurements.value, *measurements.error):
            single = numbers.astype(np.float32)
            single[np.isnan(single)] = 0
            keys += single.view(np.uint32)
            keys *= np.uint64(ids.GOLDEN)
    return keys


def _agree(one: Measurements, other: Measurements) -> Array:
    slack = SLACK * np.abs(other.value) if one.kind == "flux" else SLACK
    apart = np.abs(one.value - other.value) - np.nan_to_num(other.error) - slack
    return np.asarray((apart <= 0).any(axis=0) & ~(apart > 0).any(axis=0))

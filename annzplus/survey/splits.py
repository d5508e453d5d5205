"""The `split` column, which marks the galaxies of a survey that are in the training sample.

A row is one of them if it has the same ID and photometry that agrees, or if it has the same
photometry to so many digits that this cannot be chance. IDs alone would not do, since two
catalogues often both number their rows from 1.
"""

from collections.abc import Iterator, Mapping
from functools import cached_property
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
# An ID below this may be a row number, so the photometry must agree within this share of the usual
# tolerance. That still allows for magnitudes rounded to two decimals.
LARGEST_ROW_NUMBER, ROW_NUMBER_TOLERANCE = 10**9, 0.3
# Equal photometry alone counts where another galaxy has less than this chance of a match.
CHANCE = 1e-6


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
        if len(rows := np.flatnonzero(found >= 0)):
            found[rows[self._chance(found[rows]) > CHANCE]] = -1
        if self.by_id and own_ids is not None:
            namesakes = self.by_id.find(keys := ids.keys(own_ids))
            rows = np.flatnonzero((namesakes >= 0) & (namesakes != found))
            share = np.where(keys[rows] < LARGEST_ROW_NUMBER, ROW_NUMBER_TOLERANCE, 1)
            theirs = self.measurements.take(namesakes[rows])
            rows = rows[_agree(measurements.take(rows), theirs, share)]
            found[rows] = namesakes[rows]
        unknown = (found < 0) | ~measurements.usable
        if unknown.all():
            return pa.nulls(len(found), pa.string())
        return pa.array(SPLITS).take(pa.array(self.split[found], mask=unknown))

    def _chance(self, rows: Array) -> Array:
        """How many of the sample's galaxies another would equal, if all were rounded like these."""
        sample = self.measurements
        absent = np.isnan(np.concatenate([sample.value[:, rows], sample.error[:, rows]]))
        return np.asarray(len(sample) * np.where(absent, 1, self._coarseness[:, None]).prod(axis=0))

    @cached_property
    def _coarseness(self) -> Array:
        some = self.measurements.take(slice(None, None, len(self.measurements) // 10_000 + 1))
        return np.array([*_coarseness(some.value), *_coarseness(some.error)])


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
    return ids.photometry_keys((*measurements.value, *measurements.error), len(measurements))


def _coarseness(bands: Array) -> Iterator[float]:
    """For each band, the chance that two galaxies that are equal in the last are equal in it too.

    That is about its rounding step, over the interquartile range of the colour between the two.
    """
    for band, colour in zip(bands, np.diff(bands, axis=0, prepend=0), strict=True):
        measured = band[np.isfinite(band)]
        gaps, colour = np.diff(np.unique(measured)), colour[np.isfinite(colour)]
        if not len(gaps):
            yield 1.0
            continue
        # Not the least gap, which one row with more digits would set.
        step = np.quantile(gaps, 0.02)
        spread = np.ptp(np.quantile(colour if len(colour) else measured, [0.25, 0.75]))
        yield float(step / max(step, spread))


def _agree(one: Measurements, other: Measurements, share: Array) -> Array:
    slack = SLACK * np.abs(other.value) if one.kind == "flux" else SLACK
    apart = np.abs(one.value - other.value) - share * (np.nan_to_num(other.error) + slack)
    return np.asarray((apart <= 0).any(axis=0) & ~(apart > 0).any(axis=0))

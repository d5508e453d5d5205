"""Photometry as the models see it, with every placeholder turned into a state."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from annzplus.arrays import Array

Kind = Literal["magnitude", "flux"]

MEASURED, UNDETECTED, UNOBSERVED = 0, 1, 2


@dataclass(frozen=True)
class Measurements:
    """The bands and further inputs of some galaxies.

    value:  (bands, rows) in `units`, corrected for extinction; NaN unless MEASURED.
    error:  (bands, rows) one sigma; NaN where there is none or it is unusable. An undetected
            flux keeps its error, which is the depth.
    state:  (bands, rows) MEASURED, UNDETECTED or UNOBSERVED.
    inputs: (further inputs, rows); NaN where missing.
    units:  each band's unit of flux, or "" where it is unknown. It may be empty if all are.
    """

    kind: Kind
    value: Array
    error: Array
    state: Array
    inputs: Array
    units: tuple[str, ...] = ()

    def __len__(self) -> int:
        return int(self.value.shape[1])

    @property
    def usable(self) -> Array:
        """Which rows have a measured band or, if there are no bands, a further input.

        The others teach nothing, and get no estimate.
        """
        if not len(self.state):
            return np.asarray((~np.isnan(self.inputs)).any(axis=0))
        return np.asarray((self.state == MEASURED).any(axis=0))

    @property
    def absent(self) -> tuple[int, ...]:
        """The indices of the bands that none of these rows was observed in."""
        return tuple(np.flatnonzero((self.state == UNOBSERVED).all(axis=1)).tolist())

    def without(self, bands: Sequence[int]) -> "Measurements":
        """The same rows, with these bands unobserved."""
        rows, absent = self.take(np.arange(len(self))), list(bands)
        rows.value[absent], rows.error[absent], rows.state[absent] = np.nan, np.nan, UNOBSERVED
        return rows

    def take(self, rows: slice | Array) -> "Measurements":
        """The rows that a slice, a mask or an array of indices picks."""
        value, error, state, inputs = (
            np.ascontiguousarray(array[:, rows])
            for array in (self.value, self.error, self.state, self.inputs)
        )
        return replace(self, value=value, error=error, state=state, inputs=inputs)

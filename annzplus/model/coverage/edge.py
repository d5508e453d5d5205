"""The faint end of the labelled galaxies, found by counting them.

A density runs on smoothly past the last of its galaxies, above all if they are few. Spectra stop
at a magnitude, and a few strays beyond it vouch for nothing.
"""

from dataclasses import dataclass

import numpy as np

from annzplus.arrays import Array
from annzplus.catalogue.fluxes import magnitudes
from annzplus.catalogue.measurements import Measurements

# A galaxy needs this many labelled ones, and this share of them, that are about as faint.
FEWEST_LABELS, SMALLEST_SHARE = 6, 0.002
# To within this many magnitudes, in this many bands.
ABOUT_AS_FAINT, BANDS = 0.4, 2


@dataclass(frozen=True)
class Edge:
    """For each of the `edge_bands`, the faintest standardised magnitude that is covered."""

    edge_bands: Array
    edge: Array

    def excess(self, standard: Array) -> Array:
        beyond = standard[self.edge_bands] - self.edge[:, None]
        return np.asarray(beyond.max(axis=0, initial=-np.inf))


def fit_edge(measurements: Measurements, standard: Array, scale: Array) -> Edge:
    """`scale` is each band's magnitudes per standardised unit."""
    magnitude, error = magnitudes(measurements)
    # Galaxies are chosen in one of the bands that measure them best, and that most of them have.
    faintness = np.sort(magnitude if np.isnan(error).all() else error, axis=1)
    faintness = faintness[:, int(0.75 * len(measurements))]
    bands = np.argsort(faintness)[: min(BANDS, np.count_nonzero(~np.isnan(faintness)))]
    count = min(max(FEWEST_LABELS, int(SMALLEST_SHARE * len(measurements))), len(measurements))
    return Edge(bands, np.sort(standard[bands], axis=1)[:, -count] + ABOUT_AS_FAINT / scale[bands])

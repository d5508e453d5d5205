"""The held-out redshifts that a committee keeps, to be reweighted to any survey's bins.

A row holds rounded redshifts, the coarse cells of its magnitude, colours and `z_err`, and the
number of its patch of sky. It has no ID, position or photometry, and rows are in order of `z_phot`.
"""

from dataclasses import dataclass

import numpy as np

from annzplus.arrays import Array
from annzplus.catalogue.measurements import Measurements
from annzplus.model.coverage.novelty import Coverage
from annzplus.model.estimates import Estimates

STEPS_PER_UNIT = 1000
# The tails are cut finely, because that is where a survey outnumbers its training set.
QUANTILES = (0.01, 0.03, 0.1, 0.25, 0.5, 0.75, 0.9, 0.97, 0.99)
CELLS = len(QUANTILES) + 1
PRINCIPAL_COMPONENTS = 3


@dataclass(frozen=True)
class HeldOutRedshifts:
    """Labelled galaxies, as the members that were not fitted to them see them.

    steps:  (3, rows) `z_phot`, the density's mean and the true redshift, in whole steps.
    cells:  (features, rows) each row's cell along each of `features`.
    edges:  (features, CELLS - 1) the bounds between cells.
    spread: the density's standard deviation; NaN in a committee of format 1.
    patch:  the number of the row's patch of sky, or -1 where that is unknown.
    absent: the indices of the bands that they were predicted without.
    """

    steps: Array
    cells: Array
    edges: Array
    weight: Array
    spread: Array
    patch: Array
    absent: tuple[int, ...] = ()

    @property
    def redshifts(self) -> Array:
        return (self.steps + 0.5) / STEPS_PER_UNIT


def to_steps(z: Array) -> Array:
    """Redshifts as whole numbers of steps."""
    return np.asarray(np.floor(z * STEPS_PER_UNIT).clip(-(2**15), 2**15 - 1).astype(np.int16))


def features(coverage: Coverage, measurements: Measurements, estimates: Estimates) -> Array:
    """The (features, rows) `z_err`, first principal components and best-measured magnitudes.

    Committees from before version 0.3.0 have no cells for the magnitudes.
    """
    standard = coverage.space.standardise(measurements)
    place = coverage.space.project(standard)[:PRINCIPAL_COMPONENTS]
    magnitudes = standard[coverage.edge.edge_bands] if coverage.edge else standard[:0]
    return np.vstack([estimates.columns["z_err"], place, magnitudes])


def cells_of(edges: Array, values: Array) -> Array:
    """The cell of each of the (features, rows) values."""
    cells = np.zeros(values.shape, np.uint8)
    for bound in edges.T:
        cells += values > bound[:, None]
    return cells

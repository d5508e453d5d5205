"""The few coordinates in which two catalogues' photometry is compared.

They are the whitened principal components of the magnitudes and further inputs. With many bands,
the first few are kept, and one more coordinate says how much of a row they leave unexplained.
"""

from dataclasses import dataclass

import numpy as np

from annzplus.arrays import Array
from annzplus.catalogue.measurements import Measurements
from annzplus.model.magnitudes import MagnitudeScaling, fit_scaling

MAX_AXES = 8
# Differences below this share of an input's spread count for little, however tight the locus is.
RESOLUTION = 0.02
FARTHEST = 1e3


@dataclass(frozen=True)
class Space:
    """`axes` is (kept, inputs) and orthonormal; `spread` has an entry per coordinate."""

    features: MagnitudeScaling
    axes: Array
    spread: Array
    usual_rest: Array

    def standardise(self, measurements: Measurements) -> Array:
        """The (inputs, rows) magnitudes and further inputs, in units of their spread."""
        value = self.features.values(measurements)
        return np.asarray(np.clip(value, -FARTHEST, FARTHEST, out=value))

    def project(self, standard: Array) -> Array:
        """The (coordinates, rows) places of standardised rows."""
        place = self.axes @ standard
        if len(self.spread) > len(self.axes):
            rest = np.square(standard - self.axes.T @ place).mean(axis=0)
            # A row that is explained better than usual is no stranger for it.
            place = np.vstack([place, np.log1p(rest / self.usual_rest)])
        return np.asarray(place / self.spread[:, None])

    def locate(self, measurements: Measurements) -> Array:
        return self.project(self.standardise(measurements))


def fit_space(measurements: Measurements) -> Space:
    features = fit_scaling(measurements)
    standard = features.values(measurements)
    variance, axes = np.linalg.eigh(standard @ standard.T / len(measurements))
    variance, axes = variance[::-1] + RESOLUTION**2, axes.T[::-1]
    spread, rest = np.sqrt(variance[:MAX_AXES]), 1.0
    if len(axes) > MAX_AXES:
        spread, rest = np.append(spread, 0.5), variance[MAX_AXES:].sum() / len(axes)
    return Space(features, axes[:MAX_AXES].copy(), spread, np.array(rest))

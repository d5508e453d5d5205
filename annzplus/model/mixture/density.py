"""Redshift densities as sums of logistic components, each cut off below z = 0."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from annzplus.model.estimates import Array, Bells
from annzplus.nn.mixture_loss import total

CACHE_FLOATS = 65_000


@dataclass(frozen=True)
class Logistics:
    """p(z) = sum of weight * rate * sech^2(rate * (z - location)) / 2, for z >= 0.

    The arrays are (components, rows), in single precision. A component's `weight` includes its
    part below zero, so the weights sum to a little over one.
    """

    weight: Array
    location: Array
    rate: Array

    @classmethod
    def above_zero(cls, share: Array, location: Array, scale: Array) -> "Logistics":
        """Components that each hold their `share` of the probability above z = 0."""
        rate = 0.5 / scale
        return cls(2 * share / (1 + np.tanh(rate * location)), location, rate)

    def __len__(self) -> int:
        return int(self.weight.shape[1])

    def take(self, rows: Any) -> "Logistics":
        rows = np.arange(len(self))[rows]
        return Logistics(*(array.take(rows, axis=1) for array in vars(self).values()))

    def pdf(self, grid: Array) -> Array:
        grid = np.asarray(grid, float)
        points = grid.clip(-1, 1e6).astype(np.float32)
        location, rate = (np.ascontiguousarray(a.T)[:, :, None] for a in (self.location, self.rate))
        height = np.ascontiguousarray((0.5 * self.weight * self.rate).T)[:, None]
        density = np.empty((len(self), len(grid)))
        step = max(CACHE_FLOATS // max(len(self.weight) * len(grid), 1), 1)
        for start in range(0, len(self), step):
            rows = slice(start, start + step)
            bell = points - location[rows]
            bell *= rate[rows]
            np.square(np.tanh(bell, out=bell), out=bell)
            density[rows] = (height[rows] @ np.subtract(1, bell, out=bell))[:, 0]
        density[:, grid < 0] = 0
        return density

    def cdf(self, z: Array) -> Array:
        z = np.asarray(z, float)
        above = total(self.weight * (1 - np.tanh(self.rate * (z - self.location)))) / 2
        return np.where(z <= 0, 0, (1 - above).clip(0, 1))

    def bells(self) -> Bells:
        return Bells(self.weight, self.location, 1 / self.rate, _unit_cdf)


def _unit_cdf(u: Array) -> Array:
    return np.asarray(0.5 + 0.5 * np.tanh(u))

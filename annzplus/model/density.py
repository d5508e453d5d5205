"""Redshift densities as sums of components of one shape, each cut off below z = 0."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

import numpy as np

from annzplus.arrays import Array
from annzplus.nn.heads import total
from annzplus.nn.threads import one_thread

Shape = Literal["logistic", "normal"]

CACHE_FLOATS = 65_000
# Fewer points than this are redshifts to look at, and no grid to integrate over.
FEWEST_POINTS = 20
# The share of a row's probability that its values on a grid may gain or lose.
STEPPED_OVER = 0.005


def grid_edges(grid: Array) -> Array:
    """The trapezoid rule gives each point of a grid the stretch between two of these edges."""
    return np.concatenate([grid[:1], (grid[1:] + grid[:-1]) / 2, grid[-1:]])


def unit_cdf(shape: Shape, u: Array) -> Array:
    """The cumulative distribution of a whole component, at u = rate * (z - location)."""
    if shape == "logistic":
        return np.asarray(0.5 + 0.5 * np.tanh(u))
    # Imported here, because a shard that writes no densities need not wait for SciPy.
    from scipy.special import ndtr

    return np.asarray(ndtr(u))


def unit_pdf(shape: Shape, u: Array) -> Array:
    """The density of a whole component, over that at its peak. It overwrites `u`."""
    if shape == "logistic":
        np.square(np.tanh(u, out=u), out=u)
        return np.asarray(np.subtract(1, u, out=u))
    np.square(u, out=u)
    # exp is many times slower where its result is subnormal.
    near = u < 150
    u *= near
    u *= -0.5
    return np.asarray(np.multiply(np.exp(u, out=u), near, out=u))


_PEAK = {"logistic": 0.5, "normal": 1 / math.sqrt(2 * math.pi)}


@dataclass(frozen=True)
class Mixture:
    """A redshift density for each of some rows. The arrays are (components, rows).

    share:    each component's probability. A row's shares sum to one, or are NaN if it has none.
    location: where each whole component peaks.
    rate:     a `logistic` component goes as sech^2(u), and a `normal` one as exp(-u^2 / 2), with
              u = rate * (z - location).
    """

    share: Array
    location: Array
    rate: Array
    shape: Shape = "logistic"

    @classmethod
    def normal(cls, mean: Array, sigma: Array) -> "Mixture":
        """One normal component for each row."""
        share = np.where(np.isnan(mean + sigma), np.nan, 1.0)
        # Further below zero, too little of the component would be left to scale up.
        return cls(share[None], np.maximum(mean, -4 * sigma)[None], 1 / sigma[None], "normal")

    @classmethod
    def unknown(cls, rows: int) -> "Mixture":
        """No density for any row."""
        return cls.normal(np.full(rows, np.nan), np.ones(rows))

    @classmethod
    def weighted(cls, parts: Sequence["Mixture"], shares: Array) -> "Mixture":
        """The sum of several densities of the same rows, with their (parts, rows) `shares`."""
        scaled = ((p.share * s, p.location, p.rate) for p, s in zip(parts, shares, strict=True))
        share, location, rate = map(np.vstack, zip(*scaled, strict=True))
        return cls(share, location, rate, parts[0].shape)

    @classmethod
    def joined(cls, parts: Sequence["Mixture"]) -> "Mixture":
        """The rows of several, one after another."""
        if len(parts) == 1:
            return parts[0]
        share, location, rate = map(np.hstack, zip(*(p.arrays for p in parts), strict=True))
        return cls(share, location, rate, parts[0].shape)

    @property
    def arrays(self) -> tuple[Array, Array, Array]:
        return self.share, self.location, self.rate

    @cached_property
    def weight(self) -> Array:
        """Each component's probability together with its part below zero, which is cut off."""
        return np.asarray(self.share / unit_cdf(self.shape, self.rate * self.location))

    def __len__(self) -> int:
        return int(self.share.shape[1])

    def take(self, rows: Any) -> "Mixture":
        """Some of the rows: a slice, a mask or indices."""
        rows = np.arange(len(self))[rows]
        share, location, rate = (array.take(rows, axis=1) for array in self.arrays)
        return Mixture(share, location, rate, self.shape)

    def only(self, known: Array) -> "Mixture":
        """The same, but with no density for the rows that are not `known`."""
        if known.all():
            return self
        return Mixture(np.where(known, self.share, np.nan), self.location, self.rate, self.shape)

    def cdf(self, z: Array) -> Array:
        """Each row's probability below its own entry of `z`."""
        z = np.asarray(z, float)
        above = total(self.weight * unit_cdf(self.shape, self.rate * (self.location - z)))
        return np.asarray((1 - above).clip(0, 1) * (z > 0))

    def draw(self, level: Array) -> Array:
        """(draws, rows) redshifts from logistic components, for as many uniform `level`s."""
        ends = self.share.cumsum(axis=0)
        part = np.array([(ends[:-1] < one).sum(axis=0, dtype=np.int16) for one in level], int)
        at = part * len(self) + np.arange(len(self))
        share, location, rate, end = (array.take(at) for array in (*self.arrays, ends))
        # What is left of the level is uniform within the chosen component.
        above = ((end - level) / share).clip(1e-5, 1 - 1e-5) * unit_cdf(self.shape, rate * location)
        return np.asarray(location + np.arctanh(1 - 2 * above) / rate)

    def parts_at(self, z: Array) -> Array:
        """The (components, rows) parts of each row's density at its own entry of `z`."""
        height = _PEAK[self.shape] * self.weight * self.rate
        return np.asarray(height * unit_pdf(self.shape, self.rate * (z - self.location)))

    def pdf(self, grid: Array) -> Array:
        """The (rows, len(grid)) densities.

        A row of logistic components whose peaks the grid would step over gets its mean density
        around each point.
        """
        grid = np.asarray(grid, float)
        density = self._summed(grid, _PEAK[self.shape] * self.weight * self.rate, unit_pdf)
        if self.shape == "logistic" and len(grid) >= FEWEST_POINTS and (np.diff(grid) > 0).all():
            edges = grid_edges(grid)
            widths = np.diff(edges)
            low, high = (self.cdf(np.full(len(self), z)) for z in grid[[0, -1]])
            held = np.einsum("ij,j->i", density, np.where(grid < 0, 0, widths))
            if len(rows := np.flatnonzero(np.abs(held - (high - low)) > STEPPED_OVER)):
                narrow = self.take(rows)
                below = narrow._summed(edges.clip(0, None), narrow.weight, unit_cdf)
                density[rows] = np.diff(below).clip(0, None) / widths
        density[:, grid < 0] *= 0
        return density

    @one_thread()
    def _summed(self, grid: Array, height: Array, curve: Callable[[Shape, Array], Array]) -> Array:
        """The (rows, grid) sums over components of height * curve(rate * (z - location))."""
        # A product per row with (z, 1) is four times as fast as subtracting and multiplying.
        points = np.stack([grid.clip(-1, 1e6), np.ones_like(grid)]).astype(self.rate.dtype)
        lines = np.stack([self.rate.T, -(self.rate * self.location).T], axis=2)
        lines = np.ascontiguousarray(lines)
        height = np.ascontiguousarray(height.T)[:, None]
        sums = np.empty((len(self), len(grid)))
        step = max(CACHE_FLOATS // max(len(self.share) * len(grid), 1), 1)
        for start in range(0, len(self), step):
            rows = slice(start, start + step)
            sums[rows] = (height[rows] @ curve(self.shape, lines[rows] @ points))[:, 0]
        return sums

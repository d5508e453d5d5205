"""Scores of a redshift density per galaxy: CDE loss, CRPS, PIT, coverage and plausibility."""

import math
from typing import NamedTuple

import numpy as np

from annzplus.arrays import Array
from annzplus.evaluation.bootstrap import (
    UNKNOWN,
    Interval,
    distributions,
    mean_interval,
    percentage,
)
from annzplus.model.density import Mixture, Shape, unit_cdf
from annzplus.model.tables import batches

DENSITY_METRICS = ("cde_loss", "crps", "pit_ks", "pit_tails", "coverage_68", "coverage_95")
STACK_POINTS, BLOCK_ROWS = 401, 2**14
# The window of `odds`, in units of 1 + z.
WINDOW = 0.06
# A known redshift may be wrong if it is this many times less probable than the estimate.
IMPROBABLE = 50
# The trapezoid rule in the log-odds of a component's quantiles, which converges exponentially.
_LEVELS = 1 / (1 + np.exp(np.linspace(-11, 11, 21)))
_STEPS = (_LEVELS * (1 - _LEVELS) / (_LEVELS @ (1 - _LEVELS))).astype(np.float32)


class DensityScores(NamedTuple):
    """Each row's scores, and the mean density on a grid."""

    cde_loss: Array
    crps: Array
    grid: Array
    stacked: Array


def score_densities(densities: Mixture, z_spec: Array) -> DensityScores:
    """Score rows that all have a density. Only the grid of the mean density depends on them all."""
    if not len(z_spec):
        return DensityScores(*np.zeros((4, 0)))
    grid = np.linspace(0, 1.05 * max(float(z_spec.max()), 0.01), STACK_POINTS)
    scores, stacked = np.empty((2, len(z_spec))), np.zeros(len(grid))
    for rows, some in batches(densities, grid):
        scores[:, rows] = _scores(some, z_spec[rows])
        stacked += some.pdf(grid).sum(axis=0)
    return DensityScores(scores[0], scores[1], grid, stacked / len(z_spec))


def _scores(densities: Mixture, z_spec: Array) -> tuple[Array, Array]:
    """Each row's CDE loss and CRPS, over all redshifts.

    For two draws Z and Z' from a density p, they are E p(Z) − 2 p(z_spec) and
    E|Z − z_spec| − E|Z − Z'| / 2 (Gneiting & Raftery 2007). Each pair of components is averaged
    over the quantiles of the narrower one, across which the wider is smooth.
    """
    order, shape = np.argsort(-densities.rate, axis=0, kind="stable"), densities.shape
    share, location, rate, weight = (
        np.take_along_axis(array, order, axis=0) for array in (*densities.arrays, densities.weight)
    )
    # Each component's part of the mean.
    means = weight / rate * _height_and_area(shape, rate * location)[1]
    square, apart = np.zeros((2, len(z_spec)))
    for k in range(len(share)):
        kept = unit_cdf(shape, (rate[k] * location[k]).astype(float))
        z = location[k] - _unit_quantile(shape, _LEVELS[:, None] * kept) / rate[k]
        u = rate[k:] * (location[k:] - z.astype(rate.dtype)[:, None])
        height, area = (np.einsum("i,ijk->jk", _STEPS, a) for a in _height_and_area(shape, u))
        # A pair of different components counts in both orders.
        pairs = np.where(np.arange(len(height)) > 0, 2, 1)[:, None]
        square += share[k] * (pairs * weight[k:] * rate[k:] * height).sum(axis=0)
        above = share[k] * weight[k:] / rate[k:] * area
        apart += (pairs * (2 * above + means[k] * share[k:] - share[k] * means[k:])).sum(axis=0)
    height, area = _height_and_area(shape, rate * (location - z_spec.clip(0)))
    distance = np.abs(z_spec) + (2 * weight / rate * area - means).sum(axis=0)
    return square - 2 * (weight * rate * height).sum(axis=0) * (z_spec >= 0), distance - apart / 2


def _height_and_area(shape: Shape, u: Array) -> tuple[Array, Array]:
    """The derivative of `unit_cdf` at u, and its integral up to u."""
    if shape == "logistic":
        tanh = np.abs(np.tanh(u))
        return 0.5 - 0.5 * tanh**2, np.maximum(u, 0) - 0.5 * np.log(0.5 + 0.5 * tanh)
    height = np.exp(-(u**2) / 2) / math.sqrt(2 * math.pi)
    return height, height + u * unit_cdf(shape, u)


def _unit_quantile(shape: Shape, level: Array) -> Array:
    """The inverse of `unit_cdf`."""
    if shape == "logistic":
        return np.asarray(np.log(level / (1 - level)) / 2)
    # Imported here, because the default model's scores need not wait for SciPy.
    from scipy.special import ndtri

    return np.asarray(ndtri(level))


def plausibility(densities: Mixture, z_phot: Array, z_spec: Array) -> Array:
    """The probability near `z_spec` over that near `z_phot`, or NaN where either is missing.

    A tail probability would miss a redshift between two peaks. A ratio also spares the galaxies
    whose density is so wide that no redshift is probable.
    """
    ratio = np.empty(len(z_spec), np.float32)
    for start in range(0, len(z_spec), BLOCK_ROWS):
        rows = slice(start, start + BLOCK_ROWS)
        block = densities.take(rows)
        given, best = (
            block.cdf(z + WINDOW * (1 + z)) - block.cdf(z - WINDOW * (1 + z))
            for z in (z_spec[rows], z_phot[rows])
        )
        ratio[rows] = given.clip(0) / best.clip(1e-6)
    return ratio


def pit_ks(pit: Array) -> float:
    """The Kolmogorov–Smirnov distance of the PIT from uniform, with each step taken halfway."""
    return float(np.abs(np.sort(pit) - (np.arange(len(pit)) + 0.5) / len(pit)).max())


def density_intervals(
    pit: Array, cde_loss: Array, crps: Array, weight: Array | None = None
) -> dict[str, Interval]:
    """The density metrics with their intervals, from the rows' scores, which may be NaN.

    `pit_tails` is the per cent of true redshifts in the outer 0.2% of their density, and
    `coverage_68` and `coverage_95` the per cent inside its central intervals. `pit_ks` is only
    given without weights.
    """
    known = np.isfinite(pit)
    pit, own = pit[known], None if weight is None else weight[known]
    off_centre = np.abs(pit.astype(float) - 0.5)
    found = {
        "cde_loss": mean_interval(cde_loss, weight),
        "crps": mean_interval(crps, weight),
        "pit_ks": UNKNOWN,
        "pit_tails": percentage(off_centre > 0.499, own),
        "coverage_68": percentage(off_centre <= 0.34, own),
        "coverage_95": percentage(off_centre <= 0.475, own),
    }
    if len(pit) and weight is None:
        # Resampling inflates a largest distance, so bound it by how far the whole curve moves.
        shares = distributions(pit, np.linspace(0, 1, 101))
        reach = float(np.sort(np.abs(shares - shares[0]).max(axis=1))[len(shares) * 19 // 20])
        distance = pit_ks(pit)
        found["pit_ks"] = Interval(distance, max(distance - reach, 0), min(distance + reach, 1))
    return found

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
from annzplus.model.density import Mixture, unit_cdf
from annzplus.model.tables import batches

DENSITY_METRICS = ("cde_loss", "crps", "pit_ks", "pit_tails", "coverage_68", "coverage_95")
STACK_POINTS, BLOCK_ROWS = 401, 2**14
# The window of `odds`, in units of 1 + z.
WINDOW = 0.06
# A known redshift may be wrong if it is this many times less probable than the estimate.
IMPROBABLE = 40


class DensityScores(NamedTuple):
    """Each row's scores, and the mean density on a grid."""

    cde_loss: Array
    crps: Array
    grid: Array
    stacked: Array


def score_densities(densities: Mixture, z_spec: Array, z_err: Array) -> DensityScores:
    """Score rows that all have a density. Their `z_err` tells how fine a grid they need."""
    if not len(z_spec):
        return DensityScores(*np.zeros((4, 0)))
    top = 1.05 * max(float(z_spec.max()), 0.01)
    if densities.shape == "normal" and len(densities.share) == 1:
        # Such an error can be far below any grid's step.
        grid = np.linspace(0, top, STACK_POINTS)
        stacked = np.sum([some.pdf(grid).sum(axis=0) for _, some in batches(densities, grid)], 0)
        return DensityScores(*_normal_scores(densities, z_spec), grid, stacked / len(z_spec))
    return _integrate(densities, z_spec, _grid(z_err, top))


def _normal_scores(normal: Mixture, z_spec: Array) -> tuple[Array, Array]:
    """The closed forms for a normal density cut off at zero (Thorarinsdottir & Gneiting 2010)."""
    mean, rate, inside = normal.location[0], normal.rate[0], z_spec.clip(0)
    pull = rate * (inside - mean)
    below, kept = unit_cdf("normal", pull), unit_cdf("normal", rate * mean)
    height = np.exp(-(pull**2) / 2) / math.sqrt(2 * math.pi) / kept
    square = unit_cdf("normal", math.sqrt(2) * rate * mean) / math.sqrt(math.pi) / kept**2
    crps = (pull * (2 * below + kept - 2) / kept + 2 * height - square) / rate
    return rate * (square / 2 - 2 * height * (z_spec >= 0)), crps + inside - z_spec


def _grid(z_err: Array, top: float) -> Array:
    """From zero to past the highest redshift, with four steps to the narrow densities' width."""
    narrow = max(float(np.sort(z_err)[len(z_err) // 10]), 1e-6)
    return np.linspace(0, top, int(np.clip(4 * top / narrow, 400, 2000)) + 1)


def _integrate(densities: Mixture, z_spec: Array, grid: Array) -> DensityScores:
    """Each row's CDE loss and CRPS, and the mean density.

    The CRPS is ∫F² − 2∫F from z_spec on + the length from z_spec on, which leaves no step
    function to integrate.
    """
    step = grid[1]
    cde_loss, crps, stacked = np.empty(len(z_spec)), np.empty(len(z_spec)), np.zeros(len(grid))
    for rows, some in batches(densities, grid):
        pdf, z = some.pdf(grid), z_spec[rows]
        stacked += pdf.sum(axis=0)
        cdf = _running_integral(pdf, step)
        area = _running_integral(cdf, step)
        inside = z.clip(0, grid[-1])
        cde_loss[rows] = _square_integral(pdf, step) - 2 * _at(pdf, inside / step) * (z >= 0)
        beyond = area[:, -1] - _at(area, inside / step)
        crps[rows] = _square_integral(cdf, step) - 2 * beyond + grid[-1] - z
    return DensityScores(cde_loss, crps, grid, stacked / len(z_spec))


def _running_integral(curves: Array, step: float) -> Array:
    total: Array = np.cumsum(curves, axis=1, dtype=float)
    total -= (curves + curves[:, :1]) / 2
    total *= step
    return total


def _square_integral(curves: Array, step: float) -> Array:
    ends = curves[:, 0] ** 2 + curves[:, -1] ** 2
    total: Array = (np.einsum("ij,ij->i", curves, curves, dtype=float) - ends / 2) * step
    return total


def _at(curves: Array, place: Array) -> Array:
    """Each curve at its own fractional index, from the parabola through three points."""
    rows, middle = np.arange(len(place)), np.rint(place).astype(int).clip(1, curves.shape[1] - 2)
    before, here, after = (curves[rows, middle + offset] for offset in (-1, 0, 1))
    x = place - middle
    value: Array = here + x * (after - before) / 2 + x**2 * (after - 2 * here + before) / 2
    return value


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

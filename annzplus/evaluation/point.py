"""Scores of one redshift per galaxy, with or without weights."""

import math
from collections.abc import Sequence

import numpy as np

from annzplus.arrays import Array

POINT_METRICS = ("sigma_rms", "sigma_68", "outliers", "bias", "nmad", "rms")
OUTLIER = 0.15
CORE = (0.159, 0.841)
# Makes the median absolute deviation of a Gaussian its standard deviation.
MAD_TO_SIGMA = 1.4826


def scaled_errors(z_phot: Array, z_spec: Array) -> Array:
    """Δz = (z_phot − z_spec) / (1 + z_spec)."""
    z_spec = np.asarray(z_spec, float)
    dz: Array = (np.asarray(z_phot, float) - z_spec) / (1 + z_spec)
    return dz


def quantiles(values: Array, shares: Sequence[float], weight: Array | None = None) -> Array:
    """Quantiles that are NumPy's own where the weights, all positive, are equal."""
    if weight is None or len(values) == 1:
        return np.asarray(np.interp(shares, np.linspace(0, 1, len(values)), np.sort(values)))
    order = np.argsort(values, kind="stable")
    middles = np.cumsum(weight[order]) - weight[order] / 2
    return np.interp(shares, (middles - middles[0]) / np.ptp(middles), values[order])


def known_rows(
    z_phot: Array, z_spec: Array, weight: Array | None = None
) -> tuple[Array, Array, Array | None]:
    """The rows that have both redshifts, and some weight, in double precision."""
    z_phot, z_spec = np.asarray(z_phot, float), np.asarray(z_spec, float)
    rows = np.isfinite(z_phot) & np.isfinite(z_spec)
    if weight is not None:
        rows &= np.asarray(weight) > 0
        weight = np.asarray(weight, float)[rows]
    return z_phot[rows], z_spec[rows], weight


def point_metrics(z_phot: Array, z_spec: Array, weight: Array | None = None) -> dict[str, float]:
    """The six point metrics, over the rows that have an estimate; NaN if none has.

    `sigma_rms`, `sigma_68` and `outliers` (per cent with |Δz| ≥ 0.15) are equations 2.19 to 2.21
    of Mahmud Pathi et al. (2025). `bias` is the mean of Δz, and `nmad` its median absolute
    deviation, scaled to a Gaussian's width. `rms` is that of z_phot − z_spec, unscaled, as in
    Collister & Lahav (2004).
    """
    z_phot, z_spec, weight = known_rows(z_phot, z_spec, weight)
    if not len(z_spec):
        return dict.fromkeys(POINT_METRICS, math.nan)
    dz = scaled_errors(z_phot, z_spec)
    low, high, median = quantiles(dz, (*CORE, 0.5), weight)
    return {
        "sigma_rms": math.sqrt(np.average(dz**2, weights=weight)),
        "sigma_68": float(high - low) / 2,
        "outliers": 100 * float(np.average(np.abs(dz) >= OUTLIER, weights=weight)),
        "bias": float(np.average(dz, weights=weight)),
        "nmad": MAD_TO_SIGMA * float(quantiles(np.abs(dz - median), [0.5], weight)[0]),
        "rms": math.sqrt(np.average((z_phot - z_spec) ** 2, weights=weight)),
    }


def error_factor(residual: Array, error: Array) -> float:
    """The factor on the stated errors at which they hold 68% of the residuals: ideally 1."""
    rows = np.isfinite(residual) & (error > 0)
    if not rows.any():
        return math.nan
    return float(np.quantile(np.abs(residual[rows]) / error[rows], CORE[1] - CORE[0]))

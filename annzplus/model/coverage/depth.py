"""How a row's errors compare with the training rows', and with those that training teaches."""

from dataclasses import dataclass, replace

import numpy as np

from annzplus.arrays import Array
from annzplus.catalogue.fluxes import POGSON, fluxes, with_fluxes
from annzplus.catalogue.measurements import Measurements
from annzplus.catalogue.noise import error_trend, extra_noise, fit_error_trend, has_errors

# Training teaches errors up to this many times the training rows' own.
DEEPEST = 3.5
# The share of rows with such errors that stay covered.
COVERED = 0.95


@dataclass(frozen=True)
class ErrorLimit:
    """The largest errors that were taught.

    largest_error: (3, bands) their logarithm, in flux, as a quadratic in the standardised
                   magnitude. It is infinite for a band without errors.
    error_range:   (2, bands) the standardised magnitudes to which that is held.
    allowance:     how much more thinly populated a place may be for a row with such errors, which
                   noise alone scatters away from the training set.
    """

    largest_error: Array
    error_range: Array
    allowance: Array

    def excess(self, measurements: Measurements, standard: Array) -> Array:
        """The logarithm of each row's worst error over the largest taught, or NaN with no error."""
        return np.asarray(np.fmax.reduce(self.by_band(measurements, standard), initial=np.nan))

    def by_band(self, measurements: Measurements, standard: Array) -> Array:
        level = standard[: len(measurements.value)].astype(np.float32)
        expected = error_trend(level, self.largest_error, self.error_range)
        return np.asarray(_log_errors(measurements) - expected)

    def allowing(self, noisy: Measurements, standard: Array, beyond: Array) -> "ErrorLimit":
        """With the allowance that most `noisy` rows need, as they are `beyond` the limit."""
        noise = added_noise(self.excess(noisy, standard))
        if not (rows := noise > 0.1).any():
            return self
        needed = np.quantile(beyond[rows] / noise[rows], COVERED)
        return replace(self, allowance=np.array(max(needed, 0)))


def added_noise(excess: Array) -> Array:
    """A row's extra variance: 0 for the training rows' errors or none, 1 for the largest taught."""
    variance = DEEPEST**2 * np.exp(2 * np.fmin(np.fmax(excess, -5), 0))
    return np.asarray(np.maximum(variance - 1, 0) / (DEEPEST**2 - 1))


def fit_error_limit(measurements: Measurements, standard: Array) -> ErrorLimit:
    log_error, level = _log_errors(measurements), standard[: len(measurements.value)]
    curves, limits = (a.astype(np.float32) for a in fit_error_trend(level, log_error, 0))
    residual, known = log_error - error_trend(level, curves, limits), has_errors(log_error)
    curves[0, ~known] = np.inf
    for band in np.flatnonzero(known):
        curves[0, band] += np.quantile(residual[band, np.isfinite(residual[band])], 0.75)
    excess = ErrorLimit(curves, limits, np.array(0.0)).excess(measurements, standard)
    if np.isfinite(excess).any():
        # The rare wild errors of the training set teach little, unless they are not so rare.
        usual, wild = np.quantile(excess[np.isfinite(excess)], [0.9, 0.997])
        curves[0] += max(usual + np.log(DEEPEST), wild if len(excess) > 1000 else -np.inf)
    return ErrorLimit(curves, limits, np.array(0.0))


def _log_errors(measurements: Measurements) -> Array:
    """Of the fluxes, whose errors hardly depend on the noise that a row has drawn."""
    error = np.log(measurements.error).astype(np.float32)
    if measurements.kind == "magnitude":
        error -= measurements.value.astype(np.float32) * np.float32(1 / POGSON)
    return np.asarray(error)


def degraded(measurements: Measurements, growth: Array | None = None) -> Measurements:
    """The rows as a survey with errors `growth` times as large would measure them.

    By default each row gets its own taught depth, in all its bands or in some.
    """
    rng, shape = np.random.default_rng(0), measurements.value.shape
    if growth is None:
        struck = rng.random(shape) < np.where(rng.random(shape[1]) < 0.5, 1, 0.3)
        growth = DEEPEST ** (struck * rng.random(shape[1]))
    flux, error = fluxes(measurements)
    noise = extra_noise(np.nan_to_num(error, nan=0.0), np.log(growth), rng)
    return with_fluxes(measurements, flux + noise, error * growth)

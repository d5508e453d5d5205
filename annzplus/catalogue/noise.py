"""A catalogue's noise: how its errors grow with flux, and what it calls undetected.

Whatever makes rows noisier than they are does it here. Fluxes are on the scale of `fluxes`.
"""

from dataclasses import dataclass, replace

import numpy as np

from annzplus.arrays import Array
from annzplus.catalogue.fluxes import fluxes, with_fluxes
from annzplus.catalogue.measurements import MEASURED, UNDETECTED, UNOBSERVED, Measurements

# The quantiles of flux between which a band's median error is taken.
STEPS = np.array([0, 0.1, 0.25, 0.5, 0.7, 0.85, 0.94, 0.98, 0.995, 1])
_MIDDLE = 3
# A trend needs this many errors.
FEWEST_ERRORS = 10


@dataclass(frozen=True)
class NoiseModel:
    """flux, error: (bands, steps) the median error at each flux; NaN in a band without errors.
    threshold:   (bands,) the signal-to-noise ratio below which a band is called undetected.
    """

    flux: Array
    error: Array
    threshold: Array

    @classmethod
    def fit(cls, rows: Measurements) -> "NoiseModel":
        """The noise of the catalogue that these rows come from."""
        flux, error = fluxes(rows)
        knots = np.zeros((len(flux), len(STEPS) - 1))
        usual = np.full_like(knots, np.nan)
        threshold = np.full(len(flux), -np.inf if rows.kind == "flux" else 0.0)
        for band, measured in enumerate(rows.state == MEASURED):
            noisy = measured & (error[band] > 0)
            pairs = np.array([flux[band], error[band]])[:, noisy if noisy.any() else measured]
            if not (count := pairs.shape[1]):
                continue
            pairs = pairs[:, np.argsort(pairs[0], kind="stable")]
            for step, start in enumerate((STEPS[:-1] * count).astype(int)):
                part = pairs[:, start : max(int(STEPS[step + 1] * count), start + 1)]
                knots[band, step], usual[band, step] = np.median(part, axis=1)
            if noisy.any() and (rows.state[band] == UNDETECTED).any():
                threshold[band] = np.min(pairs[0] / pairs[1])
        return cls(knots, usual, threshold)

    @property
    def typical(self) -> tuple[Array, Array]:
        """Each band's flux and error in a typical row."""
        return self.flux[:, _MIDDLE], self.error[:, _MIDDLE]

    def error_at(self, flux: Array) -> Array:
        """The median error at each of the (bands, rows) fluxes."""
        curves = zip(flux, self.flux, self.error, strict=True)
        return np.array([np.interp(*curve) for curve in curves])

    def excess(self, rows: Measurements) -> Array:
        """Each error over the median one at its flux; NaN where either is lacking."""
        flux, error = zero_filled(rows)
        return np.asarray(error / self.error_at(flux))

    def observe(
        self, rows: Measurements, excess: Array, dimming: Array | float, rng: np.random.Generator
    ) -> Measurements:
        """The rows times `dimming`, as measured with errors `excess` times this catalogue's.

        Noise is only ever added: a value that is noisier already stays as it is, and so does one
        whose `excess` is 0.
        """
        flux, error = zero_filled(rows)
        wanted = self.error_at(flux * dimming) * excess
        # A value without an error is taken to be as noisy as the catalogue's, before it is dimmed.
        own = np.where(error > 0, error, np.where(excess > 0, wanted, np.nan)) * dimming
        growth = np.nan_to_num(np.log(np.fmax(wanted / own, 1)))
        flux = flux * dimming + extra_noise(np.nan_to_num(own), growth, rng)
        # A non-detection says little about a flux, until the new noise outweighs its own.
        hidden = (rows.state == UNDETECTED) & (growth <= np.log(2) / 2)
        state = np.where(hidden | (rows.state == UNOBSERVED), rows.state, MEASURED)
        return self.catalogued(replace(rows, state=state), flux, own * np.exp(growth))

    def catalogued(self, rows: Measurements, flux: Array, error: Array) -> Measurements:
        """The rows with these fluxes, and as non-detections where the catalogue would have one."""
        threshold, state = self.threshold[:, None], rows.state.astype(np.uint8)
        floor = np.where(np.isnan(error), np.minimum(threshold, 0), threshold * error)
        state[(state == MEASURED) & (flux <= floor)] = UNDETECTED
        flux = np.where(state == MEASURED, flux, np.nan)
        error = np.where(state == UNOBSERVED, np.nan, error)
        return with_fluxes(replace(rows, state=state), flux, error)


def zero_filled(rows: Measurements) -> tuple[Array, Array]:
    """Fluxes, with zero where there is none, and their errors, with NaN."""
    flux, error = fluxes(rows)
    return np.where(rows.state == MEASURED, flux, 0), error


def extra_noise(error: Array, log_growth: Array, rng: np.random.Generator) -> Array:
    """The noise that makes each `error` exp(`log_growth`) times as large."""
    normal = rng.standard_normal(error.shape, error.dtype)
    return np.asarray(np.sqrt(np.expm1(2 * log_growth)) * error * normal)


def fit_error_trend(level: Array, log_error: Array, trimmed: float) -> tuple[Array, Array]:
    """The smooth form that a committee stores: each band's log error as a quadratic in a level.

    Gives the (3, bands) coefficients, and the (2, bands) levels that they are held to, which leave
    out a `trimmed` share at each end. Both are zero for a band with too few errors.
    """
    coefficients, limits = np.zeros((3, len(level))), np.zeros((2, len(level)))
    for band in np.flatnonzero(has_errors(log_error)):
        known = np.isfinite(log_error[band])
        limits[:, band] = np.quantile(level[band, known], [trimmed, 1 - trimmed])
        powers = np.vander(level[band, known].clip(*limits[:, band]), 3, increasing=True)
        coefficients[:, band] = np.linalg.lstsq(powers, log_error[band, known], rcond=1e-6)[0]
    return coefficients, limits


def has_errors(log_error: Array) -> Array:
    """Which bands have enough errors for a trend."""
    return np.asarray(np.isfinite(log_error).sum(axis=1) >= FEWEST_ERRORS)


def error_trend(level: Array, coefficients: Array, limits: Array) -> Array:
    """The log errors that `fit_error_trend` expects at (bands, rows) levels."""
    constant, linear, quadratic = coefficients[:, :, None]
    level = level.clip(*limits[:, :, None])
    return np.asarray(constant + level * (linear + level * quadratic))

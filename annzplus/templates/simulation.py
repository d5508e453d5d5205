"""Simulated galaxies from the adjusted templates, with the errors and gaps of real ones."""

from typing import NamedTuple

import numpy as np

from annzplus.arrays import Array
from annzplus.templates.models import log1p_z_of
from annzplus.templates.photometry import Fluxes
from annzplus.templates.templates import Templates


class SimulatedGalaxies(NamedTuple):
    """(rows, bands) microjanskys, NaN where unobserved, and each row's ln(1 + z)."""

    flux: Array
    error: Array
    log1p_z: Array


def simulate(
    templates: Templates,
    real: Fluxes,
    donors: Array,
    magnitude: Array,
    weight: Array,
    rng: np.random.Generator,
) -> SimulatedGalaxies:
    """A galaxy of each `magnitude`, observed as its donor among the `real` rows was.

    `weight` is each band's in the magnitude.
    """
    model = np.empty(len(donors), np.intp)
    for index, rows in templates.in_bins(magnitude):
        chance = templates.probabilities(index)
        model[rows] = rng.choice(templates.bins[index].model, len(rows), p=chance / chance.sum())
    like = real.take(donors)
    brightness = like.brightness * 10 ** (0.4 * (like.magnitude - magnitude)[:, None])
    true = templates.flux(model).astype(float) + 1e-30
    true *= brightness / (true @ weight)[:, None]

    # The donor's errors, changed as the catalogue's errors usually change with flux.
    depth = like.error * like.brightness / _usual_errors(real, like.flux * like.brightness)
    error = depth * _usual_errors(real, true)
    variance = templates.variances(true / brightness, error / brightness).sum(axis=0)
    freedom = templates.settings.freedom
    variance *= freedom / rng.chisquare(freedom, (len(true), 1))
    flux = true + brightness * np.sqrt(variance) * rng.standard_normal(true.shape)
    # Errors that followed the true flux would give it away.
    error = depth * _usual_errors(real, flux)
    flux[~like.observed] = error[~like.observed] = np.nan
    return SimulatedGalaxies(flux, error, log1p_z_of(model))


def _usual_errors(real: Fluxes, flux: Array) -> Array:
    """The catalogue's median error at each of the (rows, bands) fluxes."""
    usual = np.empty_like(flux)
    own, errors = real.flux * real.brightness, real.error * real.brightness
    for band in range(flux.shape[1]):
        rows = np.flatnonzero(real.observed[:, band] & (own[:, band] != 0))
        parts = np.array_split(rows[np.argsort(own[rows, band])], np.clip(len(rows) // 20, 1, 40))
        at, error = ([np.median(values[part, band]) for part in parts] for values in (own, errors))
        usual[:, band] = np.interp(flux[:, band], at, error)
    return usual

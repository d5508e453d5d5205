"""Simulated galaxies from the adjusted templates, with the errors and gaps of real ones."""

from typing import NamedTuple

import numpy as np

from annzplus.arrays import Array
from annzplus.catalogue.measurements import MEASURED, UNOBSERVED, Measurements
from annzplus.catalogue.noise import NoiseModel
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
    noise = _noise_of(real)
    depth = like.error * like.brightness / noise.error_at((like.flux * like.brightness).T).T
    error = depth * noise.error_at(true.T).T
    variance = templates.variances(true / brightness, error / brightness).sum(axis=0)
    freedom = templates.settings.freedom
    variance *= freedom / rng.chisquare(freedom, (len(true), 1))
    flux = true + brightness * np.sqrt(variance) * rng.standard_normal(true.shape)
    # Errors that followed the true flux would give it away.
    error = depth * noise.error_at(flux.T).T
    flux[~like.observed] = error[~like.observed] = np.nan
    return SimulatedGalaxies(flux, error, log1p_z_of(model))


def _noise_of(real: Fluxes) -> NoiseModel:
    """In microjanskys, from the detections alone."""
    flux, error = ((values * real.brightness).T for values in (real.flux, real.error))
    state = np.where(real.observed.T & (flux != 0), MEASURED, UNOBSERVED)
    return NoiseModel.fit(Measurements("flux", flux, error, state, flux[:0]))

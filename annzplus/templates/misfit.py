"""When χ² is too large for a galaxy of this catalogue."""

import numpy as np
from scipy.special import fdtrc

from annzplus.arrays import Array
from annzplus.templates.photometry import Fluxes
from annzplus.templates.templates import Templates


def chance_of(chi2: Array, bands: Array, freedom: float) -> Array:
    """The chance of a larger χ². Under Student's t, χ² over its degrees of freedom follows F."""
    degrees = (bands - 1).clip(1)
    return np.where(bands > 1, fdtrc(degrees, freedom, chi2 / degrees), 1)


def least_chance(templates: Templates, labelled: Fluxes, model: Array) -> float:
    """The chance below which no model fits, from the labelled galaxies' (rows, draws) models.

    Where the catalogue's errors are missing or have long tails, it is lowered until few of those
    galaxies fall below it.
    """
    settings = templates.settings
    if len(model) < settings.fewest_judged:
        return settings.unlikely
    flux = labelled.flux[:, None]
    variance = templates.variances(labelled.flux, labelled.error).sum(axis=0)[:, None]
    precision = labelled.observed[:, None] / (variance + (settings.property_floor * flux) ** 2)
    shape = templates.flux(model).astype(float) + 1e-30
    overlap = (precision * flux * shape).sum(axis=2).clip(0)
    chi2 = (precision * flux**2).sum(axis=2) - overlap**2 / (precision * shape**2).sum(axis=2)
    chance = chance_of(chi2.min(axis=1).clip(0), labelled.observed.sum(axis=1), settings.freedom)
    return min(float(np.quantile(chance, settings.misfits)), settings.unlikely)

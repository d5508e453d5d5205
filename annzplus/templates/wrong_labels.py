"""Known redshifts that both the templates and the labelled galaxies of like colours rule out.

Neither is enough alone. The templates misplace whole kinds of object, and a galaxy's neighbours
may all lie elsewhere because it is rare.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from annzplus.arrays import Array
from annzplus.templates.curve import Curve
from annzplus.templates.models import log1p_z_of
from annzplus.templates.photometry import Fluxes
from annzplus.templates.quasars import quasar_fluxes
from annzplus.templates.settings import TemplateSettings
from annzplus.templates.templates import Templates


class Witnesses(NamedTuple):
    """Labelled galaxies: their `Fluxes.features`, ln(1 + z) and `Draws.near`."""

    features: Array
    known: Array
    near: Array


def outvoted(
    features: Array, known: Array, witnesses: Witnesses, settings: TemplateSettings
) -> Array:
    """Where most of a galaxy's neighbours lie at another redshift, as the templates say they do.

    A galaxy that is itself among the witnesses votes for its own label.
    """
    count = min(settings.neighbours, len(witnesses.known))
    if not count:
        return np.zeros(len(known), bool)
    scale = np.append(settings.colour_per_magnitude, np.ones(features.shape[1] - 1))
    # Slow to import, and only a fit with labels needs it.
    from scipy.spatial import KDTree

    nearest = KDTree(witnesses.features * scale).query(features * scale, range(1, count + 1))[1]
    elsewhere = np.abs(witnesses.known[nearest] - known[:, None]) > settings.miss
    against = elsewhere & (witnesses.near[nearest] > settings.impossible)
    return np.asarray(against.sum(axis=1) > settings.neighbours / 2)


def ruled_out(
    templates: Templates,
    curves: Sequence[Curve],
    fluxes: Fluxes,
    known: Array,
    rng: np.random.Generator,
) -> Array:
    """The templates' own ln(1 + z) where they exclude a galaxy's label, or else NaN.

    They have no say on an object that no model fits, or that may be a quasar at its redshift.
    """
    settings = templates.settings
    drawn = templates.draw(fluxes, known, settings.round_draws, rng)
    galaxy = _least_chi2(fluxes, templates.precision(fluxes), templates.flux(drawn.blind))
    precision = fluxes.observed / (fluxes.error**2 + (settings.quasar_floor * fluxes.flux) ** 2)
    quasars = quasar_fluxes(curves, known) * np.exp(templates.parameters.zero_point)
    wrong = drawn.near < settings.impossible
    wrong &= galaxy < settings.unusual_chi2 * fluxes.observed.sum(axis=1)
    wrong &= _least_chi2(fluxes, precision, quasars) > galaxy + settings.quasar_chi2
    return np.where(wrong, np.median(log1p_z_of(drawn.blind), axis=1), np.nan)


def _least_chi2(fluxes: Fluxes, precision: Array, models: Array) -> Array:
    """Of each row's (rows, models, bands) fluxes, at their best amplitudes."""
    models = models.astype(float) + 1e-30
    overlap = np.einsum("rb,rmb->rm", precision * fluxes.flux, models).clip(0, None)
    explained = overlap**2 / np.einsum("rb,rmb->rm", precision, models**2)
    return np.asarray((precision * fluxes.flux**2).sum(axis=1) - explained.max(axis=1))

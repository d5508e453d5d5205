"""Rough fluxes of quasars, which keep their redshifts from being taken for wrong ones.

The spectra follow the composite of Vanden Berk et al. (2001). They teach nothing.
"""

from collections.abc import Sequence

import numpy as np

from annzplus.arrays import Array
from annzplus.templates.curve import Curve
from annzplus.templates.library import LYMAN_ALPHA, STEP, library
from annzplus.templates.models import REDSHIFTS, band_weights

# Each emission feature's wavelength and equivalent width in ångströms, and its width in ln(λ).
# The one at 2900 Å is the blend of iron lines and the Balmer continuum.
FEATURES = np.array([
    (1222, 100, 0.015), (1400, 9, 0.009), (1549, 35, 0.009), (1905, 23, 0.012), (2800, 35, 0.012),
    (2900, 250, 0.18), (4345, 13, 0.006), (4863, 50, 0.008), (5008, 17, 0.002), (6565, 220, 0.007),
])  # fmt: skip
# The powers of wavelength in f_ν, from blue to reddened, and the factors on the features.
SLOPES, STRENGTHS = np.linspace(-0.4, 2, 13), np.array([0.5, 1, 2])


def quasar_fluxes(curves: Sequence[Curve], log1p_z: Array) -> Array:
    """The (redshifts, quasars, bands) fluxes, each quasar's on a scale of its own."""
    wavelength, (centre, equivalent, width) = library().wavelength, FEATURES.T
    profiles = np.exp(-0.5 * (np.log(wavelength[:, None] / centre) / width) ** 2)
    features = profiles @ (equivalent / (centre * width * np.sqrt(2 * np.pi)))
    disc = (wavelength / 5100) ** SLOPES[:, None] * np.minimum(wavelength / LYMAN_ALPHA, 1)
    hot_dust = 0.8 * wavelength / 5100 / (1 + (15_000 / wavelength) ** 4)
    spectra = disc * (1 + STRENGTHS[:, None, None] * features) + hot_dust
    # Broad lines need only every fifth of the models' redshifts.
    nearest = (5 * np.round(log1p_z / STEP / 5)).astype(int).clip(0, len(REDSHIFTS) - 1)
    shifts, which = np.unique(nearest, return_inverse=True)
    weights = band_weights(curves, shifts) * library().transmission(REDSHIFTS[shifts])[:, None]
    fluxes = weights @ spectra.reshape(-1, len(wavelength)).T
    return np.asarray(fluxes.swapaxes(1, 2)[which])

"""The spectra of single-age stellar populations, and a table of the universe that they are in.

resources/make_library.py makes the spectra and has their credits. resources/make_cosmology.py makes
the table.
"""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from annzplus.arrays import Array, load_arrays

# The width of a pixel in ln(wavelength). Pixel i is centred on exp(i STEP) ångströms.
STEP = 0.002
LYMAN_LIMIT, LYMAN_ALPHA = 911.8, 1215.67


@dataclass(frozen=True)
class Library:
    """Spectra are solar luminosities in each pixel, for each solar mass of stars formed.

    stars:            (metallicities, ages, pixels).
    continuum, lines: (metallicities, ionisations, youngest ages, pixels), from nebulae.
    warm_dust:        (pixels,) for each solar luminosity absorbed.
    optical_depth:    (absorption redshifts, first pixels) of the intergalactic medium.
    ages:             the edges of the age bins, in Gyr.
    universe_age:     (redshifts,) in Gyr.
    distance, volume: (redshifts,) comoving: in Mpc, and in Mpc³ a steradian and unit of ln(1 + z).
    """

    pixels: Array
    stars: Array
    continuum: Array
    lines: Array
    warm_dust: Array
    optical_depth: Array
    absorption_redshifts: Array
    ages: Array
    log_metallicities: Array
    log_ionisations: Array
    redshifts: Array
    universe_age: Array
    distance: Array
    volume: Array

    @property
    def wavelength(self) -> Array:
        return np.asarray(np.exp(STEP * self.pixels))

    def transmission(self, z: Array, strength: Array | float = 1.0) -> Array:
        """The (redshifts, pixels) share of light that crosses the intergalactic medium.

        `strength` scales the mean optical depth, since lines of sight differ.
        """
        depth = np.zeros((len(z), len(self.pixels)))
        forest = interpolation(z, self.absorption_redshifts) @ self.optical_depth
        depth[:, : forest.shape[1]] = forest * np.reshape(strength, (-1, 1))
        # Before reionisation ends, neutral gas also absorbs in the red wing of Lyman alpha.
        column = 1.5e-4 * np.clip((z - 5.5) / 2.5, 0, 1) * strength**3
        depth += column[:, None] / (np.log(self.wavelength / LYMAN_ALPHA) ** 2 + 1e-5)
        return np.asarray(np.exp(-depth.clip(0, 30)) * (self.wavelength > LYMAN_LIMIT))


@cache
def library() -> Library:
    folder = Path(__file__).parent
    return Library(**load_arrays(folder / "library.npz"), **load_arrays(folder / "cosmology.npz"))


def interpolation(values: Array, nodes: Array) -> Array:
    """The (values, nodes) weights that interpolate linearly, and hold the ends' values beyond."""
    index = np.interp(values, nodes, np.arange(len(nodes)))
    return np.asarray((1 - np.abs(index[:, None] - np.arange(len(nodes)))).clip(0, 1))

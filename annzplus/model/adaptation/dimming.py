"""Make a galaxy look as a target survey would have seen a fainter one of the same colours.

Beside the target's noise model, some of its own rows lend their brightness, depths and gaps.
"""

from dataclasses import dataclass, replace

import numpy as np

from annzplus.arrays import Array
from annzplus.catalogue.measurements import UNOBSERVED, Measurements
from annzplus.catalogue.noise import NoiseModel, zero_filled

DONORS = 4096


@dataclass(frozen=True)
class Conditions:
    """How a target was observed.

    brightness: (donors,) of some of its rows, in rising order.
    excess:     (bands, donors) their errors over the median ones.
    gaps:       (bands, donors) which of their values are unobserved.
    """

    noise: NoiseModel
    brightness: Array
    excess: Array
    gaps: Array

    @classmethod
    def fit(cls, target: Measurements) -> "Conditions":
        noise = NoiseModel.fit(target)
        brightness = brightness_of(target, noise)
        picks = np.linspace(0, len(target) - 1, min(len(target), DONORS)).astype(int)
        rows = np.argsort(brightness, kind="stable")[picks]
        excess = np.nan_to_num(noise.excess(target.take(rows)), nan=1)
        return cls(noise, brightness[rows], excess, target.state[:, rows] == UNOBSERVED)

    def observe(
        self, rows: Measurements, fading: Array, noisy: Array, rng: np.random.Generator
    ) -> Measurements:
        """The rows with their fluxes divided by exp(`fading`), each seen as a like donor was.

        All take the donor's gaps, and the `noisy` ones its noise.
        """
        count = len(self.brightness)
        rank = np.searchsorted(self.brightness, brightness_of(rows, self.noise) - fading)
        reach = count // 20 + 1
        donor = (rank.clip(reach, count - reach) + rng.integers(-reach, reach, len(rank))) % count
        rows = replace(rows, state=np.where(self.gaps[:, donor], UNOBSERVED, rows.state))
        return self.noise.observe(rows, self.excess[:, donor] * noisy, np.exp(-fading), rng)


def brightness_of(rows: Measurements, noise: NoiseModel) -> Array:
    """The logarithm of a row's overall flux, which is near 0 for the catalogue's typical row."""
    flux, error = noise.typical
    positive = np.where(flux > 0, flux, np.inf)
    # Bands count by their squared signal-to-noise ratio, up to a ratio of 20.
    weight = 1 / positive / (0.05**2 + np.nan_to_num(error / positive) ** 2)
    typical = (weight * flux) @ (rows.state != UNOBSERVED)
    ratio = weight @ zero_filled(rows)[0] / np.maximum(typical, 1e-9)
    return np.asarray(np.log(np.maximum(ratio, 1e-2)))

"""How likely each model is for a galaxy of a given brightness."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.ndimage import gaussian_filter1d

from annzplus.arrays import Array
from annzplus.catalogue.units import MICROJANSKY
from annzplus.templates.kernel import RUN
from annzplus.templates.library import library
from annzplus.templates.models import GROUP, REDSHIFTS, Models
from annzplus.templates.population import LOG_MASSES, log_mass_function
from annzplus.templates.settings import TemplateSettings

# The redshift distribution is kept in slices of this many shifts.
SLICE = 8
SLICES = len(REDSHIFTS) // SLICE


@dataclass(frozen=True)
class Candidates:
    """The models that galaxies of one brightness are compared with, in order of redshift.

    model:  their indices.
    weight: their probabilities, from the mass function and the volume.
    """

    magnitude: float
    model: Array
    weight: Array

    @cached_property
    def slice(self) -> Array:
        return np.asarray(self.model // (GROUP * SLICE))


def magnitude_bins(magnitude: Array, settings: TemplateSettings) -> tuple[Array, Array]:
    """The edges between bins of brightness, and their centres."""
    low, high = np.quantile(magnitude, [0.005, 0.995])
    count = int(np.clip((high - low) / settings.bin_width, 1, settings.most_bins))
    edges = np.linspace(low, high, count + 1)
    return edges[1:-1], (edges[1:] + edges[:-1]) / 2


def log_weights(
    models: Models, brightness: Array, magnitude: float, settings: TemplateSettings
) -> Array:
    """ln of the (shifts, models of each) prior, from the mass function and the volume."""
    z = REDSHIFTS[:, None].astype(np.float32)
    log_mass = np.float32(9 + 0.4 * (MICROJANSKY - magnitude)) - np.log10(
        brightness + np.float32(1e-20)
    )
    mismatch = (
        log_mass.clip(*LOG_MASSES) - models.log_mass.astype(np.float32)[models.galaxy]
    ) / settings.mass_spread
    log_weight = log_mass_function(log_mass.clip(5, 20).reshape(len(z), -1), z)
    log_weight += np.log(library().volume)[:, None]
    log_weight -= 5 * np.log1p(np.square(mismatch) / 4).reshape(len(z), -1)
    return log_weight


def candidates(
    models: Models,
    brightness: Array,
    magnitude: float,
    count: int,
    settings: TemplateSettings,
    rng: np.random.Generator,
) -> Candidates:
    """About `count` models. `brightness` is their flux in the mean band of the `magnitude`."""
    log_weight = log_weights(models, brightness, magnitude, settings)
    weight = np.exp((log_weight - log_weight.max()).clip(-60, 0)).astype(float)
    weight /= weight.sum()
    # Rare redshifts get more than their share of the models, with less weight for each.
    wanted = (weight**0.8 * weight.sum(axis=1, keepdims=True) ** -0.2).ravel()
    chance = wanted * (count / wanted.sum())
    for _ in range(8):
        chance = (chance * (count / chance.sum())).clip(0, 1)
    kept = np.flatnonzero(np.diff(np.floor(chance.cumsum() + rng.random()), prepend=0))
    kept = kept[: len(kept) // RUN * RUN]
    weight = weight.ravel()[kept] / chance[kept]
    return Candidates(magnitude, kept, weight / weight.sum())


def redshift_distribution(
    bins: list[Candidates], counts: Array, settings: TemplateSettings
) -> Array:
    """The (bins, slices) probabilities: the mass function's, corrected by the observed `counts`."""
    expected = np.array([np.bincount(each.slice, each.weight, SLICES) for each in bins])
    magnitude = np.array([each.magnitude for each in bins])
    shares = expected
    # First the broad shape, for which few galaxies are enough, and then the detail.
    for widen in (3, 1):
        mags, slices = widen * settings.smoothing_mag, widen * settings.smoothing_slices
        near = np.exp(-0.5 * ((magnitude[:, None] - magnitude) / mags) ** 2)
        # The kernel is 1 at its peak, so that these are numbers of galaxies.
        seen, predicted = (
            near @ gaussian_filter1d(table, slices, mode="constant") * np.sqrt(2 * np.pi) * slices
            for table in (counts, shares * counts.sum(axis=1, keepdims=True))
        )
        shares = shares * (seen + settings.prior_galaxies) / (predicted + settings.prior_galaxies)
        shares /= shares.sum(axis=1, keepdims=True)
    return np.asarray(shares)

"""Correct the widths of the templates' posteriors for what the models get wrong."""

from collections.abc import Sequence

import numpy as np

from annzplus.arrays import Array
from annzplus.templates.filters import Curve
from annzplus.templates.library import STEP

# Without labels, the models' error in ln(1 + z) is this share of the bands' fractional width.
BLUR = 0.02
# The share of draws that take another galaxy's redshift, for blends, active nuclei and the like.
OUTLIERS = 0.025
# The models vary more than real galaxies do, so the posteriors' cores are a little too wide.
SHARPENING = 0.5


def sharpening(log1p_z: Array, blur: float) -> Array:
    """Weights that raise the density of each row's draws to a power a little above one."""
    weight = np.empty(log1p_z.shape)
    for start in range(0, len(log1p_z), 1000):
        draws = log1p_z[start : start + 1000].astype(np.float32)
        low, high = np.quantile(draws, [0.3, 0.7], axis=1)[:, :, None, None]
        distance = (draws[:, None] - draws[..., None]) / (0.4 * (high - low) + blur)
        weight[start : start + 1000] = np.exp(-0.5 * np.square(distance).clip(0, 50)).sum(axis=2)
    return np.asarray(weight**SHARPENING)


def default_blur(curves: Sequence[Curve]) -> float:
    return float(max(BLUR * np.median([curve.width / curve.centre for curve in curves]), STEP))


def fit_blur(
    log1p_z: Array, weight: Array, known: Array, default: float, rng: np.random.Generator
) -> float:
    """The blur at which labelled galaxies lie as far from their draws' median as they should.

    `log1p_z` is (rows, draws) of ln(1 + z) by photometry alone, and `weight` is their chance of
    a label. The default decides when labels are few.
    """
    factors = np.geomspace(0.25, 16, 19)
    noise = _noise(log1p_z.shape, rng)
    weight = (weight + 1e-3) / (weight + 1e-3).sum(axis=1, keepdims=True)
    cost = np.square(np.log(factors) / 0.8)
    for index, factor in enumerate(factors):
        pit = (weight * (log1p_z + factor * default * noise < known[:, None])).sum(axis=1)
        # For a uniform PIT, each term has mean 0 and variance 1/48.
        cost[index] += 48 * (np.abs(pit - 0.5) - 0.25).sum() ** 2 / max(len(known), 1)
    return float(default * factors[cost.argmin()])


def missed_share(log1p_z: Array, known: Array) -> float:
    """The share of labelled galaxies with no draw near their ln(1 + z). Few labels say little."""
    missed = np.abs(log1p_z - known[:, None]).min(axis=1, initial=np.inf) > 0.1
    return float((missed.sum() + 10 * OUTLIERS) / (len(known) + 10))


def widened(log1p_z: Array, blur: Array, missed: float, rng: np.random.Generator) -> Array:
    """(rows, draws) of ln(1 + z), blurred and with some outliers."""
    outlier = rng.random(log1p_z.shape) < max(missed, OUTLIERS)
    blurred = log1p_z + blur * _noise(log1p_z.shape, rng)
    others = rng.choice(log1p_z.ravel(), outlier.sum())
    blurred[outlier] = others + 0.4 * log1p_z.std() * rng.standard_normal(len(others))
    return np.asarray(np.abs(blurred))


def _noise(shape: tuple[int, ...], rng: np.random.Generator) -> Array:
    return np.asarray(0.8 * rng.standard_t(3, shape).clip(-12, 12))

"""Widen the templates' posteriors for what the models get wrong."""

from collections.abc import Iterable

import numpy as np

from annzplus.arrays import Array
from annzplus.templates.curve import Curve
from annzplus.templates.settings import TemplateSettings


def missed_share(log1p_z: Array, known: Array, settings: TemplateSettings) -> float:
    """The share of the labels that lie far from all their galaxy's draws.

    `log1p_z` is (rows, draws), and `known` is ln(1 + z) or NaN. Few labels say little, so the share
    is drawn towards the usual one.
    """
    missed = np.abs(log1p_z - known[:, None]).min(axis=1) > settings.miss
    labels, prior = np.isfinite(known).sum(), settings.prior_labels
    return float((missed.sum() + prior * settings.outliers) / (labels + prior))


def widened(
    log1p_z: Array,
    curves: Iterable[Curve],
    missed: float,
    settings: TemplateSettings,
    rng: np.random.Generator,
) -> Array:
    """The (rows, draws) of ln(1 + z), blurred, and with some moved to other galaxies' redshifts."""
    width = np.median([curve.width / curve.centre for curve in curves])
    blur = settings.blur * max(width, settings.narrowest_band)
    moved = log1p_z + blur * rng.standard_t(3, log1p_z.shape).clip(-12, 12)
    outlier = rng.random(log1p_z.shape) < max(missed, settings.outliers)
    others = rng.choice(log1p_z.ravel(), outlier.sum())
    moved[outlier] = rng.normal(others, settings.outlier_spread * log1p_z.std())
    return np.asarray(np.abs(moved))

"""Draws from each galaxy's posterior over a set of models, whose amplitudes are fitted."""

import math
from typing import NamedTuple

import numpy as np

from annzplus.arrays import Array
from annzplus.templates.settings import TemplateSettings

# Models are drawn in two stages: a run of this many neighbours in redshift, and then one of them.
RUN = 32
ROWS_AT_ONCE = 4


class Draws(NamedTuple):
    """(rows, draws) indices of models: by the photometry alone, and given any known redshift.

    `evidence` is ln of each row's mean likelihood, which is 0 for a perfect fit of every model.
    """

    blind: Array
    informed: Array
    evidence: Array


def draw_models(
    flux: Array,
    precision: Array,
    known: Array,
    models: Array,
    prior: Array,
    log1p_z: Array,
    draws: int,
    settings: TemplateSettings,
    rng: np.random.Generator,
) -> Draws:
    """`flux` and `precision` are (rows, bands), and `known` is ln(1 + z) or NaN.

    `models` is (bands, models) in order of `log1p_z`, their ln(1 + z), and in whole runs.
    """
    freedom = settings.freedom
    squares, runs = np.square(models), log1p_z.reshape(-1, RUN)
    centre, width = runs.mean(axis=1), np.hypot(settings.label_error, runs.std(axis=1))
    prior = prior.astype(np.float32).reshape(-1, RUN)
    weighted, precision = (flux * precision).astype(np.float32), precision.astype(np.float32)
    total = (freedom + (flux * weighted).sum(axis=1, keepdims=True)).astype(np.float32)
    power = (1 - freedom - (precision > 0).sum(axis=1, keepdims=True)).astype(np.float32) / 2
    picked = np.empty((2, len(flux), draws), np.intp)
    evidence = np.empty(len(flux))
    buffers = np.empty((3, ROWS_AT_ONCE, models.shape[1]), np.float32)
    for start in range(0, len(flux), ROWS_AT_ONCE):
        rows = slice(start, start + ROWS_AT_ONCE)
        value, norm, positive = buffers[:, : len(flux[rows])]
        # With the best amplitude, chi² = f·f - (f·m)² / m·m.
        np.matmul(weighted[rows], models, out=value)
        np.matmul(precision[rows], squares, out=norm)
        value *= value.clip(0, np.inf, out=positive)
        value /= norm
        np.subtract(total[rows], value, out=value)
        np.log(value.clip(freedom, np.inf, out=value), out=value)
        best = value.min(axis=1, keepdims=True)
        value -= best
        value *= power[rows]
        np.exp(value.clip(-45, 0, out=value), out=value)
        posterior = value.reshape(len(value), -1, RUN)
        posterior *= prior
        mass = (posterior @ np.ones(RUN, np.float32)).astype(float)
        evidence[rows] = np.log(mass.sum(axis=1)) + (power[rows] * (best - np.log(freedom)))[:, 0]
        picked[:, rows] = _pick(posterior, mass, draws, rng)
        if np.isfinite(known[rows]).any():
            offset = (known[rows, None] - centre) / width
            match = np.exp(-0.5 * np.fmin(np.square(offset), 100)) / (
                math.sqrt(2 * math.pi) * width
            )
            picked[1, rows] = _pick(posterior, mass * (match + settings.wrong_labels), draws, rng)
    return Draws(picked[0], picked[1], evidence)


def _pick(posterior: Array, mass: Array, draws: int, rng: np.random.Generator) -> Array:
    """Evenly spaced quantiles of the runs' `mass`, and a random model from each such run."""
    cumulative = mass.cumsum(axis=1)
    levels = (np.arange(draws) + rng.random((len(mass), 1))) / draws * cumulative[:, -1:]
    run = np.array([np.searchsorted(*pair) for pair in zip(cumulative, levels, strict=True)])
    within = posterior[np.arange(len(mass))[:, None], run].cumsum(axis=2)
    level = rng.random((*run.shape, 1), np.float32) * within[..., -1:]
    return np.asarray(run * RUN + (within < level).sum(axis=2))

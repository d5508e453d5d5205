"""Draws from each galaxy's posterior over a set of models, whose amplitudes are fitted."""

import math
from typing import NamedTuple

import numpy as np

from annzplus.arrays import Array
from annzplus.templates.kernel import LANES, RUN, TILE, sum_runs
from annzplus.templates.settings import TemplateSettings

ROWS_AT_ONCE = 24


class Draws(NamedTuple):
    """(rows, draws) indices of models: by the photometry alone, and given any known redshift.

    `evidence` is ln of each row's mean likelihood, which is 0 for a perfect fit of every model.
    `near` is the blind posterior's probability within `miss` of the known ln(1 + z), or NaN.
    """

    blind: Array
    informed: Array
    evidence: Array
    near: Array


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

    `models` is (bands, models) in order of `log1p_z`, their ln(1 + z), and in whole runs. A draw
    picks a run of neighbours in redshift, and then one of them.
    """
    runs = log1p_z.reshape(-1, RUN)
    centre, width = runs.mean(axis=1), np.hypot(settings.label_error, runs.std(axis=1))
    centre, width = centre.astype(np.float32), width.astype(np.float32)
    candidates = _Runs.of(models, prior, settings.freedom)
    picked = np.empty((2, len(flux), draws), np.intp)
    evidence, near = np.empty(len(flux)), np.full(len(flux), np.nan)
    for start in range(0, len(flux), ROWS_AT_ONCE):
        rows = slice(start, start + ROWS_AT_ONCE)
        mass = candidates.masses(flux[rows], precision[rows])
        total = mass.sum(axis=1)
        evidence[rows] = np.log(total)
        picked[:, rows] = candidates.pick(flux[rows], precision[rows], mass, draws, rng)
        if (has := np.isfinite(known[rows])).any():
            own, mass = start + np.flatnonzero(has), mass[has]
            offset = known[own, None].astype(np.float32) - centre
            near[own] = mass.sum(axis=1, where=np.abs(offset) < settings.miss) / total[has]
            match = np.exp(-0.5 * np.fmin(np.square(offset / width), 100))
            mass *= match / (math.sqrt(2 * math.pi) * width) + settings.wrong_labels
            picked[1, own] = candidates.pick(flux[own], precision[own], mass, draws, rng)
    return Draws(picked[0], picked[1], evidence, near)


class _Runs(NamedTuple):
    """The models in two arrangements.

    models, prior:     (runs, bands, RUN) and (runs, RUN).
    tiles, tile_prior: (tiles, 2, bands, TILE) fluxes and their squares, and (tiles, TILE).
    """

    models: Array
    prior: Array
    tiles: Array
    tile_prior: Array
    freedom: int

    @classmethod
    def of(cls, models: Array, prior: Array, freedom: int) -> "_Runs":
        def tiled(values: Array, padding: float) -> Array:
            values = np.pad(values, [(0, 0), (0, -len(prior) % TILE)], constant_values=padding)
            values = values.reshape(len(values), -1, LANES, RUN).transpose(1, 0, 3, 2)
            return np.ascontiguousarray(values).reshape(len(values), -1, TILE)

        models, prior = models.astype(np.float32), prior.astype(np.float32)
        tiles = tiled(models, 1)
        return cls(
            np.ascontiguousarray(models.reshape(len(models), -1, RUN).swapaxes(0, 1)),
            prior.reshape(-1, RUN),
            np.stack([tiles, np.square(tiles)], axis=1),
            tiled(prior[None], 0)[:, 0],
            freedom,
        )

    def terms(self, flux: Array, precision: Array) -> tuple[Array, Array, Array]:
        """The (2, rows, bands) weights of the models and their squares, and as for `sum_runs`."""
        total = self.freedom + (precision * flux**2).sum(axis=1)
        degrees = self.freedom - 1 + (precision > 0).sum(axis=1)
        weights = np.array([flux * precision, precision], np.float32)
        return weights, total.astype(np.float32), degrees

    def masses(self, flux: Array, precision: Array) -> Array:
        """The (rows, runs) sums of prior times likelihood."""
        weights, total, degrees = self.terms(flux, precision)
        products = np.empty((2, len(flux), TILE), np.float32)
        mass = np.empty((len(self.tiles), len(flux), LANES))
        for tile, prior, own in zip(self.tiles, self.tile_prior, mass, strict=True):
            np.matmul(weights, tile, out=products)
            sum_runs(products, total, degrees, float(self.freedom), prior, own)
        return mass.swapaxes(0, 1).reshape(len(flux), -1)[:, : len(self.models)]

    def pick(
        self, flux: Array, precision: Array, mass: Array, draws: int, rng: np.random.Generator
    ) -> Array:
        """Evenly spaced quantiles of the runs' `mass`, and a random model from each such run."""
        cumulative = mass.cumsum(axis=1)
        levels = (np.arange(draws) + rng.random((len(mass), 1))) / draws * cumulative[:, -1:]
        run = np.array([np.searchsorted(*pair) for pair in zip(cumulative, levels, strict=True)])
        (weights, total, degrees), models = self.terms(flux, precision), self.models[run]
        overlap = np.einsum("rb,rdbm->rdm", weights[0], models).clip(0, np.inf)
        norm = np.einsum("rb,rdbm->rdm", weights[1], np.square(models))
        misfit = np.log(np.maximum(total[:, None, None] - overlap**2 / norm, self.freedom))
        misfit = (misfit - misfit.min(axis=2, keepdims=True)) * np.float32(degrees[:, None, None])
        within = (np.exp(-0.5 * np.minimum(misfit, 90)) * self.prior[run]).cumsum(axis=2)
        level = rng.random((*run.shape, 1), np.float32) * within[..., -1:]
        return np.asarray(run * RUN + (within < level).sum(axis=2))

"""A committee's templates at its own redshifts: properties, joint draws and best models."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from scipy.special import ndtri

from annzplus.arrays import Array, Arrays
from annzplus.catalogue.fluxes import POGSON
from annzplus.catalogue.ids import photometry_keys, scrambled
from annzplus.catalogue.measurements import Measurements
from annzplus.model.estimates import Estimates
from annzplus.model.flags import NO_ESTIMATE, NO_MODEL, NO_REDSHIFT
from annzplus.model.mixture.summaries import quantiles
from annzplus.model.properties.availability import rest_curves, template_state
from annzplus.model.properties.grid import ModelGrid, grid_of
from annzplus.model.properties.posterior import (
    FittedPhotometry,
    Posterior,
    photometry_of,
    posterior,
)
from annzplus.model.properties.settings import PROPERTIES, PropertySettings
from annzplus.model.property_columns import PHYSICAL, UVJ, absolute_columns, descriptions
from annzplus.nn.threads import one_thread
from annzplus.templates.library import library
from annzplus.templates.misfit import chance_of
from annzplus.templates.models import REDSHIFTS

if TYPE_CHECKING:
    from annzplus.model.committee import Committee

# Nearer than this, a redshift says nothing of the distance.
NEAREST = 1e-4


class BestModel(NamedTuple):
    """The model of least χ² for one row at one redshift.

    flux:                 (fitted bands,) in µJy.
    wavelength, spectrum: observed ångströms, and f_nu in µJy without the bands' zero points.
    """

    flux: Array
    wavelength: Array
    spectrum: Array
    chi2: float
    log_mass: float


class Fitter:
    """Nothing slow happens until the first rows are given."""

    def __init__(
        self,
        committee: Committee,
        rest_frame: Sequence[str] = (),
        settings: PropertySettings = PROPERTIES,
    ) -> None:
        self.committee, self.settings, self.state = committee, settings, template_state(committee)
        self.absolute = absolute_columns(rest_frame)
        self.names = [*descriptions(), *self.absolute]
        self.curves = [*rest_curves(UVJ), *rest_curves(rest_frame)]

    @cached_property
    def grid(self) -> ModelGrid:
        return grid_of(self.state)

    @one_thread()
    def photometry(self, rows: Measurements) -> FittedPhotometry:
        """The rows' AB fluxes in `state.bands`, whose curves are `state.curves`."""
        record, names = self.committee.template_record, self.committee.photometry.bands
        assert record and record.ab_offset is not None
        bands = np.array([names.index(band) for band in self.state.bands])
        with np.errstate(all="ignore"):
            return photometry_of(self.grid, rows, bands, record.ab_offset)

    @one_thread()
    def best_model(self, row: Measurements, z: float) -> BestModel:
        """For a single `row`. Its mass is the median of the models drawn at that redshift."""
        at = np.clip([[z]], NEAREST, REDSHIFTS[-1]).repeat(self.settings.quantiles, axis=1)
        found = self._posterior(self.photometry(row), at, self._even_levels(1))
        model = found.model[0, 0, -1]
        scale = found.amplitude[0, 0, -1] / self.grid.peak[model]
        return BestModel(
            flux=found.best_flux[0, 0],
            wavelength=library().wavelength * (1 + REDSHIFTS[self.grid.shift(model)]),
            spectrum=self.grid.templates.spectrum(model) * scale,
            chi2=float(found.chi2[0, 0]),
            log_mass=float(_quantiles(found.physical[0], 0.5)[0][0]),
        )

    @one_thread()
    def added_to(
        self, estimates: Estimates, rows: Measurements, known: Array | None = None
    ) -> Estimates:
        """The `estimates` of the rows with their properties, and with the flag of a bad fit."""
        photometry, count = self.photometry(rows), self.settings.quantiles
        flags, bands = estimates.columns["flags"], (photometry.precision > 0).sum(axis=1)
        fitted = _can_be_fitted(photometry, flags)
        z = self._redshifts(estimates, known, fitted, (np.arange(count) + 0.5) / count)
        found = self._posterior(photometry.take(fitted), z, self._even_levels(len(z)))

        star = flags[fitted] & NO_REDSHIFT > 0
        columns = {name: np.where(star, np.nan, v) for name, v in self._columns(found).items()}
        columns["chi2"] = found.chi2.min(axis=1)
        columns = {name: _spread(values, fitted) for name, values in columns.items()}
        columns["bands_fitted"] = np.where(fitted, bands, 0).astype(np.int16)

        chance = chance_of(columns["chi2"], bands, self.state.settings.freedom)
        misfit = chance < self.state.least_chance
        columns["flags"] = (flags | NO_MODEL * misfit).astype(flags.dtype)
        columns["reliable"] = estimates.columns["reliable"] & ~misfit
        return Estimates(estimates.columns | columns, estimates.densities)

    @one_thread()
    def draw(
        self, estimates: Estimates, rows: Measurements, known: Array | None, draws: int, seed: int
    ) -> Arrays:
        """(rows, draws) independent redshifts, and properties given each."""
        photometry, flags = self.photometry(rows), estimates.columns["flags"]
        # A row's random numbers come from its own photometry, and so not from its place.
        keys = scrambled(photometry_keys(rows.value, len(rows)), seed)
        streams = keys[:, None] + scrambled(np.arange(5 * draws, dtype=np.uint64), seed)
        bits = scrambled(streams.ravel(), 0).reshape(len(rows), 5, draws) >> np.uint64(41)
        uniform = (bits.swapaxes(0, 1) + 0.5) / 2**23

        with np.errstate(all="ignore"):
            z = estimates.densities.draw(uniform[0].T).T.astype(float)
        z = _fixed(z.clip(0, None), known)
        fitted = _can_be_fitted(photometry, flags) & (flags & NO_REDSHIFT == 0)
        at = z[fitted].clip(NEAREST, REDSHIFTS[-1])
        found = self._posterior(photometry.take(fitted), at, uniform[1, fitted, :, None])
        noise = self._scatter(found)[..., None] * ndtri(uniform[2:, fitted])
        values = found.physical[..., 0] + noise
        values[2] = values[2].clip(0, None)
        drawn = {name: _spread(one, fitted) for name, one in zip(PHYSICAL, values, strict=True)}
        return {"redshift": z} | drawn

    def _posterior(self, photometry: FittedPhotometry, z: Array, levels: Array) -> Posterior:
        return posterior(self.grid, photometry, z, levels, self.settings)

    def _redshifts(
        self, estimates: Estimates, known: Array | None, fitted: Array, levels: Array
    ) -> Array:
        z = quantiles(estimates.densities.take(fitted), levels)
        return _fixed(z, None if known is None else known[fitted]).clip(NEAREST, REDSHIFTS[-1])

    def _even_levels(self, rows: int) -> Array:
        """Evenly spaced, and different at each redshift, in case these are all one."""
        shape = self.settings.draws, self.settings.quantiles
        levels = (np.arange(np.prod(shape), dtype=np.float32).reshape(shape).T + 0.5) / np.prod(
            shape
        )
        return np.broadcast_to(levels, (rows, *levels.shape))

    def _scatter(self, found: Posterior) -> Array:
        """The (3, rows) errors that the drawn models lack: of the library, and of the amplitude."""
        signal = (found.photometry.precision * found.photometry.measured**2).sum(axis=1)
        amplitude = np.outer([1, 1, 0], 1 / (np.log(10) * np.sqrt(signal.clip(0.25))))
        return np.asarray(np.hypot(np.array(self.settings.scatter)[:, None], amplitude))

    def _columns(self, found: Posterior) -> Arrays:
        columns = {}
        physical = zip(PHYSICAL, found.physical, self._scatter(found), strict=True)
        for name, values, scatter in physical:
            low, middle, high = _quantiles(values, 0.16, 0.5, 0.84)
            columns[name] = middle
            columns[f"{name}_low68"] = middle - np.hypot(middle - low, scatter)
            columns[f"{name}_high68"] = middle + np.hypot(high - middle, scatter)
        columns["av_low68"] = columns["av_low68"].clip(0, None)

        u, v, j, *others = self._magnitudes(found)
        rest = {"rest_u_v": u - v, "rest_v_j": v - j} | dict(
            zip(self.absolute, others, strict=True)
        )
        # The mean of the middle half is as safe from a second peak as the median, and less noisy.
        quarter = found.z.shape[1] // 4
        for name, values in rest.items():
            columns[name] = np.sort(values, axis=1)[:, quarter:-quarter].mean(axis=1)
        return columns

    def _magnitudes(self, found: Posterior) -> Array:
        """The drawn models' mean (curves, rows, redshifts) absolute magnitudes.

        Each follows the residuals of the bands that see about the same light, so that a colour
        which is measured is not confined to the library's.
        """
        photometry, fitted, settings = found.photometry, found.fitted, self.settings
        weight = fitted * photometry.precision[:, None].astype(np.float32)
        pull = weight * (photometry.measured[:, None].astype(np.float32) - fitted)
        weight *= fitted
        zero_point = np.float32(settings.own_zero_points * self.state.parameters["zero_point"])
        centres = np.log([curve.centre for curve in self.state.curves])
        seen = np.float32(centres - np.log1p(found.z)[..., None])
        magnitudes = self.grid.absolute(self.curves).take(found.galaxy, axis=1)
        magnitudes -= np.float32(2.5) * found.log_scale
        magnitudes = np.einsum("crzd->crz", magnitudes[..., :-1]) / settings.draws
        for curve, values in zip(self.curves, magnitudes, strict=True):
            distance = np.square((seen - float(np.log(curve.centre))) / settings.reach)
            near = np.exp(-0.5 * distance.clip(0, 60))
            excess = np.einsum("rzb,rzb->rz", near, pull) / (
                np.einsum("rzb,rzb->rz", near, weight) + settings.misfit**-2
            )
            offset = np.einsum("rzb,b->rz", near, zero_point) / near.sum(axis=2)
            values -= float(POGSON) * (np.log1p(excess.clip(-0.7, 2)) + offset)
        return np.asarray(magnitudes)


def _can_be_fitted(photometry: FittedPhotometry, flags: Array) -> Array:
    return np.asarray((photometry.measured > 0).any(axis=1) & (flags & NO_ESTIMATE == 0))


def _fixed(z: Array, known: Array | None) -> Array:
    """The (rows, any) redshifts, replaced in the rows that have a known one."""
    return z if known is None else np.where(known[:, None] > 0, known[:, None], z)


def _spread(values: Array, rows: Array) -> Array:
    """The values of some `rows` among NaN for the others."""
    spread = np.full((len(rows), *values.shape[1:]), np.nan, np.float32)
    spread[rows] = values
    return spread


def _quantiles(values: Array, *levels: float) -> list[Array]:
    """Over each row's drawn models, from (rows, redshifts, draws + 1) values."""
    count = values.shape[1] * (values.shape[2] - 1)
    ordered = np.sort(values[..., :-1].reshape(len(values), count), axis=1)
    places = [divmod(level * count - 0.5, 1) for level in levels]
    return [
        (1 - part) * ordered[:, int(at)] + part * ordered[:, int(at) + 1] for at, part in places
    ]

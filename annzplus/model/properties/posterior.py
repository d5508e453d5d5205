"""Models drawn for each row at given redshifts. Properties, draws and figures all come from it."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from annzplus.arrays import Array
from annzplus.catalogue.fluxes import ab_fluxes
from annzplus.catalogue.measurements import Measurements
from annzplus.model.properties.grid import ModelGrid, first_shift, log_dimming
from annzplus.model.properties.kernel import compare
from annzplus.model.properties.settings import PropertySettings
from annzplus.templates.models import GROUPS
from annzplus.templates.photometry import completed, prepare


class FittedPhotometry(NamedTuple):
    """(rows, bands) AB fluxes in the fitted bands, NaN where not observed.

    flux, error: in µJy.
    precision:   the inverse variance with the models' own error, and 0 where a band is not fitted.
    bin:         (rows,) of brightness.
    """

    flux: Array
    error: Array
    precision: Array
    bin: Array

    @property
    def measured(self) -> Array:
        """The fluxes, with 0 where a band is not fitted."""
        return np.where(self.precision > 0, self.flux, 0)

    def take(self, rows: Array) -> "FittedPhotometry":
        return FittedPhotometry(*(array[rows] for array in self))


def photometry_of(
    grid: ModelGrid, rows: Measurements, bands: Array, ab_offset: Array
) -> FittedPhotometry:
    """`bands` are the indices of the fitted bands among those of the `rows`."""
    state = grid.state
    pivot = np.full(len(rows.value), np.nan)
    pivot[bands] = [curve.pivot for curve in state.curves]
    flux, error = (values[bands].T for values in ab_fluxes(rows, pivot, ab_offset))
    # An error that the catalogue lacks must not come from the rows that happen to be here.
    error[np.isnan(rows.error[bands].T)] = np.nan
    centres = np.array([curve.centre for curve in state.curves])
    fluxes = prepare(flux, error, centres, state.band_weight, state.depth)
    error = np.where(fluxes.observed, completed(flux, error, state.depth), np.nan)
    variance = grid.templates.variances(flux, error).sum(axis=0)
    variance += (state.settings.property_floor * flux) ** 2
    precision = np.where(np.isfinite(variance) & state.usable, 1 / variance, 0)
    return FittedPhotometry(
        flux, error, precision, np.searchsorted(state.edges, np.nan_to_num(fluxes.magnitude))
    )


@dataclass(frozen=True)
class Posterior:
    """For each row and each of its (rows, redshifts) `z`, some drawn models and then the best.

    model, amplitude: (rows, redshifts, draws + 1). An amplitude is the brightest band's µJy.
    fitted:           (rows, redshifts, bands) the drawn models' mean fluxes in µJy.
    """

    grid: ModelGrid
    photometry: FittedPhotometry
    z: Array
    model: Array
    amplitude: Array
    fitted: Array

    @cached_property
    def galaxy(self) -> Array:
        return np.asarray(self.grid.galaxy[self.model])

    @cached_property
    def log_scale(self) -> Array:
        """log of the nominal mass of each model, at the row's own redshift."""
        dimming = log_dimming(self.z).astype(np.float32)[..., None]
        return np.asarray(np.log10(self.amplitude) + self.grid.log_scale[self.model] + dimming)

    @property
    def physical(self) -> Array:
        """The (3, rows, redshifts, draws + 1) log mass, log SFR and A_V."""
        values = self.grid.physical.take(self.galaxy, axis=1)
        values[:2] += self.log_scale
        return np.asarray(values)

    @cached_property
    def best_flux(self) -> Array:
        """The (rows, redshifts, bands) µJy of the model of least χ²."""
        flux = self.grid.flux.take(self.model[..., -1], axis=0)
        return np.asarray(flux * self.amplitude[..., -1:])

    @property
    def chi2(self) -> Array:
        """Its (rows, redshifts) χ²."""
        residual = self.photometry.measured[:, None] - self.best_flux
        return np.asarray((self.photometry.precision[:, None] * residual**2).sum(axis=2))


def posterior(
    grid: ModelGrid,
    photometry: FittedPhotometry,
    z: Array,
    levels: Array,
    settings: PropertySettings,
) -> Posterior:
    """Draw a model for each of the (rows, redshifts, draws) uniform `levels`."""
    flux = photometry.measured
    # In units of each row's own size, single precision suffices for any flux.
    unit = np.abs(flux).max(axis=1, keepdims=True) + 1e-30
    precision = np.where(
        photometry.precision > 0, (photometry.precision * unit**2).clip(1e-12, 1e12), 0
    )
    draws = levels.shape[2]
    arrays = flux / unit, precision, levels.reshape(z.size, draws)
    rows = tuple(np.array(array, np.float32, order="C") for array in arrays)

    model = np.empty((z.size, draws + 1), np.intp)
    amplitude = np.empty(model.shape, np.float32)
    fitted = np.zeros((z.size, flux.shape[1]), np.float32)
    row, shift = np.arange(z.size) // z.shape[1], first_shift(z).ravel()
    # Cases of one redshift follow each other, so that its models stay in the processor's cache.
    order = np.argsort(shift.astype(np.int16), kind="stable")
    cases, bins = (
        np.column_stack([order, row[order], shift[order]]),
        photometry.bin[row[order]],
    )
    freedom, found = round(grid.state.settings.freedom), (model, amplitude, fitted)
    for index in np.unique(photometry.bin):
        some, candidates = cases[bins == index], grid.candidates(index, settings)
        compare(rows, some, grid.flux, candidates, GROUPS, freedom, found)

    unit = unit.astype(np.float32)[..., None]
    return Posterior(
        grid,
        photometry,
        z,
        model.reshape(*z.shape, draws + 1),
        amplitude.reshape(*z.shape, draws + 1).clip(1e-6, None) * unit,
        fitted.reshape(*z.shape, flux.shape[1]) * (unit / max(draws, 1)),
    )

"""A catalogue's fluxes as the fit needs them: with errors everywhere, and one brightness a row."""

from dataclasses import dataclass, replace

import numpy as np

from annzplus.arrays import Array
from annzplus.catalogue.units import MICROJANSKY


@dataclass(frozen=True)
class Fluxes:
    """(rows, bands) arrays, in units of each row's brightness, with no flux where not `observed`.

    magnitude: (rows,) the brightness, as an AB magnitude.
    colours:   (rows, a few) smooth measures of the spectrum's shape.
    """

    flux: Array
    error: Array
    observed: Array
    magnitude: Array
    colours: Array

    def take(self, rows: Array) -> "Fluxes":
        return Fluxes(*(array[rows] for array in vars(self).values()))

    def only(self, bands: Array) -> "Fluxes":
        """The other bands count as unobserved, except in rows that have nothing else."""
        observed = self.observed & bands
        return replace(
            self, observed=observed | self.observed & ~observed.any(axis=1, keepdims=True)
        )

    @property
    def brightness(self) -> Array:
        """The (rows, 1) unit of the fluxes, in microjanskys."""
        return np.asarray(10 ** (0.4 * (MICROJANSKY - self.magnitude[:, None])))

    @property
    def features(self) -> Array:
        """What the labels may have been selected by, other than redshift."""
        return np.column_stack([self.magnitude, self.colours])


def brightness_weights(flux: Array, error: Array) -> Array:
    """Each band's weight in the brightness. The deep and complete bands say most about it."""
    observed = np.isfinite(flux)
    typical = np.nanmedian(np.where(flux > 0, flux, np.nan), axis=0)
    noise = np.nanmedian(np.where(observed, completed(flux, error), np.nan), axis=0)
    weight = observed.mean(axis=0) ** 2 * typical / (noise**2 + (0.1 * typical) ** 2)
    return np.asarray(weight / weight.sum())


def prepare(
    flux: Array, error: Array, wavelength: Array, weight: Array, depth: Array | None = None
) -> Fluxes:
    """From (rows, bands) microjanskys, and each band's `weight` in the brightness."""
    observed, filled = np.isfinite(flux), _filled(flux, wavelength)
    error = np.where(observed, completed(flux, error, depth), 0)
    brightness = np.maximum(filled @ weight, np.sqrt(error**2 @ weight**2))[:, None]
    groups = np.array_split(np.argsort(wavelength), min(len(wavelength), 6))
    levels = [np.arcsinh(10 * (filled[:, bands] / brightness).mean(axis=1)) for bands in groups]
    return Fluxes(
        flux=np.where(observed, flux, 0) / brightness,
        # The limits keep the inverse variances finite in single precision.
        error=(error / brightness).clip(1e-6, 1e6),
        observed=observed,
        magnitude=MICROJANSKY - 2.5 * np.log10(brightness[:, 0]),
        colours=np.diff(levels, axis=0).T,
    )


def depths(flux: Array, error: Array) -> Array:
    """The (2, bands) error of the faint detections, and the least error of a non-detection."""
    found = []
    for values, errors in zip(flux.T, error.T, strict=True):
        limit, faint = np.quantile(values[values > 0], [0.02, 0.25])
        near = np.isfinite(errors) & (errors > 0) & (values <= faint)
        noise = np.median(errors[near]) if near.any() else 0.15 * limit
        found.append((noise, np.hypot(1.5 * noise, 0.6 * limit)))
    return np.array(found).T


def completed(flux: Array, error: Array, depth: Array | None = None) -> Array:
    """Errors for the fluxes that have none, from the `depths` of these rows or of others."""
    noise, undetected = depths(flux, error) if depth is None else depth
    error = np.where(np.isfinite(error) & (error > 0), error, noise)
    # A flux of exactly zero is a non-detection: anything up to the faintest detections.
    return np.where(flux == 0, np.maximum(error, undetected), error)


def _filled(flux: Array, wavelength: Array) -> Array:
    """Gaps as the mean of the nearest observed bands. Only the prior sees these."""
    nearness = 1 / (np.abs(np.log(wavelength[:, None] / wavelength)) + 0.01) ** 3
    observed = np.isfinite(flux)
    return np.where(observed, flux, np.nan_to_num(flux) @ nearness / (observed @ nearness))

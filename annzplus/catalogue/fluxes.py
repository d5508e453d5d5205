"""Between magnitudes and fluxes."""

from dataclasses import replace

import numpy as np

from annzplus.arrays import Array
from annzplus.catalogue import units
from annzplus.catalogue.measurements import MEASURED, UNDETECTED, Kind, Measurements
from annzplus.errors import UserError

# Magnitudes per natural logarithm of flux.
POGSON = 2.5 / np.log(10)


def fluxes(measurements: Measurements) -> tuple[Array, Array]:
    """The (bands, rows) fluxes and errors, NaN where there is none. Magnitude 0 is a flux of 1."""
    if measurements.kind == "flux":
        return measurements.value, measurements.error
    flux = np.exp(measurements.value.clip(-200, 200) / -POGSON)
    return flux, flux * measurements.error.clip(0, 1e9) / POGSON


def magnitudes(measurements: Measurements) -> tuple[Array, Array]:
    """The reverse of `fluxes`. A flux that is not positive has no magnitude."""
    if measurements.kind == "magnitude":
        return measurements.value, measurements.error
    flux = np.where(measurements.value > 0, measurements.value, np.nan)
    return -POGSON * np.log(flux), POGSON * measurements.error / flux


def with_fluxes(measurements: Measurements, flux: Array, error: Array) -> Measurements:
    """The same rows with other fluxes, on the scale of `fluxes`, in their own kind.

    Among magnitudes, a measured flux that is no longer positive becomes a non-detection.
    """
    changed = replace(measurements, kind="flux", value=flux, error=error)
    if measurements.kind == "flux":
        return changed
    value, error = magnitudes(changed)
    state = measurements.state.copy()
    state[(state == MEASURED) & np.isnan(value)] = UNDETECTED
    return replace(measurements, value=value, error=error, state=state)


def fainter(rows: Measurements, offsets: Array) -> Measurements:
    """The same rows with each band fainter by its offset, in magnitudes."""
    if rows.kind == "magnitude":
        return replace(rows, value=rows.value + offsets[:, None])
    factor = np.exp(offsets / -POGSON)[:, None]
    return replace(rows, value=rows.value * factor, error=rows.error * factor)


def converted(measurements: Measurements, kind: Kind, gains: Array) -> Measurements:
    """The same rows as another `kind`, with each band's `fluxes` times its gain.

    An undetected magnitude becomes a flux of 0, which is what catalogues of fluxes hold there.
    """
    if measurements.kind == kind and (gains == 1).all():
        return measurements
    flux, error = (array * gains[:, None] for array in fluxes(measurements))
    state = measurements.state
    if kind == "flux" != measurements.kind:
        faint = (state == UNDETECTED) & measurements.usable
        flux[faint], state = 0, np.where(faint, MEASURED, state)
    return with_fluxes(replace(measurements, kind=kind, state=state), flux, error)


def microjanskys(
    measurements: Measurements, wavelength: Array, ab_offset: Array | float = 0.0
) -> Array:
    """For each band, the AB microjanskys in one unit of `fluxes`.

    `wavelength` is each band's pivot in Å, and NaN for a band that is not wanted, which gets NaN.
    `ab_offset` is each band's AB magnitude less its own: that of Vega for a Vega band, or else 0.
    """
    scale = np.where(np.isnan(wavelength), np.nan, 10 ** (-0.4 * np.asarray(ab_offset, float)))
    if measurements.kind == "magnitude":
        return np.asarray(scale * 10 ** (0.4 * units.MICROJANSKY))
    for band in np.flatnonzero(~np.isnan(scale)):
        if not measurements.units or not measurements.units[band]:
            raise UserError(
                "`filters` needs the unit of the fluxes, and the columns carry none. "
                "Give `unit`, such as uJy or nanomaggy, or `zero_point`."
            )
        size = units.require(measurements.units[band])
        scale[band] *= size.scale * wavelength[band] ** size.power
    return scale


def ab_fluxes(
    measurements: Measurements, wavelength: Array, ab_offset: Array | float = 0.0
) -> tuple[Array, Array]:
    """The (bands, rows) AB fluxes and errors in µJy. The arguments are those of `microjanskys`.

    An unobserved band is NaN, and so is an error that the catalogue lacks. A non-detection is a
    flux of 0 with its own error, or else with the band's depth as these rows show it.
    """
    scale = microjanskys(measurements, wavelength, ab_offset)[:, None]
    flux, error = (scale * array for array in fluxes(measurements))
    for band, undetected in enumerate(measurements.state == UNDETECTED):
        if undetected.any() and not np.isnan(scale[band, 0]):
            error[band, undetected & np.isnan(error[band])] = _depth(flux[band], error[band])
            flux[band, undetected] = 0
    return flux, error


def _depth(flux: Array, error: Array) -> float:
    """The error of a band's faintest tenth or, without errors, the flux of its faintest."""
    if not (flux > 0).any():
        return np.nan
    faint = error[(flux <= np.nanquantile(flux, 0.1)) & (error > 0)]
    return float(np.median(faint) if len(faint) else np.quantile(flux[flux > 0], 0.01))

"""All that the figure of one galaxy shows, as plain numbers."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from annzplus.arrays import Array
from annzplus.catalogue import fluxes, ids
from annzplus.catalogue.measurements import UNDETECTED, Measurements
from annzplus.errors import UserError
from annzplus.model import tables
from annzplus.model.density import Mixture
from annzplus.model.flags import NO_REDSHIFT

if TYPE_CHECKING:
    from annzplus.model.committee import Committee
    from annzplus.model.properties.fitter import Fitter

# p(z) is drawn at so many points, wherever it has this share of its height, and over all but this
# much of its probability at each end.
POINTS, VISIBLE, TAIL = 800, 0.005, 0.02
# The library's pixels are smoothed to a resolution of about 170, or lines would hide the points.
SMOOTHING = np.hanning(7) / np.hanning(7).sum()
MICRON = 1e4
TRAIN_AGAIN = (
    "this committee's file is of an earlier format, and must be trained again to show model "
    "spectra, χ² and masses."
)


class Bands(NamedTuple):
    """(bands,) measurements. The flux is 0 for a non-detection, and NaN where not observed.

    unit:       of the fluxes, or None if they stand for magnitudes, with 0 as a flux of 1.
    wavelength: the (3, bands) blue edge, centre and red edge in µm, if the filters are known.
    """

    names: Sequence[str]
    flux: Array
    error: Array
    unit: str | None
    wavelength: Array | None = None


class Solution(NamedTuple):
    """The best model at a redshift: its spectrum at wavelengths in µm, and its fluxes, in µJy.

    residual: (bands,) in units of the errors that χ² uses; NaN where a band is not fitted.
    """

    wavelength: Array
    spectrum: Array
    flux: Array
    residual: Array
    chi2: float
    log_mass: float


@dataclass(frozen=True)
class Galaxy:
    """columns: its predictions, with `z_spec` if that is known and the class by its name.
    redshifts:  z_phot, the second peak and those asked for, and `solutions` the model at each.
    """

    id: str
    bands: Bands
    columns: dict[str, Any]
    grid: Array
    pdf: Array
    redshifts: list[float]
    solutions: list[Solution]


def as_redshifts(redshifts: Any) -> list[float]:
    """One redshift or several, as the user gave them."""
    try:
        values = np.ravel(np.asarray(redshifts, float))
    except (TypeError, ValueError):
        values = np.array([np.nan])
    if not ((values > 0) & (values <= 15)).all():
        raise UserError(f"the redshifts to show must be numbers above 0 and up to 15: {redshifts}.")
    return [float(z) for z in values]


def written_ids(column: Any) -> pa.Array:
    """IDs as they are written, where a whole number that has become a float is whole again."""
    column = ids.canonical(column) if pa.types.is_floating(column.type) else column
    return pc.utf8_trim_whitespace(column.cast(pa.string())).fill_null("")


def galaxy_of(
    committee: Committee,
    row: Measurements,
    id: str = "",
    z_spec: float = np.nan,
    redshifts: Sequence[float] = (),
) -> Galaxy:
    """From the measurements of one row."""
    estimates, fitter = committee.estimate(row), _fitter(committee)
    if fitter:
        estimates = fitter.added_to(estimates, row)
    named = tables.estimate_columns(committee, estimates.columns)
    columns = pa.table(named).to_pylist()[0] | {"z_spec": z_spec if z_spec >= 0 else None}
    own = [columns.get(name) for name in ("z_phot", "z_second")]
    shown = list(dict.fromkeys(z for z in (*own, *redshifts) if z is not None))
    grid = pdf = np.empty(0)
    if own[0] is not None and columns["z_err"] > 0:
        marked = [*shown, z_spec] if z_spec >= 0 else shown
        grid = _grid(estimates.densities, committee.redshift_range[1], marked)
        pdf = estimates.densities.pdf(grid)[0]
    bands, solutions = _as_measured(committee, row), []
    if fitter:
        bands, precision = _as_fitted(fitter, row)
        star = columns["flags"] & NO_REDSHIFT
        for z in shown if columns["bands_fitted"] else ():
            best = fitter.best_model(row, z)
            residual = np.where(precision > 0, (bands.flux - best.flux) * precision**0.5, np.nan)
            spectrum = best.wavelength / MICRON, np.convolve(best.spectrum, SMOOTHING, "same")
            log_mass = np.nan if star else best.log_mass
            solutions.append(Solution(*spectrum, best.flux, residual, best.chi2, log_mass))
    return Galaxy(id, bands, columns, grid, pdf, shown, solutions)


def lacks_models(committee: Committee) -> bool:
    """Whether it was trained with `filters`, but its file is too old to hold the templates."""
    return bool(committee.template_record and not committee.template_record.state)


def _fitter(committee: Committee) -> Fitter | None:
    if not committee.template_record or lacks_models(committee) or not committee.has_redshifts:
        return None
    from annzplus.model.properties.fitter import Fitter  # with numba and SciPy

    return Fitter(committee)


def _as_fitted(fitter: Fitter, row: Measurements) -> tuple[Bands, Array]:
    """The bands that have curves, in AB µJy, and their weights in χ²."""
    found, curves = fitter.photometry(row), fitter.state.curves
    upper = [curve.wavelength[curve.response >= curve.response.max() / 2] for curve in curves]
    spans = [(half[0], curve.centre, half[-1]) for curve, half in zip(curves, upper, strict=True)]
    wavelength = np.transpose(spans) / MICRON
    bands = Bands(fitter.state.bands, found.flux[0], found.error[0], "µJy", wavelength)
    return bands, found.precision[0]


def _as_measured(committee: Committee, row: Measurements) -> Bands:
    flux, error = (values[:, 0] for values in fluxes.fluxes(row))
    unit = None if row.kind == "magnitude" else ", ".join(dict.fromkeys(filter(None, row.units)))
    flux = np.where(row.state[:, 0] == UNDETECTED, 0, flux)
    return Bands(committee.photometry.bands, flux, error, unit)


def _grid(density: Mixture, highest: float, marked: list[float]) -> Array:
    """From zero, so that a missing solution at low redshift shows, unless p(z) would be a line."""
    z = np.linspace(0, 2 * max(highest, *marked), 4 * POINTS)
    pdf = density.pdf(z)[0]
    inside = np.abs(pdf.cumsum() / pdf.sum() - 0.5) < 0.5 - TAIL
    wanted = [*z[inside | (pdf >= VISIBLE * pdf.max())], *marked]
    low, high = min(wanted) - z[1], max(wanted) + z[1]
    if high - low < 0.08 * high:
        return np.linspace(2 * low - high, 2 * high - low, POINTS)
    return np.linspace(0, 1.12 * high, POINTS)

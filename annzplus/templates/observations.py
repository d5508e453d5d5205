"""The rows and bands of a catalogue that the templates can be fitted to."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from annzplus.arrays import Array
from annzplus.errors import UserError
from annzplus.templates.curve import Curve
from annzplus.templates.models import REDSHIFTS, can_model
from annzplus.templates.photometry import Fluxes, brightness_weights, depths, prepare

FEWEST_BANDS, FEWEST_DETECTIONS = 3, 3


@dataclass(frozen=True)
class Observations:
    """The galaxies that have a detection, in the bands that the library covers.

    rows, bands: masks of those among the catalogue's.
    curves:      of those bands, and `weight` is each one's in a galaxy's brightness.
    depth:       (2, bands) from `depths`.
    as_gaps:     the `fluxes` again, with their non-detections taken as unobserved.
    known:       ln(1 + z) of the label, or NaN.
    stands_for:  the galaxies of the survey that each unlabelled row represents.
    """

    rows: Array
    bands: Array
    curves: dict[str, Curve]
    weight: Array
    depth: Array
    fluxes: Fluxes
    as_gaps: Fluxes
    known: Array
    stands_for: float

    @property
    def labelled(self) -> Array:
        return np.asarray(np.isfinite(self.known))

    @property
    def totals(self) -> Array:
        """The survey's galaxies without a label, and with one."""
        return np.array([self.stands_for * (~self.labelled).sum(), self.labelled.sum()])


def observations(
    flux: Array, error: Array, redshift: Array, curves: Mapping[str, Curve], stands_for: float
) -> Observations:
    """From the arguments of `fit_templates`."""
    detected = np.isfinite(flux) & (flux > 0)
    bands = np.array([can_model(curve) for curve in curves.values()], bool)
    bands &= detected.sum(axis=1) >= FEWEST_DETECTIONS
    if bands.sum() < FEWEST_BANDS:
        raise UserError(
            f"templates need at least {FEWEST_BANDS} bands with a filter below 6 µm and with "
            f"{FEWEST_DETECTIONS} or more detections, and there are {bands.sum()}. Give more bands "
            "their `filters`, or remove the key."
        )
    rows = detected[bands].any(axis=0)
    curves = {name: curves[name] for name, use in zip(curves, bands, strict=True) if use}
    flux, error = flux[bands].T[rows], error[bands].T[rows]
    wavelength = np.array([curve.centre for curve in curves.values()])
    weight = brightness_weights(flux, error)
    return Observations(
        rows=rows,
        bands=bands,
        curves=curves,
        weight=weight,
        depth=depths(flux, error),
        fluxes=prepare(flux, error, wavelength, weight),
        as_gaps=prepare(np.where(flux == 0, np.nan, flux), error, wavelength, weight),
        known=np.log1p(redshift[rows].clip(0, REDSHIFTS[-1])),
        stands_for=stands_for,
    )

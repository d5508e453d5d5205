"""What a fit found, as plain numbers and sentences for a report."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from annzplus.arrays import Array
from annzplus.catalogue.fluxes import POGSON
from annzplus.templates import models
from annzplus.templates.filters import Curve
from annzplus.templates.library import library
from annzplus.templates.photometry import Fluxes
from annzplus.templates.selection import SelectionFunction
from annzplus.templates.settings import SCREENING
from annzplus.templates.templates import Templates

ROWS, EXAMPLES, POINTS = 4000, 6, 400


def summarise(
    templates: Templates,
    covariance: Array,
    fluxes: Fluxes,
    known: Array,
    model: Array,
    curves: Mapping[str, Curve],
) -> dict[str, Any]:
    """The bands and a few galaxies. `model` is (rows, draws), given the `known` ln(1 + z)."""
    some = np.arange(0, len(known), 1 + len(known) // ROWS)
    fluxes, known, model = fluxes.take(some), known[some], model[some, ::4]
    fitted = templates.fitted(fluxes, model)
    chi2 = (templates.precision(fluxes)[:, None] * (fluxes.flux[:, None] - fitted) ** 2).sum(axis=2)
    best = np.arange(len(model)), chi2.argmin(axis=1)
    model, fitted = model[best], fitted[best]
    detected = fluxes.observed & (fluxes.flux > 5 * fluxes.error)

    # An offset that all bands share cannot be told from the galaxies' luminosities.
    zero_point = -POGSON * templates.parameters.zero_point
    zero_point -= np.median(zero_point)
    centring = np.eye(len(curves)) - 1 / len(curves)
    error = POGSON * np.sqrt(np.diag(centring @ covariance @ centring))
    bands, warnings = [], []
    for index, (band, curve) in enumerate(curves.items()):
        rows = detected[:, index]
        residual = -POGSON * np.log(fluxes.flux[rows, index] / fitted[rows, index])
        bands.append({
            "band": band,
            "filter": curve.name,
            "wavelength": curve.centre,
            "zero_point": float(zero_point[index]),
            "zero_point_error": float(error[index]),
            "floor": float(templates.floor[index]),
            "residual": np.quantile(residual, [0.16, 0.5, 0.84]).tolist() if rows.any() else None,
        })  # fmt: skip
        about = f"Band {band!r} does not fit its filter {curve.name!r}"
        if abs(zero_point[index]) > SCREENING.large_offset:
            warnings.append(
                f"{about}: it is {abs(zero_point[index]):.2f} mag "
                f"{'fainter' if zero_point[index] > 0 else 'brighter'} than the templates predict. "
                "The fit allows for that. Check the curve and the zero point, and list the band "
                "under `vega` if it is on the Vega system."
            )
        elif templates.floor[index] > SCREENING.large_floor:
            warnings.append(
                f"{about}: it scatters by {templates.floor[index]:.0%} about the templates. Check "
                "the curve and the unit, and that the sources are galaxies."
            )

    good = np.flatnonzero(detected.sum(axis=1) >= np.median(detected.sum(axis=1)))
    if np.isfinite(known[good]).sum() >= EXAMPLES:
        good = np.append(good[np.isfinite(known[good])][:500], good[np.isnan(known[good])][:500])
    good = good[np.argsort(model[good])]
    shown = np.unique(np.linspace(0.03, 0.97, EXAMPLES) * len(good) // 1).astype(int)
    examples = [
        _example(templates, fluxes.take(row[None]), known[row], model[row], fitted[row], curves)
        for row in good[shown]
    ]
    return {"bands": bands, "examples": examples, "warnings": warnings}


def describe_selection(selection: SelectionFunction, log1p_z: Array, features: Array) -> list[str]:
    """Where the labels stop, from (rows, draws) of the unlabelled galaxies' ln(1 + z)."""
    if not selection.share.any() or not len(log1p_z):
        return []
    if len(selection.share) == 1:
        return ["The labels look like a fair sample of the galaxies."]
    sentences = []
    labelled = selection.share > 0.02 * selection.share.max()
    if np.isfinite(edge := selection.high[labelled, 0].max()):
        sentences.append(
            f"The labels stop at z = {np.expm1(edge):.2f}, and the templates put "
            f"{np.mean(log1p_z > edge):.0%} of the unlabelled galaxies beyond that."
        )
    if np.isfinite(edge := selection.high[labelled, 1].max()):
        sentences.append(
            f"The labels stop near magnitude {edge:.1f}, in a mean of the deepest bands, and "
            f"{np.mean(features[:, 0] > edge):.0%} of the unlabelled galaxies are fainter."
        )
    return sentences or ["The share of galaxies with labels depends on redshift or photometry."]


def describe_misses(missed: float) -> list[str]:
    """A warning if the templates miss many of the known redshifts."""
    warning = (
        f"The templates miss {missed:.0%} of the known redshifts, so they count for little. They "
        "describe galaxies, not quasars or stars. Check the unit, the filters and the redshifts."
    )
    return [warning] * (missed > SCREENING.many_missed)


def _example(
    templates: Templates,
    galaxy: Fluxes,
    known: float,
    model: Array,
    fitted: Array,
    curves: Mapping[str, Curve],
) -> dict[str, Any]:
    z, brightness = float(models.REDSHIFTS[model // models.GROUP]), galaxy.brightness[0]
    spectrum = templates.spectrum(model)
    spectrum *= brightness * fitted.sum() / templates.flux(model).sum()
    wavelength, centres = library().wavelength * (1 + z), [c.centre for c in curves.values()]
    inside = np.flatnonzero((wavelength > 0.7 * min(centres)) & (wavelength < 1.3 * max(centres)))
    parts = np.array_split(inside, min(POINTS, len(inside)))

    def listed(values: Array, present: Array | bool = True) -> list[float | None]:
        return [float(f"{v:.4g}") if v == v else None for v in np.where(present, values, np.nan)]

    return {
        "redshift": z,
        "z_spec": float(np.expm1(known)) if np.isfinite(known) else None,
        "flux": listed(galaxy.flux[0] * brightness, galaxy.observed[0]),
        "error": listed(galaxy.error[0] * brightness, galaxy.observed[0]),
        "model": listed(fitted * brightness),
        "wavelength": listed(np.array([wavelength[part].mean() for part in parts])),
        "spectrum": listed(np.array([spectrum[part].mean() for part in parts])),
    }

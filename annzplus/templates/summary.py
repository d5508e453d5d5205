"""What a fit found, as plain numbers and sentences for a report."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from annzplus.arrays import Array
from annzplus.catalogue.fluxes import POGSON
from annzplus.templates.curve import Curve
from annzplus.templates.photometry import Fluxes
from annzplus.templates.selection import SelectionFunction
from annzplus.templates.settings import SCREENING
from annzplus.templates.templates import Templates

ROWS = 4000


def summarise(
    templates: Templates,
    covariance: Array,
    fluxes: Fluxes,
    model: Array,
    curves: Mapping[str, Curve],
) -> dict[str, Any]:
    """How each band fits. `model` is (rows, draws), given any known redshift."""
    some = np.arange(0, len(model), 1 + len(model) // ROWS)
    fluxes, model = fluxes.take(some), model[some, ::4]
    fitted = templates.fitted(fluxes, model)
    chi2 = (templates.precision(fluxes)[:, None] * (fluxes.flux[:, None] - fitted) ** 2).sum(axis=2)
    fitted = fitted[np.arange(len(model)), chi2.argmin(axis=1)]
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

    return {"bands": bands, "warnings": warnings}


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

"""Fit the templates to a sample, and weigh the redshifts that they give against its labels."""

import json
from dataclasses import replace
from typing import Any

import numpy as np

from annzplus.arrays import Array, Arrays, flatten
from annzplus.catalogue.fluxes import ab_fluxes, microjanskys, with_fluxes
from annzplus.catalogue.measurements import MEASURED, UNOBSERVED, Measurements
from annzplus.catalogue.subsample import MOST_ROWS, joined, subsample
from annzplus.config.photometry import PhotometryConfig
from annzplus.errors import UserError, about
from annzplus.model import classes
from annzplus.model.coverage.novelty import fit_coverage
from annzplus.model.dataset import Dataset
from annzplus.model.teaching.taught import Taught
from annzplus.model.teaching.weights import weigh
from annzplus.nn.threads import one_thread
from annzplus.templates.filters import ab_minus_vega, load_curve
from annzplus.templates.fit import TemplateFit, fit_templates

FEWEST_GALAXIES = 5


def teach(
    labelled: Dataset,
    unlabelled: Measurements | None,
    sample: PhotometryConfig,
    total: int | None = None,
) -> Arrays:
    """The arrays of `Taught`, and the groups `templates` and `taught_coverage` for a committee.

    `unlabelled` may be a subsample of `total` galaxies.
    """
    galaxy_class, fitted = _galaxies(labelled)
    if labelled.class_names and galaxy_class < 0:
        return {}
    rows, stands_for = labelled.measurements.take(fitted), 1.0
    if unlabelled is not None and len(unlabelled):
        if len(unlabelled) > MOST_ROWS:
            total, unlabelled = int(unlabelled.usable.sum()), subsample([unlabelled], "the target")
        stands_for = (total or len(unlabelled)) / len(unlabelled)
        unlabelled = unlabelled.take(unlabelled.usable & ~_among(unlabelled, labelled.measurements))
        rows = joined([rows, unlabelled]) if len(rows) else unlabelled
    if len(rows) < FEWEST_GALAXIES:
        raise UserError(
            f"the templates need at least {FEWEST_GALAXIES} galaxies, with or without redshifts, "
            f"and there are {len(rows)}. Name the survey as the `target`."
        )
    redshift = np.append(labelled.redshift[fitted], np.full(len(rows) - fitted.sum(), np.nan))

    curves, has_curve = {}, np.isin(list(sample.bands), list(sample.filters))
    for band in filter(sample.filters.__contains__, sample.bands):
        with about(f"filters.{band}"):
            curves[band] = load_curve(sample.filters[band])
    pivot = np.array([curves[band].pivot if band in curves else np.nan for band in sample.bands])
    vega = np.array([ab_minus_vega(curves[b]) if b in sample.vega else 0 for b in sample.bands])
    flux, error = (values[has_curve] for values in ab_fluxes(rows, pivot, vega))
    with one_thread():
        fit = fit_templates(
            flux, error, redshift, curves, stands_for=stands_for, check=sample.check
        )
    galaxies = _measurements(fit, rows, has_curve, microjanskys(rows, pivot, vega))

    training, checking, marked = weigh(fit, fitted, labelled.weight)
    summary: dict[str, Any] = fit.summary | {"template_share": training.share}
    summary["left_out"] += [band for band in sample.bands if band not in curves]
    errors = {band["band"]: band["zero_point_error"] for band in summary["bands"]}
    templates = {
        "summary": np.array(json.dumps(summary)),
        "zero_point_error": np.array([errors.get(band, 0.0) for band in sample.bands]),
        "labels": np.array(fitted.sum()),
        "highest_label": np.array(np.nanmax(labelled.redshift, initial=0)),
    }
    # Real galaxies show best where the survey lies, if there are enough of them.
    real = len(galaxies) - fit.flux.shape[1]
    coverage = fit_coverage(galaxies.take(slice(real if real >= 500 else None))).to_arrays()
    taught = Taught(galaxies, training, checking, marked, galaxy_class)
    return taught.to_arrays() | flatten({"templates": templates, "taught_coverage": coverage})


def _galaxies(labelled: Dataset) -> tuple[int, Array]:
    """The class of galaxies, which is the nearest with redshifts, and the rows to fit."""
    known = np.isfinite(labelled.redshift) & ~labelled.simulated & (labelled.weight > 0)
    if not labelled.class_names:
        return -1, known
    medians = {
        owner: np.nanmedian(labelled.redshift[labelled.classes == owner])
        for owner in classes.with_densities(labelled)
    }
    nearest = min(medians, key=medians.__getitem__, default=-1)
    return nearest, known & (labelled.classes == nearest)


def _among(rows: Measurements, others: Measurements) -> Array:
    """Which rows repeat one of the others, as when a target holds the labelled galaxies too."""

    def keys(measurements: Measurements) -> Array:
        values = np.nan_to_num(measurements.value.T.astype(np.float32), nan=-1).copy(order="C")
        return values.view(f"V{4 * values.shape[1]}").ravel()

    return np.isin(keys(rows), keys(others))


def _measurements(
    fit: TemplateFit, rows: Measurements, has_curve: Array, unit: Array
) -> Measurements:
    """The fit's galaxies in the sample's own form. Simulated ones lack what it cannot model."""
    count = len(fit.rows) - fit.flux.shape[1]
    real, donors = rows.take(fit.rows[:count]), rows.take(fit.rows[count:])
    flux, error = np.full((2, *donors.value.shape), np.nan)
    flux[has_curve], error[has_curve] = fit.flux, fit.error
    error[np.isnan(donors.error) & (donors.state == MEASURED)] = np.nan
    error[np.isnan(rows.error).all(axis=1)] = np.nan
    state = np.where(np.isnan(flux), UNOBSERVED, MEASURED).astype(np.uint8)
    blank = replace(donors, state=state, inputs=np.full(donors.inputs.shape, np.nan))
    return joined([real, with_fluxes(blank, flux / unit[:, None], error / unit[:, None])])

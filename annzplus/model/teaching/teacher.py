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
from annzplus.model.adaptation.ratio import resampled
from annzplus.model.coverage.novelty import fit_coverage
from annzplus.model.dataset import Dataset
from annzplus.model.teaching.taught import Drawn, Taught
from annzplus.nn.threads import one_thread
from annzplus.templates.filters import ab_minus_vega, load_curve
from annzplus.templates.fit import TemplateFit, fit_templates

TRAINING_ROWS, CHECKING_ROWS, MARKED_ROWS = 90_000, 12_000, 40_000
# In training the templates are worth this many labels, and half as many once there are PLENTY.
WORTH, PLENTY = 600, 1500
# That is for this spread in ln(1 + z). A wider one takes more labels to cover.
USUAL_SPREAD = 0.25
# Their widths are less certain than their redshifts, so in calibration they are worth fewer.
CHECKING_WORTH = 60
# Their worth halves if they miss this share of the known redshifts, and then falls steeply.
TOLERATED = 0.12
# No label counts for more than this many typical ones.
HEAVIEST = 8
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
    rng = np.random.default_rng(0)
    with one_thread():
        fit = fit_templates(
            flux, error, redshift, curves, stands_for=stands_for, check=sample.check
        )
    galaxies = _measurements(fit, rows, has_curve, microjanskys(rows, pivot, vega))

    trust = 1 / (1 + (fit.summary["missed"] / TOLERATED) ** 4)

    def drawn(worth: float, count: int) -> Drawn:
        taught, labels = fair_weights(fit, worth * trust)
        weight = np.full(len(labelled), np.nan)
        weight[fitted] = labels[: fitted.sum()]
        typical = np.nanmedian(weight) if np.isfinite(weight).any() else len(galaxies) / worth
        weight = np.nan_to_num(weight, nan=typical).clip(0, HEAVIEST * typical)
        weight *= labelled.weight / max(labelled.weight.sum(), 1e-300) * len(labelled)
        return _drawn(fit, taught, count, rng, weight / (weight.sum() + taught.sum()))

    breadth = np.clip((np.log1p(fit.redshifts).std() / USUAL_SPREAD) ** 2, 0.5, 5)
    training = drawn(WORTH * breadth / (1 + fitted.sum() / PLENTY), TRAINING_ROWS)
    checking = drawn(CHECKING_WORTH, CHECKING_ROWS)
    marked = _drawn(fit, fit.chance, MARKED_ROWS, rng, np.empty(0))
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


def fair_weights(fit: TemplateFit, worth: float) -> tuple[Array, Array]:
    """Weights for the (galaxies, draws) of the templates and for the labels, in one fair sample.

    Each row is weighted by its importance over the summed importance of all the rows that are
    expected at its redshift and photometry: the balance heuristic of Veach & Guibas (1995). A label
    is so important that `worth` of them match all the drawn rows.
    """
    importance, (unlabelled, simulated) = len(fit.rows) / worth, fit.density

    def expected(share: Array) -> Array:
        return np.asarray(importance * share + unlabelled * (1 - share) + simulated + 1e-9)

    return fit.chance / expected(fit.share), importance / expected(fit.labelled_share)


def _drawn(
    fit: TemplateFit, weight: Array, count: int, rng: np.random.Generator, label_weight: Array
) -> Drawn:
    # Draws are in order of redshift, which must not decide which of them are picked.
    order = rng.permuted(np.arange(weight.size).reshape(weight.shape), axis=1).ravel()
    picked = np.sort(order[resampled(weight.ravel()[order], count, rng)])
    return Drawn(picked // weight.shape[1], fit.redshifts.ravel()[picked], label_weight)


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

"""Fit the templates to a sample, and weigh the redshifts that they give against its labels."""

import json
from dataclasses import replace
from typing import Any

import numpy as np

from annzplus.arrays import Array
from annzplus.catalogue.fluxes import ab_fluxes, microjanskys
from annzplus.catalogue.ids import photometry_keys
from annzplus.catalogue.measurements import MEASURED, UNOBSERVED, Measurements
from annzplus.catalogue.noise import NoiseModel
from annzplus.catalogue.subsample import Unlabelled, joined
from annzplus.config.photometry import PhotometryConfig
from annzplus.errors import UserError
from annzplus.model.coverage.novelty import fit_coverage
from annzplus.model.dataset import Dataset
from annzplus.model.teaching.record import TemplateRecord
from annzplus.model.teaching.taught import Taught, galaxy_labels
from annzplus.model.teaching.weights import weigh
from annzplus.nn.threads import one_thread
from annzplus.templates.filters import ab_minus_vega, load_curves
from annzplus.templates.fit import TemplateFit, fit_templates

FEWEST_GALAXIES = 5
# So many labels, and this share of them, must reach a redshift to vouch for it. One may be wrong.
REACHING, REACHING_SHARE = 3, 0.005


def teach(labelled: Dataset, unlabelled: Unlabelled, sample: PhotometryConfig) -> Taught:
    """Redshifts for the galaxies that have none, and their weights beside the labels."""
    labels = labelled.take(galaxy_labels(labelled))
    fitted = np.isfinite(labels.redshift) & ~labels.simulated & (labels.weight > 0)
    # A galaxy with a class and no redshift is as unlabelled as any other.
    classed = labelled.may_be_galaxy & ~galaxy_labels(labelled) & ~labelled.simulated
    others = unlabelled.rows.take(~_among(unlabelled.rows, labelled.measurements))
    parts = [labels.measurements.take(fitted), labelled.measurements.take(classed), others]
    rows = joined([part for part in parts if len(part)] or parts)
    total = classed.sum() + len(others) * unlabelled.total / max(len(unlabelled.rows), 1)
    stands_for = max(total / max(classed.sum() + len(others), 1), 1)
    if len(rows) < FEWEST_GALAXIES:
        raise UserError(
            f"the templates need at least {FEWEST_GALAXIES} galaxies, with or without redshifts, "
            f"and there are {len(rows)}. Name the survey as the `target`."
        )
    redshift = np.append(labels.redshift[fitted], np.full(len(rows) - fitted.sum(), np.nan))

    has_curve = np.isin(list(sample.bands), list(sample.filters))
    curves = load_curves({b: sample.filters[b] for b in sample.bands if b in sample.filters})
    pivot = np.array([curves[band].pivot if band in curves else np.nan for band in sample.bands])
    vega = np.array([ab_minus_vega(curves[b]) if b in sample.vega else 0 for b in sample.bands])
    flux, error = (values[has_curve] for values in ab_fluxes(rows, pivot, vega))
    with one_thread():
        fit = fit_templates(
            flux, error, redshift, curves, stands_for=stands_for, check=sample.check
        )
    galaxies = _measurements(fit, rows, has_curve, microjanskys(rows, pivot, vega))

    instead = np.full(len(labels), np.nan)
    instead[fitted] = fit.instead[: fitted.sum()]
    sound, wrong = np.isnan(instead), labels.take(np.isfinite(instead))
    listed = zip(wrong.id.tolist(), wrong.redshift.tolist(), instead[~sound].tolist(), strict=True)
    fit = replace(fit, labelled_share=fit.labelled_share[np.isnan(fit.instead)])
    labels, fitted = labels.take(sound), fitted[sound]

    training, checking, marked = weigh(fit, fitted, labels.weight)
    summary: dict[str, Any] = fit.summary | {
        "template_share": training.share,
        "wrong_labels": [{"id": id, "z_spec": z, "z_templates": own} for id, z, own in listed],
    }
    summary["left_out"] += [band for band in sample.bands if band not in curves]
    errors = {band["band"]: band["zero_point_error"] for band in summary["bands"]}
    # Real galaxies show best where the survey lies, if there are enough of them.
    real = len(galaxies) - fit.flux.shape[1]
    record = TemplateRecord(
        summary=json.dumps(summary),
        zero_point_error=np.array([errors.get(band, 0.0) for band in sample.bands]),
        labels=int(fitted.sum()),
        highest_label=_reach(labels.redshift[fitted]),
        coverage=fit_coverage(galaxies.take(slice(real if real >= 500 else None))),
        state=fit.state,
        ab_offset=vega,
        wrong_rows=wrong.row,
    )
    error_scale = np.exp(np.median(fit.templates.parameters.variance[: len(errors)]) / 2)
    return Taught(galaxies, training, checking, marked, record, float(error_scale))


def _reach(redshift: Array) -> float:
    count = max(REACHING, round(REACHING_SHARE * len(redshift)))
    return float(np.sort(redshift)[-count]) if len(redshift) >= count else 0.0


def _among(rows: Measurements, others: Measurements) -> Array:
    """Which rows repeat one of the others, as when a target holds the labelled galaxies too."""
    ours, theirs = (photometry_keys(one.value, len(one)) for one in (rows, others))
    return np.isin(ours, theirs)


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
    simulated = NoiseModel.fit(rows).catalogued(blank, flux / unit[:, None], error / unit[:, None])
    return joined([real, simulated])

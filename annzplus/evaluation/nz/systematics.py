"""How the bins move with the zero points, as the survey's subsample shows."""

import numpy as np

from annzplus.arrays import Array, Arrays
from annzplus.catalogue.fluxes import POGSON, fluxes, with_fluxes
from annzplus.evaluation.nz.sums import subsample
from annzplus.model.committee import Committee
from annzplus.model.flags import OUTSIDE, TEMPLATES

# The change in a zero point, in magnitudes, by which its effect is measured.
NUDGE = 0.02


def zero_point_offsets(committee: Committee, sums: Arrays, bins: int, error: float) -> Array:
    """The (causes, bins) offsets of the mean redshift, for one sigma in each band's zero point.

    `error` is that between the survey and the sample, and moves every row. The one between the
    sample and the templates moves the rows that no labelled galaxies vouch for.
    """
    against_templates = committee.template_record
    if not error and against_templates is None:
        return np.empty((0, bins))
    measurements = subsample(committee, sums)
    columns = committee.estimate(measurements).columns
    name = "z_mean" if "z_mean" in columns else "z_phot"
    flux, flux_error = fluxes(measurements)
    slopes = np.empty(flux.shape)
    for band, factor in enumerate(np.exp(NUDGE / POGSON * np.eye(len(flux)))[..., None]):
        nudged = with_fluxes(measurements, flux * factor, flux_error * factor)
        slopes[band] = (committee.estimate(nudged).columns[name] - columns[name]) / NUDGE
    offsets = error * slopes
    if against_templates is not None:
        flagged = columns["flags"] & (OUTSIDE | TEMPLATES) > 0
        offsets = np.vstack(
            [offsets, against_templates.zero_point_error[:, None] * slopes * flagged]
        )
    return _means(offsets, sums, bins)


def _means(values: Array, sums: Arrays, bins: int) -> Array:
    """Each bin's weighted mean of the subsample's (k, rows) values."""
    weight = sums["weight"][:, None] * (sums["bin"][:, None] == np.arange(bins))
    total = weight.sum(axis=0)
    return np.asarray(np.nan_to_num(values) @ (weight / np.where(total > 0, total, 1)))

"""Choose and round what a committee keeps of its held-out rows, for n(z)."""

import numpy as np

from annzplus.arrays import Array
from annzplus.model.coverage.novelty import Coverage
from annzplus.model.dataset import Dataset
from annzplus.model.density import Mixture, unit_pdf
from annzplus.model.estimates import Estimates
from annzplus.model.held_out_redshifts import (
    QUANTILES,
    HeldOutRedshifts,
    cells_of,
    features,
    to_steps,
)
from annzplus.model.sky_patches import sky_patches

MOST_ROWS = 100_000


def keep_spectra(
    coverage: Coverage, labelled: Dataset, estimates: Estimates
) -> HeldOutRedshifts | None:
    """What the committee keeps, or None if no real row has a redshift and an estimate."""
    z_phot = estimates.columns["z_phot"]
    rows = np.flatnonzero(np.isfinite(z_phot + labelled.redshift) & ~labelled.simulated)
    if not labelled.weight[rows].any():
        return None
    rows = rows[np.random.default_rng(0).permutation(len(rows))[:MOST_ROWS]]
    rows = rows[np.argsort(z_phot[rows], kind="stable")]
    labelled, estimates = labelled.take(rows), estimates.take(rows)
    values = features(coverage, labelled.measurements, estimates)
    # Rounded, so that no bound lies within a rounding error of a row that it came from.
    edges = np.quantile(values, QUANTILES, axis=1).T.round(5) + 1e-7
    mean, variance = moments(estimates.densities)
    return HeldOutRedshifts(
        steps=to_steps(np.array([z_phot[rows], mean, labelled.redshift])),
        cells=cells_of(edges, values),
        edges=edges,
        weight=(labelled.weight / labelled.weight.mean()).astype(np.float32),
        spread=np.sqrt(variance).astype(np.float16),
        patch=_patches(labelled),
        absent=labelled.measurements.absent,
    )


def _patches(labelled: Dataset) -> Array:
    """Patches of sky or, where there are no positions, the sample's `split.groups`."""
    return labelled.field if np.isnan(labelled.position).all() else sky_patches(labelled.position)


def moments(densities: Mixture) -> tuple[Array, Array]:
    """Each row's mean and variance."""
    # The first two moments of a unit component that is cut off at each of the `edges`.
    edges = np.linspace(12, -12, 2401)
    middles = (edges[1:] + edges[:-1]) / 2
    mass, cut = unit_pdf(densities.shape, middles.copy()), densities.location * densities.rate
    first, second = (
        np.interp(cut, -edges[1:], np.cumsum(mass * middles**power) / np.cumsum(mass))
        for power in (1, 2)
    )
    means = densities.location + first / densities.rate
    mean = (densities.share * means).sum(axis=0)
    variances = (second - first**2) / densities.rate**2 + (means - mean) ** 2
    return mean, (densities.share * variances).sum(axis=0)

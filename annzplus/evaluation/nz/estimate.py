"""From a survey's sums to the redshift distributions of its bins."""

import math
from collections.abc import Sequence

import numpy as np

from annzplus.arrays import Array, Arrays
from annzplus.config.catalogues import too_many_curves
from annzplus.errors import UserError
from annzplus.evaluation.nz import stacking, tally
from annzplus.evaluation.nz.blend import Matched, SurveyBin
from annzplus.evaluation.nz.draws import AT_ONCE, draw
from annzplus.evaluation.nz.lacking import find_lacking
from annzplus.evaluation.nz.result import RedshiftDistributions
from annzplus.evaluation.nz.reweighting import reweight
from annzplus.evaluation.nz.settings import SETTINGS, NzSettings
from annzplus.evaluation.nz.sums import STEPS, STEPS_BELOW_ZERO, subsample
from annzplus.model.committee import Committee
from annzplus.model.held_out_redshifts import CELLS, STEPS_PER_UNIT, HeldOutRedshifts
from annzplus.nn.threads import one_thread

# The grid takes the first of these spacings that needs no more than POINTS, or else the last.
SPACINGS, POINTS = (0.001, 0.002, 0.005, 0.01), 500
_NOTHING_HELD = "The committee holds no redshifts to check its densities, so there are no errors."
_NO_PATCHES = "The errors leave out cosmic variance, which needs the sample's `position` or groups."
_OTHER_BANDS = (
    "The held-out redshifts were predicted from other bands than this catalogue has, so the errors "
    "do not allow for galaxies that the labels lack. Train with the catalogue as `target` for that."
)
_LACKING = (
    "The labels may lack about {:.0%} of the survey, which has other colours at the same "
    "magnitudes. The errors allow for those galaxies to lie at other redshifts."
)


@one_thread()
def distributions(
    committee: Committee,
    sums: Arrays,
    edges: Sequence[float] | None,
    *,
    realisations: int = 100,
    zero_point_error: float = 0.0,
    settings: NzSettings = SETTINGS,
) -> RedshiftDistributions:
    """The n(z) of each bin, from merged `block_sums`. `edges` is None for bins from a column."""
    held = committee.held_out_redshifts
    count = len(edges) - 1 if edges else int(tally.entries(sums["rows"])[0].max(initial=0)) + 1
    if refusal := too_many_curves(realisations, count):
        raise UserError(f"{refusal}.")
    # Colours that were found from other bands would differ though the galaxies did not.
    other_bands = held is not None and held.absent != committee.photometry.absent
    lacking = find_lacking(committee, held, sums, settings) if held and not other_bands else None
    top = float(held.redshifts[2].max()) if held else 0.0
    if lacking:
        top = max(top, lacking.centre + 2 * lacking.reach)
    z, stacks = _stacks(committee, sums, count, top)
    bins: dict[int, SurveyBin] = {}
    stacked, spectroscopic, best = np.zeros((3, count, len(z)))
    effective, unmatched = np.zeros(count), np.full(count, np.nan)
    for index in np.flatnonzero(stacks.any(axis=(1, 2))).tolist():
        bin, unmatched[index] = _bin(sums, index, z, stacks[index], held, settings)
        bins[index], stacked[index], best[index] = bin, bin.stack, bin.best
        if len(bin.matched.rows):
            weight = bin.matched.weight / bin.matched.weight.sum()
            spectroscopic[index], effective[index] = bin.histogram(weight), 1 / (weight @ weight)

    counted = np.array([_counted(sums, index, edges) for index in range(count)]).T
    # However few realisations are asked for, the errors rest on enough of them.
    size, notes = max(realisations, AT_ONCE), []
    patches = len(np.unique(held.patch[held.patch >= 0])) if held else 0
    if checked := bool(held or committee.template_record):
        draws = draw(committee, sums, bins, (size, count, len(z)), zero_point_error)
        notes += [_NO_PATCHES] * (held is not None and patches < 2)
        notes += [_OTHER_BANDS] * other_bands
        if lacking:
            lacking.add_to(draws, z, np.nan_to_num(counted[3]))
            notes += [_LACKING.format(lacking.share)]
    else:
        draws, notes = np.tile(best, (size, 1, 1)), [_NOTHING_HELD]
    unknown = 1 if checked else np.nan
    covariance = np.cov(np.hstack(_mean_and_width(z, draws)).T) * unknown
    mean_err, width_err = np.sqrt(np.diag(covariance)).reshape(2, count)
    (mean, width), spectroscopic_mean = (
        _mean_and_width(z, best),
        _mean_and_width(z, spectroscopic)[0],
    )

    columns = {
        "z_low": counted[0],
        "z_high": counted[1],
        "rows": counted[2].astype(np.int64),
        "outside": counted[3],
        "mean": mean,
        "mean_err": mean_err,
        "spectroscopic_mean": spectroscopic_mean,
        "spectroscopic_mean_err": np.hypot(mean_err, spectroscopic_mean - mean),
        "effective_spectra": effective,
        "unmatched": unmatched,
        "width": width,
        "width_err": width_err,
        "stacked_mean": _mean_and_width(z, stacked)[0],
        "weight": counted[4],
        "patches": np.full(count, patches),
        "lacking": np.full(count, lacking.share if lacking else 0.0),
        "stars": counted[5],
    }
    # Each point stands for the redshifts nearest to it, so areas are 1 by the trapezoid rule.
    spans = np.diff(z, prepend=z[0]) / 2 + np.diff(z, append=z[-1]) / 2
    draws /= spans
    return RedshiftDistributions(
        z=z,
        nz=best / spans,
        nz_err=np.array([draws[:, index].std(axis=0, ddof=1) for index in range(count)]) * unknown,
        realisations=draws[:realisations],
        covariance=covariance,
        stacked=stacked / spans,
        spectroscopic=spectroscopic / spans,
        columns=columns,
        notes=notes,
    )


def _stacks(committee: Committee, sums: Arrays, count: int, top: float) -> tuple[Array, Array]:
    """A grid past `top`, and the (bins, 2, len(z)) stacks of covered and of flagged rows."""
    bin, cell, weight = tally.entries(sums["components"])
    cell, flagged = np.divmod(cell, 2)
    cells, column = np.unique(cell, return_inverse=True)
    weights = np.zeros((count, 2, len(cells)))
    np.add.at(weights, (bin, flagged, column), weight)
    reach = np.add(*stacking.location_and_width(cells))
    for own in weights.sum(axis=1):
        if own.any():
            top = max(top, np.quantile(reach, 0.999, weights=own, method="inverted_cdf"))
    top = max(1.3 * top, 0.1)
    spacing = next((s for s in SPACINGS if s * POINTS >= top), SPACINGS[-1])
    z = (np.arange(math.ceil(top / spacing) + 1) * spacing).round(6)
    shape = committee.densities(subsample(committee, sums).take(slice(0))).shape
    stacks = stacking.stack(cells, weights.reshape(2 * count, len(cells)), shape, z)
    return z, stacks.reshape(count, 2, len(z))


def _counted(sums: Arrays, index: int, edges: Sequence[float] | None) -> list[float]:
    """A bin's ends, rows, flagged share, weight and share of stars. Its rows give any open end."""
    rows, weights = (tally.histogram(sums[name], index, 2) for name in ("rows", "weights"))
    steps = np.flatnonzero(_by_step(sums, index)[0]) - STEPS_BELOW_ZERO
    ends = np.array([steps[0], steps[-1] + 1] if len(steps) else [np.nan] * 2) / STEPS_PER_UNIT
    if edges:
        ends = np.where(np.isfinite(edges[index : index + 2]), edges[index : index + 2], ends)
    total = weights.sum()
    stars = tally.histogram(sums["stars"], index, 1)[0] if "stars" in sums else 0.0
    flagged, stars = np.array([weights[1], stars]) / (total or math.nan)
    return [*ends, rows.sum(), flagged, total, stars]


def _by_step(sums: Arrays, index: int) -> Array:
    """The (2, STEPS) weights at each step of `z_phot`, and of the densities' means."""
    return np.array([tally.histogram(sums[name], index, STEPS) for name in ("z_phot", "z_mean")])


def _bin(
    sums: Arrays,
    index: int,
    z: Array,
    stacks: Array,
    held: HeldOutRedshifts | None,
    settings: NzSettings,
) -> tuple[SurveyBin, float]:
    """A bin that has some weight, and the share of it that the held-out rows cannot match."""
    covered, flagged = stacks / stacks.sum()
    by_z_phot, by_mean = _by_step(sums, index)
    total = by_z_phot.sum()
    between = np.cov(np.arange(STEPS) / STEPS_PER_UNIT, aweights=by_mean / total, ddof=0)
    # The heaviest galaxies make most of the noise, and are often those with the smallest errors.
    squares, variances = (
        tally.histogram(sums[n], index, 2).sum() for n in ("squares", "variances")
    )
    shot_noise = squares / variances / total
    matched, unmatched = Matched(np.empty(0, int), *np.empty((4, 0))), 1.0
    anywhere = covered + flagged
    if held:
        anywhere = np.histogram(held.redshifts[2], len(z), (0, z[-1]))[0] / len(held.weight)
        steps = np.flatnonzero(by_z_phot)
        cells = tally.histogram(sums["cells"], index, len(held.edges) * CELLS).reshape(-1, CELLS)
        rows, weight, unmatched = reweight(
            held, steps - STEPS_BELOW_ZERO, by_z_phot[steps] / total, cells / total
        )
        _, mean, true = held.redshifts[:, rows]
        # Flagged galaxies are unlike the spectra, even where they share a cell.
        weight = weight * max(1 - max(unmatched, flagged.sum()), 1e-6)
        matched = Matched(rows, weight, true, mean, held.spread[rows].astype(float))
    return SurveyBin(
        z, covered, flagged, float(between), shot_noise, matched, anywhere, settings
    ), unmatched


def _mean_and_width(z: Array, curves: Array) -> tuple[Array, Array]:
    """Of curves that hold the probability nearest to each of `z`. NaN for one of zeros."""
    mean = np.where(curves.any(axis=-1), curves @ z, np.nan)
    return mean, np.sqrt(np.maximum(curves @ z**2 - mean**2, 0))

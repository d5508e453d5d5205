"""All that n(z) needs to know of a survey, gathered block by block in flat memory.

The sums are exact tallies, and a subsample of rows that is picked by their content. So they are
the same, bit for bit, in whatever blocks and order the rows come.
"""

import numpy as np

from annzplus.arrays import Array, Arrays, unpacked
from annzplus.catalogue.ids import GOLDEN
from annzplus.catalogue.measurements import Measurements
from annzplus.evaluation.nz import stacking, tally
from annzplus.model.committee import Committee
from annzplus.model.estimates import Estimates
from annzplus.model.flags import NO_ESTIMATE, NO_REDSHIFT, OUTSIDE, TEMPLATES
from annzplus.model.held_out_redshifts import CELLS, cells_of, features, to_steps

SUBSAMPLE_ROWS, COMPARED_ROWS = 2048, 16_384
# Redshifts are counted in the steps of the held-out ones, which start this far below zero.
STEPS_BELOW_ZERO, STEPS = 2**15, 2**16
_SUBSAMPLE = ("hash", "bin", "weight", "value", "error", "state", "inputs")
# A second subsample, to compare with the labels, is of the survey's galaxies in a bin or not.
_SURVEY = ("survey_hash", "survey_cells", "survey_z_phot")
_SIZES: dict[tuple[str, ...], int] = {_SUBSAMPLE: SUBSAMPLE_ROWS, _SURVEY: COMPARED_ROWS}


# Rows with no estimate are in no bin, so the cells that their NaNs turn into are never counted.
@np.errstate(invalid="ignore")
def block_sums(
    committee: Committee,
    measurements: Measurements,
    estimates: Estimates,
    bin: Array,
    weight: Array,
) -> Arrays:
    """The sums over those of a block's rows whose `bin` is not -1. `merge` adds them up."""
    columns, binned = estimates.columns, np.flatnonzero(bin >= 0)
    flagged = columns["flags"] & (OUTSIDE | TEMPLATES) > 0
    components = 2 * stacking.component_cells(estimates.densities) + flagged
    variance, weighted = columns["z_err"].clip(1e-4, 10) ** 2, tally.BinnedWeights(bin, weight)
    kind = flagged[None].astype(np.intp)
    sums = {
        "rows": tally.BinnedWeights(bin, np.ones(len(bin))).count(kind),
        "weights": weighted.count(kind),
        "variances": tally.BinnedWeights(bin, weight * variance).count(kind),
        "squares": tally.BinnedWeights(bin, weight**2 * variance).count(kind),
        "components": weighted.count(components, estimates.densities.share),
    }
    if stars := [
        name for name in committee.classes if name not in committee.classes_with_redshifts
    ]:
        chance = np.sum([columns[f"p_{name}"] for name in stars], axis=0)
        sums["stars"] = weighted.count(0 * kind, chance[None])
    for name in ("z_phot", "z_mean"):
        steps = to_steps(columns.get(name, columns["z_phot"])).astype(np.intp)
        sums[name] = weighted.count(steps[None] + STEPS_BELOW_ZERO)
    arrays = (measurements.value, measurements.error, measurements.state, measurements.inputs)
    hashes = _hashes([row for array in arrays for row in array], np.zeros(len(bin), np.uint64))
    if held := committee.held_out_redshifts:
        values = features(committee.coverage, measurements, estimates)
        cells = cells_of(held.edges, values[: len(held.edges)])
        sums["cells"] = weighted.count(cells + CELLS * np.arange(len(cells))[:, None])
        # Templates stand in for the labels where they give the estimate.
        galaxies = columns["flags"] & (NO_ESTIMATE | NO_REDSHIFT | TEMPLATES) == 0
        compared = np.flatnonzero(galaxies & ~np.isnan(weight))
        sums |= _lowest(_SURVEY, [hashes, cells, to_steps(columns["z_phot"])], compared)
    hashes = _hashes([bin, weight], hashes)
    return sums | _lowest(_SUBSAMPLE, [hashes, bin, weight, *arrays], binned)


def merge(total: Arrays, sums: Arrays) -> None:
    """Add `sums` to a running total, which starts empty."""
    if not total or not sums:
        total.update(sums)
        return
    for name in sums.keys() - {*_SUBSAMPLE, *_SURVEY}:
        total[name] = tally.add(total[name], sums[name])
    for names in (names for names in _SIZES if names[0] in sums):
        both = [np.concatenate([total[name], sums[name]], axis=-1) for name in names]
        total.update(_lowest(names, both, np.arange(len(both[0]))))


def subsample(committee: Committee, sums: Arrays) -> Measurements:
    """The subsample's measurements. `sums` holds its `bin` and `weight` too."""
    return unpacked(Measurements, sums, kind=committee.photometry.kind)


def _hashes(columns: list[Array], start: Array) -> Array:
    """A well-mixed number for each row, from its number so far and some more columns."""
    hashes = start.copy()
    for column in columns:
        hashes ^= np.asarray(column, float).view(np.uint64)
        hashes ^= hashes >> np.uint64(32)
        hashes *= np.uint64(GOLDEN)
    return hashes


def _lowest(names: tuple[str, ...], arrays: list[Array], among: Array) -> Arrays:
    """The different rows with the lowest hashes, in that order. The first array holds those."""
    hashes = arrays[0][among]
    # Sorting values is several times as fast as sorting their indices.
    different = np.sort(hashes)
    different = different[np.diff(different, prepend=~different[:1]) != 0]
    low = np.flatnonzero(hashes <= different[: _SIZES[names]].max(initial=0))
    kept = among[low[np.unique(hashes[low], return_index=True)[1]]]
    return {name: array.take(kept, axis=-1) for name, array in zip(names, arrays, strict=True)}

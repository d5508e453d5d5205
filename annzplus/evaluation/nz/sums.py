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
from annzplus.model.flags import OUTSIDE, TEMPLATES
from annzplus.model.held_out_redshifts import CELLS, cells_of, features, to_steps

SUBSAMPLE_ROWS = 2048
# Redshifts are counted in the steps of the held-out ones, which start this far below zero.
STEPS_BELOW_ZERO, STEPS = 2**15, 2**16
_SUBSAMPLE = ("hash", "bin", "weight", "value", "error", "state", "inputs")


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
    for name in ("z_phot", "z_mean"):
        steps = to_steps(columns.get(name, columns["z_phot"])).astype(np.intp)
        sums[name] = weighted.count(steps[None] + STEPS_BELOW_ZERO)
    if held := committee.held_out_redshifts:
        cells = cells_of(held.edges, features(committee.coverage.space, measurements, estimates))
        sums["cells"] = weighted.count(cells + CELLS * np.arange(len(cells))[:, None])
    arrays = (measurements.value, measurements.error, measurements.state, measurements.inputs)
    hashes = _hashes([bin, weight, *(row for array in arrays for row in array)])
    rows = dict(zip(_SUBSAMPLE, (hashes, bin, weight, *arrays), strict=True))
    return sums | _lowest(rows, binned)


def merge(total: Arrays, sums: Arrays) -> None:
    """Add `sums` to a running total, which starts empty."""
    if not total or not sums:
        total.update(sums)
        return
    for name in sums.keys() - _SUBSAMPLE:
        total[name] = tally.add(total[name], sums[name])
    both = {name: np.concatenate([total[name], sums[name]], axis=-1) for name in _SUBSAMPLE}
    total.update(_lowest(both, np.arange(len(both["bin"]))))


def subsample(committee: Committee, sums: Arrays) -> Measurements:
    """The subsample's measurements. `sums` holds its `bin` and `weight` too."""
    return unpacked(Measurements, sums, kind=committee.photometry.kind)


def _hashes(columns: list[Array]) -> Array:
    """A well-mixed number for each row."""
    hashes = np.zeros(len(columns[0]), np.uint64)
    for column in columns:
        hashes ^= np.asarray(column, float).view(np.uint64)
        hashes ^= hashes >> np.uint64(32)
        hashes *= np.uint64(GOLDEN)
    return hashes


def _lowest(rows: Arrays, among: Array) -> Arrays:
    """The different rows with the lowest hashes, in that order."""
    hashes = rows["hash"][among]
    # Sorting values is several times as fast as sorting their indices.
    different = np.sort(hashes)
    different = different[np.diff(different, prepend=~different[:1]) != 0]
    low = np.flatnonzero(hashes <= different[:SUBSAMPLE_ROWS].max(initial=0))
    kept = among[low[np.unique(hashes[low], return_index=True)[1]]]
    return {name: array.take(kept, axis=-1) for name, array in rows.items()}

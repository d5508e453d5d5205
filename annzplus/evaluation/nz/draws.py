"""Realisations of all the bins together, so that they share their causes of error."""

from collections.abc import Collection

import numpy as np

from annzplus.arrays import Array, Arrays
from annzplus.evaluation.nz.blend import SurveyBin
from annzplus.evaluation.nz.systematics import zero_point_offsets
from annzplus.model.committee import Committee

AT_ONCE = 100


def draw(
    committee: Committee,
    sums: Arrays,
    bins: dict[int, SurveyBin],
    shape: tuple[int, int, int],
    zero_point_error: float,
) -> Array:
    """The (draws, bins, points) curves, with zeros for a bin that is not among `bins`."""
    held = committee.held_out_redshifts
    patch, weight = (held.patch, held.weight) if held else (np.empty(0, int), np.empty(0))
    # The last is for the patch -1, of rows with no position.
    amplitudes = np.append(patch_amplitudes(patch, weight, bins.values()), 0)
    zero_points = zero_point_offsets(committee, sums, shape[1], zero_point_error)
    rng, draws = np.random.default_rng(0), np.zeros(shape)
    for some in np.array_split(draws, len(draws) // AT_ONCE):
        # The Bayesian bootstrap (Rubin 1981).
        resampled = rng.standard_exponential((len(some), len(patch)), np.float32) - 1
        clustering, by_zero_point = (
            rng.standard_normal((len(some), len(a))) for a in (amplitudes, zero_points)
        )
        clustering *= amplitudes
        for index, bin in bins.items():
            shift = by_zero_point @ zero_points[:, index]
            rows = bin.matched.rows
            own = resampled[:, rows], clustering[:, patch[rows]]
            some[:, index] = bin.realisations(*own, shift, rng)
    return draws


def patch_amplitudes(patch: Array, weight: Array, bins: Collection[SurveyBin]) -> Array:
    """By what share to vary the weight of each patch, as one standard deviation.

    Patches also disagree because their spectra are few, and that is drawn row by row. So they vary
    only by what they show beyond it, judged on all the bins together.
    """
    known = patch >= 0
    share = np.bincount(patch[known], weight[known]) / (weight[known].sum() or 1)
    if np.count_nonzero(share) < 2:
        return np.zeros(len(share))
    # A patch pulls the mean toward itself, and the more so the larger it is.
    amplitudes = 1 / np.sqrt(np.maximum(1 - share, 0.01))
    ratios = []
    for bin in bins:
        own = patch[bin.matched.rows]
        pulls = (bin.matched.weight * bin.scatter[:, 0])[own >= 0]
        if pulls.any():
            by_patch = amplitudes * np.bincount(own[own >= 0], pulls, len(share))
            ratios.append(by_patch @ by_patch / (pulls @ pulls))
    excess = 1 - 1 / max(np.mean(ratios or 1), 1)
    # A few patches give a rough variance. This is Student's t at 84%, by Fisher's series.
    freedom = max(1 / (share @ share) - 1, 1)
    return np.asarray(amplitudes * np.sqrt(excess) * (1 + 0.5 / freedom + 0.25 / freedom**2))

"""The held-out redshifts of a catalogue that lacks some bands altogether.

A committee keeps no photometry to predict again from. So training predicts the held-out rows
without each of the likeliest sets of bands, and a catalogue takes the set nearest to its own.
"""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from annzplus.model import folds
from annzplus.model.dataset import Dataset
from annzplus.model.held_out import keep_spectra
from annzplus.model.held_out_redshifts import HeldOutRedshifts
from annzplus.nn.threads import one_thread

if TYPE_CHECKING:
    from annzplus.model.committee import Committee

# The most rows that are kept for each set.
MOST_ROWS = 10_000
# Among more bands than this, the neighbours of one stand in for it.
FEW_BANDS = 8


def likeliest_sets(bands: int) -> list[tuple[int, ...]]:
    """Runs of 1, 2, 4... bands at either end, both ends, and each band of a few. Half are left."""
    sets: set[tuple[int, ...]]
    sets = {(band,) for band in range(bands)} if 2 < bands <= FEW_BANDS else set()
    sets |= {(0, bands - 1)} if bands > 3 else set()
    for length in (2**power for power in range(bands.bit_length())):
        if length <= bands / 2 and bands > 2:
            sets |= {tuple(range(length)), tuple(range(bands - length, bands))}
    return sorted(sets)


def held_out_without(committee: Committee, labelled: Dataset) -> tuple[HeldOutRedshifts, ...]:
    """What `keep_spectra` gives without each of the likeliest sets of bands."""
    if committee.estimator is None or committee.held_out_redshifts is None:
        return ()
    sound = committee.template_record.sound(labelled) if committee.template_record else True
    known = np.flatnonzero(np.isfinite(labelled.redshift) & ~labelled.simulated & sound)
    labelled, found = folds.dealt(labelled).take(folds.thinned(known, MOST_ROWS)), []
    # Labels that were adapted to a target lack its absent bands already.
    lacking = committee.held_out_redshifts.absent
    sets = {
        tuple(sorted({*one, *lacking})) for one in likeliest_sets(len(committee.photometry.bands))
    }
    for absent in sorted(sets - {lacking}):
        rows = replace(labelled, measurements=labelled.measurements.without(absent))
        rows = rows.take(rows.measurements.usable)
        with one_thread(), np.errstate(all="ignore"):
            held, estimates = committee.estimator.held_out(rows)
            if spectra := keep_spectra(committee.coverage, rows.take(held), estimates):
                found.append(spectra)
    return tuple(found)


def with_nearest_held_out(committee: Committee) -> Committee:
    """The committee, with the held-out redshifts whose bands are most like those it reads."""
    if committee.held_out_redshifts is None:
        return committee
    absent = {*committee.photometry.absent}
    nearest, *others = sorted(
        (committee.held_out_redshifts, *committee.other_held_out),
        key=lambda held: (len({*held.absent} ^ absent), len(held.absent), held.absent),
    )
    return replace(committee, held_out_redshifts=nearest, other_held_out=tuple(others))

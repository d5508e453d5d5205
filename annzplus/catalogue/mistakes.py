"""Common mistakes in a survey's columns, each found by undoing it.

A survey may be fainter, bluer or shallower than its training sample, or hold other objects
altogether, so a difference alone proves little. But if one simple change takes a large difference
away and leaves hardly any other, the galaxies are the sample's and the change is the mistake.
"""

from collections.abc import Iterator
from dataclasses import replace
from typing import Literal, NamedTuple

import numpy as np

from annzplus.arrays import Array, Arrays
from annzplus.catalogue import units
from annzplus.catalogue.description import HIGH, LOW, MEDIAN, describe, median
from annzplus.catalogue.fluxes import POGSON, fainter
from annzplus.catalogue.measurements import Measurements
from annzplus.catalogue.photometry import Photometry

# The smallest offset, in magnitudes, that counts as another zero point.
SMALLEST_OFFSET = 0.5
# A deeper survey, cut at the same signal-to-noise, is fainter in every band too. Where its scale
# is known, a shift up to the first is a depth. Up to the second it takes more evidence.
DEPTH, GREAT_DEPTH = 1.25, 2.25
# Distances are in units of the sample's 10 to 90% range, which counts as at least this wide.
SMALLEST_RANGE = 0.2
# How many times the distance that is left must be outweighed by the one that was taken away.
# Honest slices of a catalogue come closest to an offset, above all where there are no errors.
EVIDENCE, EVIDENCE_OF_OFFSET, STRONG_EVIDENCE = 6.0, 8.0, 15.0

# Whether both the sample's fluxes and the survey's have a unit, or only the sample's, or neither.
Scale = Literal["known", "assumed", "unknown"]


class Suspect(NamedTuple):
    """A mistake: what to tell the user, and the survey as it would be without it."""

    clause: str
    undone: Measurements
    evidence: float = EVIDENCE
    largest_gain: float = np.inf
    judged: slice = slice(None)


def mistakes(
    sample: Arrays, survey: Arrays, rows: Measurements, photometry: Photometry, scale: Scale
) -> Iterator[str]:
    """A clause for each mistake that explains how `rows`, described as `survey`, differ."""
    if not photometry.bands:
        return
    before = _distances(sample, survey)
    # So small a distance is the sampling's, and nothing could take much of it away.
    if not (before > 0.15).any():
        return
    for suspect in _suspects(sample, survey, rows, photometry, scale):
        after = _distances(sample, describe(suspect.undone))[suspect.judged]
        gains = before[suspect.judged] - after
        if (known := np.isfinite(gains)).any():
            gain = min(gains[known].max(), suspect.largest_gain)
            if gain > suspect.evidence * max(np.sqrt(np.mean(after[known] ** 2)), 0.02):
                yield suspect.clause


def shifted(shift: float, photometry: Photometry) -> str:
    """A clause on bands that are all fainter by `shift` magnitudes."""
    factor = f" (fluxes times {np.exp(shift / -POGSON):.3g})" * (photometry.kind == "flux")
    return f"{abs(shift):.1f} magnitudes {'fainter' if shift > 0 else 'brighter'}{factor}"


def another_unit(shift: float, photometry: Photometry) -> str:
    """Words for what makes bands fainter by `shift`, with the usual unit that would, if any."""
    taken = units.size(next(filter(None, photometry.trained_units or ()), ""))
    if photometry.kind == "flux" and taken and not taken.power:
        unit = units.usual_near(taken.scale * np.exp(shift / POGSON))
        if unit:
            return f"another unit or zero point: if the fluxes are in {unit}, set `unit: {unit}`"
    return "another unit or zero point"


def _distances(sample: Arrays, survey: Arrays) -> Array:
    """How far the quantiles of each magnitude, colour and error are from the sample's."""
    ours, theirs = (
        np.concatenate([one["magnitude"], one["colour"], POGSON * np.log(one["error"])])
        for one in (sample, survey)
    )
    distance = np.abs(theirs - ours)[:, LOW : HIGH + 1].mean(axis=1)
    return np.asarray(distance / np.maximum(ours[:, HIGH] - ours[:, LOW], SMALLEST_RANGE))


def _suspects(
    sample: Arrays, survey: Arrays, rows: Measurements, photometry: Photometry, scale: Scale
) -> Iterator[Suspect]:
    shifts = survey["magnitude"][:, MEDIAN] - sample["magnitude"][:, MEDIAN]
    shift, names, bands = median(shifts), photometry.values, np.arange(len(shifts))
    has_errors = np.isfinite(sample["error"] + survey["error"]).any()
    evidence = EVIDENCE_OF_OFFSET if has_errors else STRONG_EVIDENCE
    scale = "known" if rows.kind == "magnitude" else scale
    smallest = DEPTH if scale == "known" else SMALLEST_OFFSET
    if abs(shift) > smallest and (has_errors or len(bands) > 1):
        same = "colours and signal-to-noise" if has_errors else "colours"
        yield Suspect(
            f"its bands are {shifted(shift, photometry)} at the same {same}, which looks like "
            + another_unit(shift, photometry),
            fainter(rows, np.full(len(bands), -shift)),
            STRONG_EVIDENCE if scale != "unknown" and abs(shift) < GREAT_DEPTH else evidence,
            # A far fainter survey is no likelier a mistake for being so far.
            largest_gain=1.0,
        )
    own = np.nan_to_num(shifts - shift)
    if np.ptp(own) > SMALLEST_OFFSET:
        order, pair = bands.copy(), sorted([int(own.argmin()), int(own.argmax())])
        order[pair] = pair[::-1]
        clause = f"the colours fit with {names[pair[0]]!r} and {names[pair[1]]!r} swapped"
        # With colours enough to judge by, it does not matter how faint the survey is.
        colours = slice(len(bands), 2 * len(bands) - 1) if len(bands) > 3 else slice(None)
        yield Suspect(clause, _reordered(rows, order), judged=colours)
        if len(bands) > 3:
            clause = "the colours fit with the bands in reverse order"
            yield Suspect(clause, _reordered(rows, bands[::-1]), judged=colours)
        band = int(np.abs(own).argmax())
        yield Suspect(
            f"{names[band]!r} alone is {shifted(own[band], photometry)}",
            fainter(rows, -own * (bands == band)),
            evidence,
        )
    ours, theirs = (np.log(d["error"][:, HIGH] / d["error"][:, LOW]) for d in (sample, survey))
    # Another depth moves the errors of magnitudes, and does not stretch their range.
    if has_errors and not (rows.kind == "magnitude" and 0.7 < median(theirs / ours) < 1.4):
        wrong = _POWERS_OF_WEIGHTS if photometry.inverse_variance else _POWERS_OF_ERRORS
        for power, what in wrong.items():
            yield Suspect(f"its errors look like {what}", replace(rows, error=rows.error**power))


# The power that turns what was read as an error into the error, and what the column then holds.
_POWERS_OF_ERRORS = {0.5: "variances", -0.5: "inverse variances (`errors: inverse_variance`)"}
_POWERS_OF_WEIGHTS = {-2.0: "plain errors (`errors: sigma`)"}


def _reordered(rows: Measurements, order: Array) -> Measurements:
    return replace(rows, value=rows.value[order], error=rows.error[order], state=rows.state[order])

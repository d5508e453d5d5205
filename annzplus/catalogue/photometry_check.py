"""Stop a survey or target whose columns, units or zero point are plainly not the sample's."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa

from annzplus.arrays import Array, Arrays
from annzplus.catalogue.description import (
    FEWEST_ROWS,
    HIGH,
    HIGHEST,
    LOW,
    LOWEST,
    MEDIAN,
    describe,
    median,
    some_rows,
)
from annzplus.catalogue.fluxes import POGSON
from annzplus.catalogue.measurements import Measurements
from annzplus.catalogue.mistakes import mistakes, shifted
from annzplus.catalogue.photometry import Photometry
from annzplus.catalogue.sample_check import other_kind, wrong_columns
from annzplus.errors import UserError

# No honest catalogue is beyond these limits. The first is the magnitudes by which its bright or
# faint end passes the sample's. Fluxes get less room: nanojanskys for microjanskys are 7.5.
FARTHEST = {"magnitude": 13.0, "flux": 5.3}
COLOUR_BEYOND = 3.5
# Factors on the median error.
NOISIER, QUIETER = 50.0, 300.0
SAMPLE, OTHERS = "the training sample's", "that of the other files"


def check_table(
    sample: Arrays | None, photometry: Photometry, table: pa.Table, where: str = "the table"
) -> None:
    """Raise `UserError` if a table plainly differs from the described `sample`, if there is one."""
    if sample is None:
        return
    table = some_rows(table)
    found = list(wrong_columns(photometry, table))
    if found := found or differences(sample, photometry, photometry.measure(table)):
        raise refusal(where, SAMPLE, found, "pass `check=False`")


def refusal(where: str, other: str, found: list[str], overrule: str) -> UserError:
    return UserError(
        f"the photometry of {where} plainly differs from {other}: {'; '.join(found[:3])}. "
        f"Check the columns, their units and the zero point. If they are right, {overrule}."
    )


def differences(sample: Arrays, photometry: Photometry, rows: Measurements) -> list[str]:
    """Clauses on how some rows plainly differ from the described sample, the most telling first."""
    if len(rows) < FEWEST_ROWS:
        return []
    with np.errstate(all="ignore"):
        survey = describe(rows)
        if not other_kind(sample, photometry) and (clause := other_kind(survey, photometry)):
            return [clause]
        found = list(mistakes(sample, survey, rows, photometry))[:1]
        return found or list(_beyond_limits(sample, survey, photometry))


def _beyond_limits(sample: Arrays, survey: Arrays, photometry: Photometry) -> Iterator[str]:
    shifts = survey["magnitude"] - sample["magnitude"]
    brighter, fainter = -median(shifts[:, LOWEST]), median(shifts[:, HIGH])
    noise = survey["error"][:, MEDIAN] / sample["error"][:, MEDIAN]
    # Galaxies that really are fainter are noisier too.
    fainter -= POGSON * np.log(np.fmax(median(noise), 1))
    if max(brighter, fainter - 1) > FARTHEST[photometry.kind]:
        shift = shifted(median(shifts[:, MEDIAN]), photometry)
        yield f"its bands are {shift}, which looks like another unit or zero point"
    for index in np.flatnonzero(_gap(sample["colour"], survey["colour"]) > COLOUR_BEYOND):
        blue, red = photometry.values[index : index + 2]
        yield f"the colour from {blue!r} and {red!r} {_contrast(sample, survey, 'colour', index)}"
    # Against the sky, the error of a magnitude grows as the flux falls.
    growth = np.exp(shifts[:, MEDIAN] / POGSON)
    odd = (noise > NOISIER * np.maximum(growth, 1)) | (noise < np.minimum(growth, 1) / QUIETER)
    lacking = (survey["with_error"] < 0.1) & (sample["with_error"] > 0.9) & ~np.isnan(growth)
    for band, name in enumerate(photometry.errors):
        if name and odd[band]:
            yield f"the error from {name!r} {_contrast(sample, survey, 'error', band)}"
        elif name and lacking[band]:
            yield f"{name!r} holds hardly any usable errors"
    ours, theirs = sample["inputs"], survey["inputs"]
    far = np.abs(theirs - ours)[:, MEDIAN] > 5 * (ours[:, HIGHEST] - ours[:, LOWEST])
    tiny = 20 * np.abs(theirs[:, MEDIAN]) < ours[:, MEDIAN]
    # A flag or a constant has no scale to judge by.
    varies = (np.diff(ours, axis=1) > 0).all(axis=1)
    for index in np.flatnonzero((_gap(ours, theirs) > 0) & (far | tiny) & varies):
        yield f"{photometry.inputs[index]!r} {_contrast(sample, survey, 'inputs', index)}"


def _gap(ours: Array, theirs: Array) -> Array:
    """By how much nine in ten of their values lie beyond 99 in 100 of ours."""
    above, below = theirs[:, LOW] - ours[:, HIGHEST], ours[:, LOWEST] - theirs[:, HIGH]
    return np.asarray(np.maximum(above, below))


def _contrast(sample: Arrays, survey: Arrays, key: str, index: int | np.integer) -> str:
    ours, theirs = sample[key][index], survey[key][index]
    return (
        f"is typically {theirs[MEDIAN]:.3g}, where the sample's is between {ours[LOWEST]:.3g} "
        f"and {ours[HIGHEST]:.3g}"
    )

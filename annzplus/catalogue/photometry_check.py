"""Stop a survey or target whose columns, units or zero point are plainly not the sample's.

In a catalogue of several files, any one may be the bad one.
"""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from annzplus.arrays import Array, Arrays
from annzplus.catalogue.description import (
    CHECKED_ROWS,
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
from annzplus.catalogue.mistakes import Scale, another_unit, mistakes, shifted
from annzplus.catalogue.photometry import Photometry
from annzplus.catalogue.sample_check import other_kind, wrong_columns
from annzplus.catalogue.subsample import joined, thinned
from annzplus.config.spelling import names_a_fix
from annzplus.errors import UserError
from annzplus.io.reading import blocks

# No honest catalogue is beyond these limits. The first is the magnitudes by which its bright or
# faint end passes the sample's. Fluxes get less room: nanojanskys for microjanskys are 7.5.
FARTHEST = {"magnitude": 13.0, "flux": 5.3}
COLOUR_BEYOND = 3.5
# Factors on the median error.
NOISIER, QUIETER = 50.0, 300.0
SAMPLE, OTHERS = "the training sample's", "that of the other files"
# A file, and the reader's options, which may pick some of its rows.
Place = tuple[Path, Mapping[str, Any]]
# How many files, evenly spread, show what the catalogue's files are usually like.
USUAL_FILES = 9


def check_table(
    sample: Arrays | None, photometry: Photometry, table: pa.Table, where: str = "the table"
) -> None:
    """Raise `UserError` if a table plainly differs from the described `sample`, if there is one."""
    if not sample:
        return
    table = some_rows(table)
    found = list(wrong_columns(photometry, table))
    if not found:
        scale = _scale(photometry, table)
        sample, photometry = _as_given(sample, photometry, table)
        found = differences(sample, photometry, photometry.measure(table), scale)
    if found:
        raise _refusal(where, SAMPLE, found, "pass `check=False`")


def check_files(
    sample: Arrays | None, photometry: Photometry, places: Sequence[Place], overrule: str
) -> None:
    """Raise `UserError` if a file plainly differs from the described `sample`, or from the rest.

    It reads one block of each file, and the whole of a file only before refusing it. `overrule`
    tells the user how to go on anyway.
    """
    files: dict[Path, list[Mapping[str, Any]]] = {}
    for path, options in places:
        files.setdefault(path, []).append(options)
    spread = list(files)[:: max(-(-len(files) // USUAL_FILES), 1)]
    heads = {path: _head(photometry, path, files[path]) for path in spread}
    tables = [table for table in heads.values() if table is not None and table.num_rows]
    if not sample and tables:
        photometry = photometry.trained_in(photometry.measure(tables[0]).units)
    trained = photometry
    if sample and tables:
        for path, head in heads.items():
            if head is not None and (found := list(wrong_columns(photometry, head))):
                raise _refusal(str(path), SAMPLE, found, overrule)
        sample, photometry = _as_given(sample, photometry, tables[0])
    usual = _usual([describe(photometry.measure(t)) for t in tables]) if len(tables) > 1 else None
    # A file that only differs from the others may be the good one, so the sample speaks first.
    odd: UserError | None = None
    small: list[Measurements] = []
    for path, parts in files.items():
        head = heads[path] if path in heads else _head(photometry, path, parts)
        if head is None:
            continue
        if found := list(wrong_columns(photometry, head)):
            if sample is not None:
                raise _refusal(str(path), SAMPLE, found, overrule)
            odd = odd or _refusal(str(path), OTHERS, found, overrule)
        rows, scale = photometry.measure(head), _scale(trained, head)
        if sum(map(len, small)) < CHECKED_ROWS and len(rows) < CHECKED_ROWS / 10:
            small.append(rows)
        if any(_faults(sample, usual, photometry, rows, scale)):
            # The first rows of a sorted file can show it to be good, but not to be bad.
            whole = thinned(map(photometry.measure, _blocks(photometry, path, parts)), CHECKED_ROWS)
            found, unlike = _faults(sample, usual, photometry, whole or rows, scale)
            if found:
                raise _refusal(str(path), SAMPLE, found, overrule)
            odd = odd or (_refusal(str(path), OTHERS, unlike, overrule) if unlike else None)
    if odd:
        raise odd
    # Files that are too small to judge alone are judged together.
    found = differences(sample, photometry, joined(small), scale) if sample and small[1:] else []
    if found:
        raise _refusal(f"{next(iter(files))} and the files with it", SAMPLE, found, overrule)


def _scale(trained: Photometry, table: pa.Table) -> Scale:
    if trained.kind == "flux" and not all(trained.trained_units or [""]):
        return "unknown"
    return "known" if all(trained.units_of(table).values()) else "assumed"


def _as_given(sample: Arrays, photometry: Photometry, table: pa.Table) -> tuple[Arrays, Photometry]:
    """Both in a table's own kind and units, where a mistake in its columns can be undone."""
    shift = POGSON * np.log(photometry.gains(table))[:, None]
    moved = {"magnitude": shift, "colour": shift[:-1] - shift[1:]}
    return sample | {key: sample[key] + moved[key] for key in moved}, photometry.as_given(table)


def _refusal(where: str, other: str, found: list[str], overrule: str) -> UserError:
    differs = f"the photometry of {where} plainly differs from {other}"
    if other == SAMPLE and names_a_fix(found[0]):
        return UserError(f"{differs}: {found[0]}.")
    return UserError(
        f"{differs}: {'; '.join(found[:3])}. "
        f"Check the columns, their units and the zero point. If they are right, {overrule}."
    )


def differences(
    sample: Arrays, photometry: Photometry, rows: Measurements, scale: Scale = "unknown"
) -> list[str]:
    """Clauses on how some rows plainly differ from the described sample, the most telling first."""
    if len(rows) < FEWEST_ROWS:
        return []
    with np.errstate(all="ignore"):
        survey = describe(rows)
        if not other_kind(sample, photometry) and (clause := other_kind(survey, photometry)):
            return [clause]
        found = list(mistakes(sample, survey, rows, photometry, scale))[:1]
        return found or list(_beyond_limits(sample, survey, photometry))


def _beyond_limits(sample: Arrays, survey: Arrays, photometry: Photometry) -> Iterator[str]:
    shifts = survey["magnitude"] - sample["magnitude"]
    brighter, fainter = -median(shifts[:, LOWEST]), median(shifts[:, HIGH])
    noise = survey["error"][:, MEDIAN] / sample["error"][:, MEDIAN]
    # Galaxies that really are fainter are noisier too.
    fainter -= POGSON * np.log(np.fmax(median(noise), 1))
    if max(brighter, fainter - 1) > FARTHEST[photometry.kind]:
        shift = median(shifts[:, MEDIAN])
        cause = another_unit(shift, photometry)
        yield f"its bands are {shifted(shift, photometry)}, which looks like {cause}"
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


def _faults(
    sample: Arrays | None,
    usual: Arrays | None,
    photometry: Photometry,
    rows: Measurements,
    scale: Scale,
) -> tuple[list[str], list[str]]:
    """How a file's rows differ from the sample, and from the other files."""
    found = differences(sample, photometry, rows, scale) if sample else []
    with np.errstate(all="ignore"):
        unlike = mistakes(usual, describe(rows), rows, photometry, scale) if usual else ()
        return found, list(islice(unlike, 1))


def _usual(described: list[Arrays]) -> Arrays | None:
    """The middle value of each quantile, which a bad file or two do not move.

    Files that are cut by brightness differ among themselves, and then nothing is usual.
    """
    middle = (len(described) - 1) // 2
    usual = {key: np.sort([one[key] for one in described], axis=0)[middle] for key in described[0]}
    ours = usual["magnitude"]
    shifts = [median(abs(one["magnitude"] - ours)[:, MEDIAN]) for one in described]
    return usual if np.sort(shifts)[middle] < 0.15 * median(ours[:, HIGH] - ours[:, LOW]) else None


def _head(
    photometry: Photometry, path: Path, parts: Sequence[Mapping[str, Any]]
) -> pa.Table | None:
    return next(map(some_rows, _blocks(photometry, path, parts)), None)


def _blocks(
    photometry: Photometry, path: Path, parts: Sequence[Mapping[str, Any]]
) -> Iterator[pa.Table]:
    names = photometry.columns()
    # A damaged file is for the job that reads all of it to report.
    with suppress(UserError):
        for options in parts:
            yield from blocks(path, names, numeric=names, **options)

"""The check of the photometry for a catalogue in files, any one of which may be the bad one."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from annzplus.arrays import Arrays
from annzplus.catalogue.description import (
    CHECKED_ROWS,
    HIGH,
    LOW,
    MEDIAN,
    describe,
    median,
    some_rows,
)
from annzplus.catalogue.measurements import Measurements
from annzplus.catalogue.mistakes import mistakes
from annzplus.catalogue.photometry import Photometry
from annzplus.catalogue.photometry_check import OTHERS, SAMPLE, differences, refusal
from annzplus.catalogue.sample_check import wrong_columns
from annzplus.catalogue.subsample import joined, thinned
from annzplus.errors import UserError
from annzplus.io.reading import blocks

# A file, and the reader's options, which may pick some of its rows.
Place = tuple[Path, Mapping[str, Any]]
# How many files, evenly spread, show what the catalogue's files are usually like.
USUAL_FILES = 9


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
    if sample is None and tables:
        photometry = photometry.trained_in(photometry.measure(tables[0]).units)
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
                raise refusal(str(path), SAMPLE, found, overrule)
            odd = odd or refusal(str(path), OTHERS, found, overrule)
        rows = photometry.measure(head)
        if sum(map(len, small)) < CHECKED_ROWS and len(rows) < CHECKED_ROWS / 10:
            small.append(rows)
        if any(_faults(sample, usual, photometry, rows)):
            # The first rows of a sorted file can show it to be good, but not to be bad.
            whole = thinned(map(photometry.measure, _blocks(photometry, path, parts)), CHECKED_ROWS)
            found, unlike = _faults(sample, usual, photometry, whole or rows)
            if found:
                raise refusal(str(path), SAMPLE, found, overrule)
            odd = odd or (refusal(str(path), OTHERS, unlike, overrule) if unlike else None)
    if odd:
        raise odd
    # Files that are too small to judge alone are judged together.
    if sample and len(small) > 1 and (found := differences(sample, photometry, joined(small))):
        raise refusal(f"{next(iter(files))} and the files with it", SAMPLE, found, overrule)


def _faults(
    sample: Arrays | None, usual: Arrays | None, photometry: Photometry, rows: Measurements
) -> tuple[list[str], list[str]]:
    """How a file's rows differ from the sample, and from the other files."""
    found = differences(sample, photometry, rows) if sample else []
    with np.errstate(all="ignore"):
        unlike = list(islice(mistakes(usual, describe(rows), rows, photometry), 1)) if usual else []
    return found, unlike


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

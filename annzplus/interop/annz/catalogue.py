"""ANNz's catalogues: on each row the N inputs, their N errors, then any true outputs.

Unlike the workflow's reader, this takes every number as it stands, as ANNz does: an input may be
a colour or a size, and an old network may have learnt what 99 means.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import numpy as np

from annzplus.arrays import Array
from annzplus.catalogue import placeholders, subsample
from annzplus.catalogue.measurements import MEASURED, Measurements
from annzplus.errors import UserError
from annzplus.model.dataset import TRAIN, VALID, Dataset

BLOCK_VALUES = 2**18
MAX_LINE = 1_000_000

Lines = list[tuple[int, str]]


@dataclass(frozen=True)
class AnnzCatalogue:
    """Some galaxies, with their (outputs, rows) true values if there are any."""

    measurements: Measurements
    truth: Array

    def placeholders(self) -> int:
        """How many rows have an input or true value such as 99, -9999 or NaN."""
        values = np.concatenate([self.measurements.value, self.truth])
        found = placeholders.is_filler(values.ravel()).reshape(values.shape)
        return int(found.any(axis=0).sum())


def blocks(path: Path, sizes: Sequence[int], *, training: bool = False) -> Iterator[AnnzCatalogue]:
    """A catalogue for a network with these layers, in flat memory."""
    inputs, full = sizes[0], 2 * sizes[0] + sizes[-1]
    lines, width = _lines(path), None
    while block := list(islice(lines, BLOCK_VALUES // full)):
        if width is None:
            width = len(block[0][1].split())
            if width != full and (training or width != 2 * inputs):
                raise UserError(
                    f"{path}, line {block[0][0]:,}: it has {width} values between blanks, where "
                    f"this network takes {full}: {inputs} inputs, {inputs} errors and "
                    f"{sizes[-1]} true{'' if training else ', which may be left out'}. "
                    "A heading needs a leading #."
                )
        numbers = _numbers(path, block, width).T
        value, error, truth = np.split(numbers, [inputs, 2 * inputs])
        value[np.isinf(value)] = np.nan
        if training and not (finite := np.isfinite(value.sum(axis=0) + truth.sum(axis=0))).all():
            raise UserError(
                f"{path}, line {block[finite.argmin()][0]:,}: a network cannot be trained on NaN "
                "or infinity. Remove the row, or use `annzplus run`, which fills gaps."
            )
        state = np.full(value.shape, MEASURED, np.uint8)
        yield AnnzCatalogue(Measurements("magnitude", value, error, state, value[:0]), truth)
    if width is None:
        raise UserError(f"{path} has no rows.")


def read(path: Path, sizes: Sequence[int]) -> AnnzCatalogue:
    """A whole training or validation catalogue."""
    return joined(list(blocks(path, sizes, training=True)))


def joined(parts: Sequence[AnnzCatalogue]) -> AnnzCatalogue:
    measurements = subsample.joined([part.measurements for part in parts])
    return AnnzCatalogue(measurements, np.hstack([part.truth for part in parts]))


def unweighted(measurements: Measurements, targets: Array, training_rows: int) -> Dataset:
    """`targets` is (outputs, rows), redshift first. The rows after `training_rows` validate."""
    split = np.where(np.arange(len(measurements)) < training_rows, TRAIN, VALID)
    return Dataset.of(measurements, redshift=targets[0], outputs=targets[1:], split=split)


def _lines(path: Path) -> Iterator[tuple[int, str]]:
    """The lines that hold values, with their numbers and without their comments."""
    with open(path, encoding="utf-8-sig", errors="replace") as file:
        for number, line in enumerate(iter(lambda: file.readline(MAX_LINE), ""), 1):
            if len(line) == MAX_LINE or "\0" in line:
                raise UserError(
                    f"{path}, line {number:,}: it is not plain text, or is over {MAX_LINE:,} "
                    "characters long. `annzplus predict` reads other formats."
                )
            if values := line.partition("#")[0].strip():
                yield number, values


def _numbers(path: Path, block: Lines, width: int) -> Array:
    try:
        return np.loadtxt([text for _, text in block], ndmin=2).reshape(len(block), width)
    except ValueError:
        if len(block) > 1:
            # Halving finds the first bad line without a second parser.
            for half in (block[: len(block) // 2], block[len(block) // 2 :]):
                _numbers(path, half, width)
    number, text = block[0]
    where, words = f"{path}, line {number:,}", text.split()
    if len(words) != width:
        raise UserError(
            f"{where}: it has {len(words)} values, where the first row has {width}. "
            "True values belong on all rows or on none. Is the file truncated?"
        )
    word = next((word for word in words if not _is_number(word)), text)
    raise UserError(f"{where}: {word[:40]!r} is not a number. A heading needs a leading #.")


def _is_number(word: str) -> bool:
    try:
        float(word)
    except ValueError:
        return False
    return True

"""A target's photometry, cut down to a seeded subsample as it streams past."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from annzplus.catalogue.measurements import Measurements
from annzplus.errors import UserError

MOST_ROWS = 50_000
FEWEST_ROWS = 20


class Unlabelled(NamedTuple):
    """Photometry with no labels: a subsample that stands for `total` rows."""

    rows: Measurements
    total: int


def joined(parts: list[Measurements]) -> Measurements:
    """The rows of several sets of measurements, one after another."""
    value, error, state, inputs = (
        np.concatenate([getattr(part, name) for part in parts], axis=1)
        for name in ("value", "error", "state", "inputs")
    )
    return Measurements(parts[0].kind, value, error, state, inputs, parts[0].units)


def subsample(blocks: Iterable[Measurements], where: str, size: int = MOST_ROWS) -> Measurements:
    """The rows that a model adapts to: as `thinned`, but refused if they are too few."""
    rows = thinned(blocks, size)
    if rows is None or len(rows) < min(FEWEST_ROWS, size):
        raise UserError(
            f"{where} has {len(rows or ())} rows with a measured band, and a model needs at least "
            f"{FEWEST_ROWS} to adapt to. Check its columns, or leave `target` out."
        )
    return rows


def thinned(blocks: Iterable[Measurements], size: int) -> Measurements | None:
    """At most `size` of the rows that have a measured band, in their order, whatever the blocks.

    Each row draws a number, and the lowest numbers are kept.
    """
    rng, bar = np.random.default_rng(0), 1.0
    parts: list[Measurements] = []
    draws = np.empty(0)

    def thin() -> None:
        nonlocal parts, draws, bar
        if len(draws) > size:
            bar = np.partition(draws, size)[size]
            parts, draws = [joined(parts).take(draws < bar)], draws[draws < bar]

    for block in blocks:
        drawn = rng.random(len(block))
        kept = (drawn < bar) & block.usable
        if kept.any():
            parts.append(block.take(kept))
            draws = np.append(draws, drawn[kept])
        if len(draws) > 2 * size:
            thin()
    thin()
    return joined(parts) if parts else None

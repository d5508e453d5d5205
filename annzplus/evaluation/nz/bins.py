"""Which tomographic bin each predicted row is in, and with what weight."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial

import numpy as np

from annzplus.arrays import Array
from annzplus.catalogue.placeholders import is_filler
from annzplus.config.catalogues import MOST_BINS
from annzplus.errors import UserError
from annzplus.model.estimates import Estimates
from annzplus.model.flags import NO_ESTIMATE, NO_REDSHIFT

# Enough to make bins equal to about 0.5% of their weight.
ROWS_FOR_EDGES = 200_000
# From a block's first row and its length, to the rows to take from it.
Picker = Callable[[int, int], Array]


def checked_weights(values: Array, name: str) -> Array:
    """A column of weights as floats. A row with none, or with a placeholder, gets NaN."""
    weight = np.asarray(values, float)
    weight = np.where(is_filler(weight), np.nan, weight)
    if (wrong := weight < 0).any():
        raise UserError(
            f"the `weight` column {name!r} holds {weight[wrong][0]:g}. A weight must be 0 or more, "
            "or null. Leave such rows out with `cuts`."
        )
    return weight


def assign(
    estimates: Estimates,
    selected: Array,
    *,
    edges: Sequence[float] | None = None,
    column: tuple[str, Array] | None = None,
) -> Array:
    """Each row's bin from 0, by `edges` in `z_phot` or by a column's name and values.

    It is -1 for a row that is not selected, has no estimate, is likely a star, or is in no bin.
    """
    selected = selected & (estimates.columns["flags"] & (NO_ESTIMATE | NO_REDSHIFT) == 0)
    if column is None:
        assert edges is not None
        number = np.searchsorted(edges, estimates.columns["z_phot"], side="right") - 1
        selected &= number < len(edges) - 1
    else:
        name, number = column
        selected &= number >= 0
        if (wrong := selected & ((number >= MOST_BINS) | (number != np.floor(number)))).any():
            raise UserError(
                f"the `bins` column {name!r} holds {number[wrong][0]:g}. It must number the bins "
                f"from 0 to at most {MOST_BINS - 1}, with -1 or null for a row in no bin."
            )
    return np.where(selected, number, -1).astype(np.int16)


def equal_edges(z_phot: Array, weight: Array, bins: int) -> list[float]:
    """The edges that give the bins equal shares of the weight. The outer two are infinite."""
    z, index = np.unique(z_phot[weight > 0], return_inverse=True)
    if len(z) < bins:
        raise UserError(
            f"`bins` asks for {bins} of equal weight, but the rows that pass the cuts and have a "
            f"weight hold {len(z)} different values of z_phot."
        )
    below = np.cumsum(np.bincount(index, weight[weight > 0]))
    # The gaps between rows that come nearest to each share.
    last = np.searchsorted((below[:-1] + below[1:]) / 2, below[-1] * np.arange(1, bins) / bins)
    last = last.clip(0, len(z) - 2)
    return [-np.inf, *((z[last] + z[last + 1]) / 2).tolist(), np.inf]


def sampled_edges(
    rows: int, bins: int, predict: Callable[[Picker], Iterable[Array]]
) -> list[float]:
    """`equal_edges` from enough of a catalogue's rows that pass its cuts.

    `predict` goes through the catalogue, and gives the (2, rows) z_phot and weights of the rows
    that the picker takes and the cuts pass. Where those are few, it is called again for more.
    """
    parts: list[Array] = []
    done, share = 0.0, ROWS_FOR_EDGES / max(rows, 1)
    while True:
        parts += predict(partial(_picked, done, share))
        z_phot, weight = np.hstack(parts)
        # Uneven weights count as fewer rows (Kish 1965).
        effective = weight.sum() ** 2 / (weight @ weight) if weight.any() else 1
        if share >= 1 or 2 * effective >= ROWS_FOR_EDGES:
            return equal_edges(z_phot, weight, bins)
        done, share = share, share * ROWS_FOR_EDGES / effective


def _picked(low: float, high: float, first: int, count: int) -> Array:
    """Multiples of the golden ratio spread evenly, and fall in step with no pattern of rows."""
    place = np.arange(first, first + count) * ((5**0.5 - 1) / 2) % 1
    return np.flatnonzero((place >= low) & (place < high))

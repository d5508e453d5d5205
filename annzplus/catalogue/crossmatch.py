"""Choosing among the pairs of two catalogues' rows: who shares a candidate, and which agree."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from annzplus.arrays import Array
from annzplus.catalogue import ids, sky
from annzplus.catalogue.indexes import IdIndex, Pairs, SkyIndex
from annzplus.config.samples import Join
from annzplus.io.reading import read


@dataclass(frozen=True)
class Match:
    """For each row: its row in the other catalogue or -1, and whether the choice was in doubt."""

    rows: Array
    ambiguous: Array

    def counts(self) -> dict[str, int]:
        """The unmatched had no candidate. The ambiguous are also matched if the nearest won."""
        return {
            "matched": int(np.count_nonzero(self.rows >= 0)),
            "unmatched": int(np.count_nonzero((self.rows < 0) & ~self.ambiguous)),
            "ambiguous": int(np.count_nonzero(self.ambiguous)),
        }

    def aligned(self, other: pa.Table) -> pa.Table:
        """The other catalogue row for row with this one, null where there is no match."""
        return other.take(pa.array(self.rows, mask=self.rows < 0))


def _runs(groups: Array, *keys: Array) -> tuple[Array, Array, Array]:
    """The order by group and then by the keys, and each group's start and length in it."""
    order = np.argsort(groups)
    starts = np.flatnonzero(np.diff(groups[order], prepend=-1))
    lengths = np.diff(starts, append=len(order))
    # Most groups are one row, which the slow sort need not see.
    tied = np.repeat(lengths > 1, lengths)
    rows = order[tied]
    order[tied] = rows[np.lexsort([key[rows] for key in (*reversed(keys), groups)])]
    return order, starts, lengths


def shared_candidates(pairs: Pairs, keys: Array) -> tuple[Array, Array]:
    """Which pairs share their candidate with another galaxy, and which of all are its nearest.

    `keys` has the ID of each row of ours: a galaxy that is listed twice does not share with itself.
    """
    galaxy = keys[pairs.ours]
    order, starts, lengths = _runs(pairs.theirs, pairs.separation, galaxy)
    nearest = np.empty(len(order), bool)
    nearest[order] = galaxy[order] == np.repeat(galaxy[order[starts]], lengths)
    return np.isin(pairs.theirs, pairs.theirs[~nearest]), nearest


def agree(one: Array, other: Array, tolerance: float) -> Array:
    """Whether redshifts differ by at most `tolerance` times 1 + z."""
    return np.asarray(np.abs(one - other) <= tolerance * (1 + np.minimum(one, other)))


def consensus(rows: Array, values: Array, tolerance: float, *ties: Array) -> tuple[Array, Array]:
    """For each row whose values all agree, the index of its median; and the rows that disagree.

    Of two middle values the lower is taken, and `ties` order equal ones.
    """
    order, starts, lengths = _runs(rows, values, *ties)
    low, high = order[starts], order[starts + lengths - 1]
    agreed = agree(values[low], values[high], tolerance)
    return order[starts + (lengths - 1) // 2][agreed], rows[low[~agreed]]


def _contents(pairs: Pairs, other: pa.Table) -> Array:
    """A rank for the pairs of rows with several candidates, equal where all the columns are."""
    found, several = np.zeros(len(pairs.ours), int), ids.repeated(pairs.ours)
    if several.any() and other.num_columns:
        columns = [c for c in other.take(pairs.theirs[several]).columns if c.type != pa.null()]
        ranks = [np.asarray(pc.rank(column, tiebreaker="dense")) for column in columns]
        found[several] = np.unique([found[several], *ranks], axis=1, return_inverse=True)[1].ravel()
    return found


def resolve(
    pairs: Pairs, keys: Array, other: pa.Table, join: Join, redshifts: Array | None = None
) -> Match:
    """One row of a joined catalogue for each of ours, whose IDs are `keys`.

    Several candidates count as one if their `redshifts` agree or, without those, all their columns.
    """
    contents = _contents(pairs, other)
    values, tolerance = contents, 0.0
    if redshifts is not None:
        values, tolerance = redshifts[pairs.theirs], join.tolerance
    chosen, disagreeing = consensus(pairs.ours, values, tolerance, contents)
    rows, ambiguous = np.full(len(keys), -1), np.zeros(len(keys), bool)
    ambiguous[disagreeing] = True
    if join.radius:
        order, starts, _ = _runs(pairs.ours, pairs.separation, contents)
        nearest = order[starts]
        # A row whose candidates disagree lays claim to its nearest alone.
        claims = ~ambiguous[pairs.ours]
        claims[nearest] = True
        ambiguous[pairs.ours[claims][shared_candidates(pairs.take(claims), keys)[0]]] = True
    if join.ambiguous == "nearest":
        pairs = pairs.take(nearest[shared_candidates(pairs.take(nearest), keys)[1]])
    else:
        pairs = pairs.take(chosen[~ambiguous[pairs.ours[chosen]]])
    rows[pairs.ours] = pairs.theirs
    return Match(rows, ambiguous)


def key_columns(join: Join, position: Iterable[str] | None) -> list[str]:
    """What a catalogue is matched by. By default its position has the sample's names."""
    return [join.id] if join.id else list(join.position or position or ())


def read_other(join: Join, keys: list[str], columns: Iterable[str], numeric: Iterable[str]) -> Any:
    """The `key_columns` of a catalogue to match, and its other `columns`."""
    named = keys if join.id else []
    return read(join.path, [*keys, *columns], ids=named, numeric=numeric, **join.read_options())


def look_up(
    keys: pa.Table, join: Join, columns: Iterable[str], numeric: Iterable[str] = ()
) -> tuple[Match, pa.Table]:
    """Match rows in memory to a catalogue, and read its `columns`, in its own order.

    `keys` holds the rows' IDs, or their right ascension and declination.
    """
    theirs, columns = key_columns(join, keys.column_names), list(columns)
    other = read_other(join, theirs, columns, numeric)
    if join.radius:
        index = SkyIndex(sky.degrees(other, theirs), join.radius, most_candidates(join))
        pairs = index.pairs(sky.degrees(keys, keys.column_names))
    else:
        pairs = IdIndex(other[join.id]).pairs(keys.column(0))
    other = other.select(columns)
    return resolve(pairs, np.arange(keys.num_rows), other, join), other


def most_candidates(join: Join) -> int:
    """Where the nearest wins, the radius may be wide, and the second only counts as a doubt."""
    return 2 if join.ambiguous == "nearest" else sky.MOST_NEIGHBOURS

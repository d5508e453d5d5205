"""IDs and photometry as keys: the same galaxy has the same key in a file of any format."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from annzplus.arrays import Array
from annzplus.io import cells
from annzplus.io.fields import is_text

# Until the split, the ID goes by a name that leaves `id` free for a column that a cut reads.
ID = "`id`"

# Odd, so that multiplying a hash by it loses nothing.
GOLDEN = 0x9E3779B97F4A7C15
_CACHED_ROWS = 32_768
# How pandas and NumPy write a whole number that has been through a float.
_FLOAT = r"^-?([1-9][0-9]{0,14}\.0+|0\.0+|[0-9]\.[0-9]+e\+(0[0-9]|1[0-4]))$"


def canonical(column: Any) -> pa.Array:
    """Integers where all the values are whole numbers, and otherwise text without padding."""
    if isinstance(column, pa.ChunkedArray):
        column = column.combine_chunks()
    if pa.types.is_integer(column.type):
        return column
    if pa.types.is_floating(column.type):
        values = column.to_numpy(zero_copy_only=False)
        absent = ~np.isfinite(values)
        values = np.where(absent, 0, values)
        if not (values % 1).any() and (np.abs(values) < 2.0**63).all():
            return pa.array(values.astype(np.int64), mask=absent)
        column = pa.array(values, mask=absent)
    text = cells.blanked(column.cast(pa.string()), ("",))
    if pc.any(pc.match_substring(text, ".")).as_py():
        floats = pc.if_else(pc.match_substring_regex(text, _FLOAT), text, None).cast(pa.float64())
        whole = pc.if_else(pc.equal(pc.floor(floats), floats), floats, None)
        text = pc.coalesce(whole.cast(pa.int64()).cast(pa.string()), text)
    for kind in (pa.int64(), pa.uint64()):
        integers = cells.to_integers(text, kind)
        if integers is not None and integers.null_count == text.null_count:
            return integers
    return text


def scrambled(keys: Array, seed: int) -> Array:
    """SplitMix64 (Steele, Lea and Flood 2014): one to one, so distinct keys never collide."""
    mixed = keys + np.uint64((seed + 1) * GOLDEN % 2**64)
    for start in range(0, len(mixed), _CACHED_ROWS):
        part = mixed[start : start + _CACHED_ROWS]
        for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
            part ^= part >> np.uint64(shift)
            part *= np.uint64(factor)
        part ^= part >> np.uint64(31)
    return np.asarray(mixed)


def keys(column: Any, first: int = 0) -> Array:
    """A uint64 per row, equal for rows that share an ID, whatever the other rows hold.

    A row with no ID shares with none: its key comes from its number, counted from `first`.
    """
    found = np.empty(len(column), np.uint64)
    for start in range(0, len(column), _CACHED_ROWS):
        part = canonical(column.slice(start, _CACHED_ROWS))
        out = found[start : start + len(part)]
        out[:] = _hashed(part.fill_null("")) if is_text(part.type) else part.fill_null(0).to_numpy()
        if part.null_count:
            absent = np.flatnonzero(part.is_null())
            out[absent] = scrambled((first + start + absent).astype(np.uint64), 0)
    return found


def _hashed(text: pa.Array) -> Array:
    """A sum over each row's bytes, which for a plain integer is that integer."""
    ends = np.frombuffer(text.buffers()[1], np.int32, len(text) + 1, 4 * text.offset)
    data = np.frombuffer(text.buffers()[2] or b"", np.uint8)[ends[0] : ends[-1]]
    ends = ends - ends[0]
    lengths = np.diff(ends)
    places = (np.repeat(ends[1:], lengths) - 1 - np.arange(len(data))).astype(np.uint64)
    terms = scrambled(256 * places + data, 0)
    plain = np.asarray(pc.match_substring_regex(text, r"^(0|-?[1-9][0-9]{0,19})$"))
    digits = np.repeat(plain, lengths)
    terms[digits] = (np.maximum(data[digits], ord("0")) - ord("0")) * 10 ** places[digits]
    sums = np.concatenate([np.zeros(1, np.uint64), np.cumsum(terms)])
    found: Array = sums[ends[1:]] - sums[ends[:-1]]
    negative = np.flatnonzero(plain)[data[ends[:-1][plain]] == ord("-")]
    found[negative] = -found[negative]
    return found


def photometry_keys(columns: Iterable[Array], rows: int) -> Array:
    """A uint64 per row, equal for rows that have the same number, or NaN, in every column.

    They are compared in single precision, so that a text file's numbers equal a binary one's.
    """
    found = np.zeros(rows, np.uint64)
    with np.errstate(over="ignore"):
        for column in columns:
            single = column.astype(np.float32)
            single[np.isnan(single)] = np.nan  # NaN has many bit patterns
            found *= np.uint64(GOLDEN)
            found += single.view(np.uint32)
    return found


def among(wanted: Array, ordered: Array) -> Array:
    """Which keys are in a sorted array. It is `np.isin` without a sort of all the keys."""
    if not len(ordered):
        return np.zeros(len(wanted), bool)
    return np.asarray(ordered.take(ordered.searchsorted(wanted), mode="clip") == wanted)


def repeated(keys: Array) -> Array:
    """Which keys occur more than once."""
    if (keys[1:] > keys[:-1]).all():  # as row numbers and many IDs are, which saves the sort
        return np.zeros(len(keys), bool)
    ordered = np.sort(keys)
    return among(keys, ordered[1:][ordered[1:] == ordered[:-1]])

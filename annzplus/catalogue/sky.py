"""Positions on the sky, as (2, rows) arrays of right ascension and declination in degrees.

SciPy and astropy are imported where they are used: that takes longer than all of a small sample's
ingest, and a sample with no `position` needs neither.
"""

import re
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from annzplus.arrays import Array
from annzplus.errors import UserError
from annzplus.io import cells
from annzplus.io.fields import is_text, unit_of
from annzplus.io.tables import numbers
from annzplus.process import no_warnings

ARCSEC = np.radians(1 / 3600)
MOST_NEIGHBOURS = 128

_DEGREES_PER = dict.fromkeys(("rad", "radian", "radians"), 180 / np.pi)
_DEGREES_PER |= dict.fromkeys(("h", "hr", "hour", "hours", "hourangle"), 15.0)
_SEXAGESIMAL = r"[0-9][:hd° ] *[0-9]"
_PLAIN = r"^(?P<sign>[-+]?)(?P<d>\d+)[: ](?P<m>[0-5]\d)[: ](?P<s>[0-5]\d(?:\.\d*)?)$"


def degrees(table: pa.Table, columns: Sequence[str]) -> Array:
    """The positions in two columns, NaN where they are not on the sky.

    Sexagesimal right ascension is in hours, unless it is marked d or °.
    """
    position = np.stack([_angles(table, columns[0], True), _angles(table, columns[1], False)])
    position[:, ~((np.abs(position[0]) <= 360) & (np.abs(position[1]) <= 90))] = np.nan
    return position


def _angles(table: pa.Table, name: str, hours: bool) -> Array:
    column = table[name]
    if not (
        is_text(column.type) and pc.any(pc.match_substring_regex(column, _SEXAGESIMAL)).as_py()
    ):
        return numbers(table, name) * _DEGREES_PER.get(unit_of(table, name).lower(), 1.0)
    # astropy parses every spelling, but takes a minute for a million. Arrow does the usual one.
    words = cells.blanked(column)
    sign, *parts = pc.extract_regex(words, _PLAIN).flatten()
    size = sum(np.asarray(part.cast(pa.float64())) / 60**k for k, part in enumerate(parts))
    angles = np.where(pc.equal(sign, "-").fill_null(False), -size, size) * (15 if hours else 1)
    for row in np.flatnonzero(np.isnan(angles) & np.asarray(words.is_valid())):
        angles[row] = _parsed(words[row].as_py(), name, hours)
    return angles


def _parsed(word: str, name: str, hours: bool) -> float:
    from astropy.coordinates import Angle

    if re.search(_SEXAGESIMAL, word):
        with suppress(ValueError), no_warnings:
            return float(Angle(word, "hourangle" if hours else "deg").deg)
    raise UserError(f"column {name!r} holds {word[:60]!r}, which is not a sexagesimal angle.")


def directions(position: Array) -> Array:
    """(rows, 3) unit vectors, which have no seam at RA = 0 and no pole."""
    ra, dec = np.radians(position)
    across = np.cos(dec)
    return np.column_stack([across * np.cos(ra), across * np.sin(ra), np.sin(dec)])


def offsets(start: Array, end: Array) -> Array:
    """(2, rows) arcseconds to the east and to the north, in the plane that touches `start`."""
    (_, dec), (turn, rise) = np.radians(start), np.radians(end - start)
    across = np.cos(dec + rise)
    north = np.sin(rise) + 2 * across * np.sin(dec) * np.sin(turn / 2) ** 2
    return np.asarray(np.stack([across * np.sin(turn), north]) / ARCSEC)


def tree_of(position: Array) -> Any:
    """A search tree of positions that are all on the sky."""
    from scipy.spatial import KDTree

    return KDTree(directions(position), balanced_tree=False, compact_nodes=False)


def neighbours(tree: Any, points: Array, radius: float, most: int = MOST_NEIGHBOURS) -> Array:
    """(2, pairs): each unit vector, with the `most` nearest in the tree within `radius` arcsec."""
    chord, found = 2 * np.sin(radius * ARCSEC / 2), []
    for rows in np.array_split(np.arange(len(points)), len(points) // 65_536 + 1):
        for count in (2, 8, 32, most):
            gaps, near = tree.query(points[rows], count, distance_upper_bound=chord)
            crowded = np.isfinite(gaps[:, -1]) & (count < most)
            row, rank = np.nonzero(np.isfinite(gaps) & ~crowded[:, None])
            found.append(np.stack([rows[row], near[row, rank]]))
            if not len(rows := rows[crowded]):
                break
    return np.concatenate(found, axis=1)


def patches(position: Array, count: int) -> Array:
    """Each row's patch among `count` compact ones, by k-means, or -1 if it has no position."""
    from scipy.cluster.vq import kmeans2, vq

    known = np.flatnonzero(~np.isnan(position[0]))
    points = directions(position[:, known])
    # Sorted, so that the order of the rows plays no part.
    distinct = np.unique(position[0, known] + 1j * position[1, known], return_index=True)[1]
    if len(distinct) < count:
        raise UserError(
            f"`split.patches` is {count}, but the rows have only {len(distinct)} positions."
        )
    chosen = points[distinct[:: max(len(distinct) // 20_000, 1)]]
    with no_warnings:  # a patch may end up empty
        centres, _ = kmeans2(chosen, count, minit="++", seed=0)
    found = np.full(position.shape[1], -1)
    found[known] = vq(points, centres)[0]
    return found

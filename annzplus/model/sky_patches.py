"""Patches of sky whose large-scale structure is independent, to resample for cosmic variance."""

import numpy as np

from annzplus.arrays import Array
from annzplus.catalogue.sky import directions

# A gap of this many degrees parts two fields.
GAP = 1.0
LINKED_ROWS = 2000
# With fewer fields than this, counted by their sizes, the fields are cut into PATCHES.
FEWEST_FIELDS, PATCHES = 2.5, 12


def sky_patches(position: Array) -> Array:
    """The patch of each of the (2, rows) positions in degrees, or -1 where there is none.

    Separate fields stay whole where there are enough of them, because the parts of one field share
    its structure and would understate the variance.
    """
    known = np.isfinite(position).all(axis=0)
    patches = np.full(position.shape[1], -1, np.int16)
    if known.any():
        points = directions(position[:, known])
        fields = _fields(points)
        enough = len(fields) ** 2 >= FEWEST_FIELDS * np.square(np.bincount(fields)).sum()
        patches[known] = fields if enough else _cut(points, fields)
    return patches


def _fields(points: Array) -> Array:
    """Friends of friends among some of the points. The others go with the nearest of those."""
    # Slow to import, and only a sample with positions needs them.
    from scipy.sparse.csgraph import connected_components
    from scipy.spatial import KDTree

    some = KDTree(np.random.default_rng(0).permutation(points)[:LINKED_ROWS])
    near = some.data @ some.data.T > np.cos(np.radians(GAP))
    return np.asarray(connected_components(near, directed=False)[1][some.query(points)[1]])


def _cut(points: Array, patches: Array) -> Array:
    """Halve the largest patch across its longest axis, time and again."""
    patches, first = patches.copy(), patches.max() + 1
    for number in range(first, first + PATCHES - 1):
        rows = np.flatnonzero(patches == np.bincount(patches).argmax())
        centred = points[rows] - points[rows].mean(axis=0)
        along = centred @ np.linalg.eigh(centred.T @ centred)[1][:, -1]
        patches[rows[along > np.median(along)]] = number
    return patches

"""Rows that are one galaxy: with one ID, the same photometry, or within an arcsecond.

A galaxy on both sides of a split makes a model look far better than it is.
"""

import numpy as np
import pyarrow as pa

from annzplus.arrays import Array
from annzplus.catalogue import ids, placeholders, sky
from annzplus.catalogue.rows import Rows
from annzplus.io.tables import measured

RADIUS = 1.0
# Values that more rows than this share are placeholders, or the centre of a field.
MOST_ROWS = 100


def by_photometry(rows: Rows, columns: list[str]) -> Array:
    """(2, links) between rows that are equal in all the columns, of which two must be measured."""
    if not columns:
        return np.empty((2, 0), int)
    # The first few columns tell nearly all rows apart.
    alike = ids.repeated(rows.map(columns[:3], _hashed))
    if not alike.any():
        return np.empty((2, 0), int)
    rows = rows.where(alike)
    telling = rows.map(columns, _measured_count) >= 2
    links, _ = _equal(rows.map(columns, _hashed)[telling])
    return np.asarray(np.flatnonzero(alike)[telling][links])


def by_position(position: Array) -> Array:
    """(2, links) between rows within `RADIUS` arcseconds of each other."""
    known = np.flatnonzero(~np.isnan(position[0]))
    bits = position[:, known].view(np.uint64) if len(known) else np.empty((2, 0), np.uint64)
    same, distinct = _equal(ids.scrambled(bits[0], 0) + bits[1])
    tree = sky.tree_of(position[:, known[distinct]])
    # In the tree's own order, one search finds the cache as the last one left it.
    ours, theirs = sky.neighbours(tree, tree.data[tree.indices], RADIUS)
    near = np.stack([tree.indices[ours], theirs])
    return np.asarray(known[np.concatenate([same, distinct[near[:, near[0] != near[1]]]], axis=1)])


def groups(keys: Array, links: Array) -> Array:
    """For each row, the least key among all the rows that links or equal keys join it to."""
    if not links.size:
        return keys
    from scipy.sparse import coo_array, csgraph  # slow to import, and most samples have no twins

    nodes, ends = np.unique(keys[links].ravel(), return_inverse=True)
    graph = coo_array(
        (np.ones(links.shape[1], bool), tuple(ends.reshape(2, -1))), (len(nodes),) * 2
    )
    _, component = csgraph.connected_components(graph, directed=False)
    least = nodes[np.unique(component, return_index=True)[1]]
    linked, found = ids.among(keys, nodes), keys.copy()
    found[linked] = least[component[nodes.searchsorted(keys[linked])]]
    return found


def _equal(hashes: Array) -> tuple[Array, Array]:
    """(2, links) from each repeat to the first row with its hash, and all the first rows."""
    repeated = ids.repeated(hashes)
    rows = np.flatnonzero(repeated)
    _, first, which, counts = np.unique(hashes[rows], True, True, True)
    links = np.stack([rows, rows[first][which]])[:, counts[which] <= MOST_ROWS]
    repeated[rows[first[counts <= MOST_ROWS]]] = False
    return links[:, links[0] != links[1]], np.flatnonzero(~repeated)


def _hashed(block: pa.Table) -> Array:
    return ids.photometry_keys((measured(block, name) for name in block.column_names), len(block))


def _measured_count(block: pa.Table) -> Array:
    values = np.array([measured(block, name) for name in block.column_names])
    return np.asarray(sum(~placeholders.is_filler(row) & (row != 0) for row in values))

"""Which labelled rows each member holds out."""

import numpy as np

from annzplus.model.estimates import Array
from annzplus.model.labelled import Labelled

FEWEST, MOST = 5, 10
NEVER = -1


def n_folds(members: int) -> int:
    """Member `position` holds out fold `position % n_folds`."""
    return min(max(members, FEWEST), MOST)


def assign(labelled: Labelled, count: int) -> Array:
    """Each row's fold. Groups are dealt out whole and by redshift, so that folds are alike."""
    fold = np.full(len(labelled), NEVER)
    real = np.flatnonzero(~labelled.simulated)
    _, first, group = np.unique(labelled.group[real], return_index=True, return_inverse=True)
    rank = np.argsort(np.argsort(labelled.redshift[real[first]], kind="stable"))
    fold[real] = rank[group] % count
    return fold


def thinned(rows: Array, most: int) -> Array:
    """At most `most` of the rows, in their order and the same every time."""
    if len(rows) <= most:
        return rows
    return np.sort(np.random.default_rng(0).choice(rows, most, replace=False))

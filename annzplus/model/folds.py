"""Which labelled rows each member holds out.

Each member has a fold of its own. Two small folds more are each held out by half of the members,
and show what averaging members does to their calibration.
"""

from dataclasses import replace

import numpy as np

from annzplus.arrays import Array
from annzplus.model.dataset import Dataset

FEWEST, MOST = 5, 10
# The folds are: that of simulated rows, which no member holds out, two shared, then the own ones.
NEVER, SHARED, FIRST_OWN = 0, (1, 2), 3
# One group in this many goes to a shared fold, until these hold enough.
SHARED_PERIOD, SHARED_GROUPS = 16, 4000


def held_by(place: int, members: int, most: int = MOST) -> Array:
    """For each fold, whether the member at `place` holds it out. At `most` are members' own."""
    own = min(max(members, FEWEST), most)
    holds = np.zeros(FIRST_OWN + own, bool)
    holds[FIRST_OWN + place % own] = True
    holds[SHARED[2 * place // members]] = True
    return holds


def dealt(rows: Dataset) -> Dataset:
    """The rows with their `fold`, as if there were an own fold for every group. See `among`.

    A group is a field or a patch, if there are several, and else a galaxy with its twins. Groups
    are dealt out whole, in order of redshift, so that the folds are alike.
    """
    fold, real = np.full(len(rows), NEVER, np.int32), np.flatnonzero(~rows.simulated)
    keys = rows.field if _fields(rows) > 1 else rows.group
    _, first, group = np.unique(keys[real], return_index=True, return_inverse=True)
    order = np.argsort(rows.redshift[real[first]], kind="stable")
    period = max(SHARED_PERIOD, len(order) // SHARED_GROUPS)
    shared = np.arange(len(order)) % period == period // 2
    of_group = np.empty(len(order), int)
    of_group[order[shared]] = np.resize(SHARED, shared.sum())
    of_group[order[~shared]] = FIRST_OWN + np.arange((~shared).sum())
    fold[real] = of_group[group]
    return replace(rows, fold=fold)


def among(fold: Array, count: int) -> Array:
    """Each dealt row's fold, where there are `count` in all."""
    return np.where(fold < FIRST_OWN, fold, FIRST_OWN + (fold - FIRST_OWN) % (count - FIRST_OWN))


def most_own(rows: Dataset) -> int:
    """How many own folds the dealt rows can fill. With few fields, members share them."""
    return min(int(rows.fold.max()) - FIRST_OWN + 1, MOST) if _fields(rows) > 1 else MOST


def _fields(rows: Dataset) -> int:
    return len(np.unique(rows.field[~rows.simulated]))


def to_hold_out(rows: Dataset, most: int) -> Dataset:
    """The shared folds and at `most` so many rows of the others, with the same summed weight."""
    own = thinned(np.flatnonzero(rows.fold >= FIRST_OWN), most)
    some = rows.take(np.union1d(own, np.flatnonzero(np.isin(rows.fold, SHARED))))
    return replace(some, weight=some.weight * (rows.weight.sum() / max(some.weight.sum(), 1e-300)))


def thinned(rows: Array, most: int) -> Array:
    """At most `most` of the rows, in their order and the same every time."""
    if len(rows) <= most:
        return rows
    return np.sort(np.random.default_rng(0).choice(rows, most, replace=False))

"""Whether the labels are so selected that they cannot vouch for a target at all.

A flag judges one galaxy by its photometry. But if a target is rich in galaxies that the labels
lack, it probably also holds others that look like labelled ones and lie at other redshifts.
"""

from collections.abc import Iterable

import numpy as np

from annzplus.arrays import Array
from annzplus.catalogue.description import FEWEST_ROWS, median
from annzplus.catalogue.measurements import Measurements
from annzplus.catalogue.subsample import joined
from annzplus.model.coverage.clusters import fit_clusters, products, shares
from annzplus.model.coverage.depth import degraded, fit_error_limit
from annzplus.model.coverage.space import fit_space
from annzplus.nn.threads import one_thread

# The labels lack the galaxies of a place where they are this many times rarer than in the target.
RARER = 2.0
# A target may have this share of such galaxies.
TOLERATED = 0.03
MOST_ROWS, MAX_CLUSTERS, ROWS_PER_CLUSTER = 8000, 16, 150
CANNOT_VOUCH = "The run cannot vouch for this catalogue"


def doubts(notes: Iterable[str]) -> list[str]:
    """Those of a committee's notes that come from `cannot_vouch`."""
    return [note for note in notes if note.startswith(CANNOT_VOUCH)]


def cannot_vouch(labelled: Measurements, target: Measurements) -> str | None:
    """A sentence on why unflagged rows of the target cannot be trusted, or None if they can."""
    if (share := lacking_share(labelled, target)) <= TOLERATED:
        return None
    return (
        f"{CANNOT_VOUCH}: at least {share:.0%} of its galaxies are of "
        "kinds that the labels lack. Others probably look like labelled galaxies and lie at other "
        "redshifts, so intervals may be too narrow even where `flags` is 0."
    )


def lacking_share(labelled: Measurements, target: Measurements) -> float:
    """A lower limit on the share of the target that the labels are too few to stand for."""
    if min(len(labelled), len(target)) < FEWEST_ROWS:
        return 0.0
    labelled, target = _some(labelled).without(target.absent), _some(target)
    with one_thread(), np.errstate(all="ignore"):
        space = fit_space(joined([labelled, target]))
        # A target that is merely shallower holds no other galaxies.
        ours, theirs = space.standardise(labelled), space.standardise(target)
        depth = fit_error_limit(labelled, ours)
        usual, found = depth.by_band(labelled, ours), depth.by_band(target, theirs)
        growth = np.exp([median(b) - median(a) for a, b in zip(usual, found, strict=True)])
        places = (
            space.locate(degraded(labelled, np.fmax(growth, 1)[:, None])),
            space.project(theirs),
        )
        (labels, among_labels), (others, among_others) = map(_fitted, places)
        # The log of the target's density over the labels', for the rows of each.
        own = shares(others @ products(places[0]))[1] - among_labels
        other = among_others - shares(labels @ products(places[1]))[1]
    return left_over(own, other, RARER, np.ones(len(own)), np.ones(len(other)))


def left_over(
    own: Array,
    other: Array,
    times: float,
    weight: Array,
    other_weight: Array,
    patch: Array | None = None,
) -> float:
    """The share of the `other` rows that is left when our own are counted so many `times`.

    Rows are given by any score that rises where the others outnumber ours. The share is the largest
    above any cut in that score, less two standard deviations. If our rows' `patch` of sky is given,
    those allow for cosmic variance.
    """
    if not (len(own) and len(other)):
        return 0.0
    levels = np.linspace(0, 0.98, 30)
    cuts = np.quantile(other, levels, weights=other_weight, method="inverted_cdf")[:, None]
    weight, other_weight = weight / weight.sum(), other_weight / other_weight.sum()
    ours, theirs = (own >= cuts) @ weight, (other >= cuts) @ other_weight
    variance = times**2 * (ours * (1 - ours) + weight @ weight) * (weight @ weight)
    if patch is not None and (freedom := len(patches := np.unique(patch)) - 1):
        by_patch = ((own >= cuts) - ours[:, None]) * weight @ (patch[:, None] == patches)
        # A few patches give a rough variance. This is Student's t at two sigma, by Fisher's series.
        student = 1 + 1.25 / freedom + 1.6 / freedom**2
        between = np.square(by_patch).sum(axis=1) * (1 + 1 / freedom) * student**2
        variance = np.maximum(variance, times**2 * between)
    variance += theirs * (1 - theirs) * (other_weight @ other_weight)
    return float(max((theirs - times * ours - 2 * np.sqrt(variance.clip(0))).max(), 0))


def _some(rows: Measurements) -> Measurements:
    return rows.take(np.random.default_rng(0).permutation(len(rows))[:MOST_ROWS])


def _fitted(place: Array) -> tuple[Array, Array]:
    return fit_clusters(place, min(max(place.shape[1] // ROWS_PER_CLUSTER, 1), MAX_CLUSTERS))

"""Whether a galaxy lies where the training set does.

A row's `novelty` is n if one training galaxy in 10^n lies in as thinly populated a place. It goes
on rising beyond the last of them. Gaps that the training set seldom has raise it too, and it is
above the limit for a row that is fainter than the labels, or noisier than training taught.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from annzplus.arrays import Array
from annzplus.catalogue.measurements import MEASURED, UNOBSERVED, Measurements
from annzplus.model.coverage.clusters import fit_clusters, products, shares
from annzplus.model.coverage.depth import ErrorLimit, added_noise, degraded, fit_error_limit
from annzplus.model.coverage.edge import Edge, fit_edge
from annzplus.model.coverage.space import MAX_AXES, Space, fit_space
from annzplus.model.magnitudes import MagnitudeScaling
from annzplus.nn.network import TILE
from annzplus.nn.threads import one_thread

# A row is outside the training set if its novelty is above this.
LIMIT = 2.0
# Fitted by likelihood to training sets that were thinned in magnitude and in colour.
WIDEN_FROM, WIDENING, WIDEST = 1.5, 0.6, 3.0
FIT_ROWS, MAX_CLUSTERS, ROWS_PER_CLUSTER = 30_000, 16, 150
# Rows are padded to whole blocks, so that a row's rounding never depends on the others. That holds
# for products in double precision only.
BLOCK = 8 * TILE
LEVELS = np.linspace(0, LIMIT, 21)


@dataclass(frozen=True)
class Coverage:
    """What a committee remembers of its training set's photometry.

    clusters: coefficients of the training set's density in `space`; none if it is unknown.
    knots:    the sparsity at each novelty in LEVELS.
    gap_cost: the novelty of lacking each input.
    fewest:   a covered row has at least this many measured bands.
    edge, depth: absent from a committee of format 1, and from one that was imported.
    """

    space: Space
    clusters: Array
    knots: Array
    gap_cost: Array
    fewest: Array
    edge: Edge | None = None
    depth: ErrorLimit | None = None

    @np.errstate(all="ignore")
    def novelty(self, measurements: Measurements, absent: Sequence[int] = ()) -> Array:
        """`absent` are the bands that the whole catalogue lacks, whose gaps are no novelty."""
        standard = self.space.standardise(measurements)
        sparsity = self.sparsity(standard)
        if self.depth:
            excess = self.depth.excess(measurements, standard)
            sparsity -= self.depth.allowance * added_noise(excess)
        novelty = np.interp(sparsity, self.knots, LEVELS)
        last_decade = self.knots[-1] - self.knots[len(LEVELS) // 2]
        novelty += np.log1p(np.maximum(sparsity - self.knots[-1], 0) / last_decade)
        if (measurements.state != MEASURED).any() or np.isnan(measurements.inputs).any():
            np.maximum(novelty, self._of_gaps(measurements, absent), out=novelty)
        if self.edge:
            _raise_past_limit(novelty, self.edge.excess(standard))
        if self.depth:
            _raise_past_limit(novelty, excess)
        return np.asarray(novelty)

    @np.errstate(all="ignore")
    def causes(self, measurements: Measurements, absent: Sequence[int] = ()) -> Array:
        """Why rows are outside: the first of `gaps`, `faint` and `noisy` to hold, or `rare`."""
        standard = self.space.standardise(measurements)
        found = {"gaps": self._of_gaps(measurements, absent) > LIMIT}
        if self.edge:
            found["faint"] = self.edge.excess(standard) > 0
        if self.depth:
            found["noisy"] = self.depth.excess(measurements, standard) > 0
        return np.select(list(found.values()), list(found), "rare")

    def _of_gaps(self, measurements: Measurements, absent: Sequence[int]) -> Array:
        gaps = _gaps(measurements)
        gaps[list(absent)] = False
        measured = (measurements.state == MEASURED).sum(axis=0)
        scarcity = np.where(measured < self.fewest, 2 * LIMIT - measured / self.fewest, 0)
        return np.asarray(np.maximum(_cost(gaps, self.gap_cost), scarcity))

    def sparsity(self, standard: Array) -> Array:
        """Minus the log density or, where that is unknown, the most extreme standardised input."""
        if not len(self.clusters):
            return np.asarray(np.abs(standard).max(axis=0), float)
        sparsity = np.empty(standard.shape[1])
        block = np.zeros((len(standard), BLOCK))
        for start in range(0, len(sparsity), BLOCK):
            part = sparsity[start : start + BLOCK]
            block[:, : len(part)] = standard[:, start : start + BLOCK]
            _, density = shares(self.clusters @ products(self.space.project(block)))
            part[:] = -density[: len(part)]
        return sparsity


def _raise_past_limit(novelty: Array, excess: Array) -> None:
    rows = np.flatnonzero(excess > 0)
    novelty[rows] = np.maximum(novelty[rows], LIMIT + np.log1p(excess[rows], dtype=float))


def widening(novelty: Array) -> Array:
    """The factor on a density's component widths. Members disagree too little outside the data."""
    return np.asarray(np.clip(1 + WIDENING * (novelty - WIDEN_FROM), 1, WIDEST))


def fit_coverage(measurements: Measurements) -> Coverage:
    """The coverage of a training set."""
    if len(measurements) > FIT_ROWS:
        rows = np.random.default_rng(0).choice(len(measurements), FIT_ROWS, replace=False)
        measurements = measurements.take(np.sort(rows))
    count = min(max(len(measurements) // ROWS_PER_CLUSTER, 1), MAX_CLUSTERS)
    with one_thread():
        space = fit_space(measurements)
        standard = space.standardise(measurements)
        clusters, density = fit_clusters(space.project(standard), count)
    # Identical rows would leave the knots no room to rise.
    knots = np.quantile(-density, 1 - 10**-LEVELS, method="weibull") + 1e-3 * LEVELS
    gaps = _gaps(measurements)
    cost = _gap_cost((gaps.sum(axis=1) + 0.5) / (len(measurements) + 1))
    # Bands go missing together, so what is rare is judged on the training set's own rows.
    cost /= max(np.quantile(_cost(gaps, cost), 0.995) / (0.99 * LIMIT), 1)
    measured = np.sort((measurements.state == MEASURED).sum(axis=0))
    # Rows with very few bands are covered if the labels have enough like them.
    rare = measured[min(max(len(measured) // 200, 10), len(measured) - 1)]
    fewest = np.minimum(_fewest(measured[len(measured) // 4]), max(rare, 1))
    with one_thread(), np.errstate(all="ignore"):
        edge = fit_edge(measurements, standard, space.features.scale)
        coverage = Coverage(space, clusters, knots, cost, fewest, edge)
        noisy = degraded(measurements)
        scattered = space.standardise(noisy)
        beyond = coverage.sparsity(scattered) - knots[-1]
        depth = fit_error_limit(measurements, standard).allowing(noisy, scattered, beyond)
    return replace(coverage, depth=depth)


def coverage_from_scaling(features: MagnitudeScaling) -> Coverage:
    """The coverage of a training set of which only each input's mean and spread are known.

    It takes each input to be normal, so it sees a galaxy that is too faint or too bright in some
    band, and cannot see odd colours.
    """
    inputs = len(features.centre)
    deviation = np.linspace(8, 0, 801)
    inside = np.array([math.erf(d / math.sqrt(2)) for d in deviation]) ** inputs
    knots = np.interp(10**-LEVELS, 1 - inside, deviation)
    nothing = np.empty((0, inputs))
    space = Space(features, nothing, np.empty(0), np.array(1.0))
    cost = _gap_cost(np.full(inputs, 1e-3))
    return Coverage(space, nothing, knots, cost, _fewest(len(features.limit)))


def _gaps(measurements: Measurements) -> Array:
    return np.concatenate([measurements.state == UNOBSERVED, np.isnan(measurements.inputs)])


def _gap_cost(share_missing: Array) -> Array:
    """A gap costs its rarity, and less among many bands, where its neighbours stand in for it."""
    return np.asarray(-np.log10(share_missing) * min(MAX_AXES / len(share_missing), 1))


def _cost(gaps: Array, cost: Array) -> Array:
    total = np.zeros(gaps.shape[1])
    for index in np.flatnonzero(gaps.any(axis=1)):
        total += cost[index] * gaps[index]
    return total


def _fewest(usual: float) -> Array:
    """Half the usual number of measured bands, and enough for one colour."""
    return np.array(max(usual / 2, min(usual, 2), 1))

"""Bootstrap intervals whose cost is one pass over the rows.

Rows are dealt at random into at most 512 groups, and the groups are resampled. Groups of
independent rows are independent, so the spread is the ordinary bootstrap's, and every replicate
of a mean or of a distribution function is a small matrix product. The deal and the draws depend
only on the number of rows, so two estimators' replicates on the same rows are paired.
"""

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from annzplus.arrays import Array
from annzplus.evaluation.point import (
    CORE,
    MAD_TO_SIGMA,
    OUTLIER,
    POINT_METRICS,
    known_rows,
    point_metrics,
    scaled_errors,
)

REPLICATES = 1000
GROUPS = 512
KNOTS = 100


class Interval(NamedTuple):
    """A value with its 95% interval."""

    value: float
    low: float
    high: float


UNKNOWN = Interval(math.nan, math.nan, math.nan)


@lru_cache(maxsize=2)
def _draws(rows: int) -> tuple[Array, Array]:
    """Each row's group, and the (replicates, groups) counts. The first replicate is the sample."""
    random = np.random.default_rng(0)
    groups = min(rows, GROUPS)
    drawn = random.integers(groups, size=(REPLICATES, groups))
    drawn[0] = np.arange(groups)
    drawn += groups * np.arange(REPLICATES)[:, None]
    counts = np.bincount(drawn.ravel(), minlength=drawn.size).reshape(drawn.shape)
    return random.permutation(rows) % groups, counts.astype(float)


def means(values: Array, weight: Array | None = None) -> Array:
    """Replicates of the mean."""
    group, counts = _draws(len(values))
    sums = np.bincount(group, values if weight is None else values * weight)
    replicated: Array = (counts @ sums) / (counts @ np.bincount(group, weight))
    return replicated


def distributions(values: Array, knots: Array, weight: Array | None = None) -> Array:
    """(replicates, knots) shares of the values that are at most each of the rising knots."""
    group, counts = _draws(len(values))
    shape = counts.shape[1], len(knots) + 1
    cells = group * shape[1] + np.searchsorted(knots, values)
    below = counts @ np.bincount(cells, weight, math.prod(shape)).reshape(shape).cumsum(axis=1)
    shares: Array = below[:, :-1] / below[:, -1:]
    return shares


def _invert(shares: Array, knots: Array, share: float) -> Array:
    """Where each row of rising `shares`, taken as straight between the knots, reaches `share`."""
    right = (shares < share).sum(axis=1).clip(1, len(knots) - 1)
    rows = np.arange(len(shares))
    before, after = shares[rows, right - 1], shares[rows, right]
    along = ((share - before) / np.maximum(after - before, 1e-12)).clip(0, 1)
    found: Array = knots[right - 1] + along * (knots[right] - knots[right - 1])
    return found


def _knots(values: Array) -> Array:
    return np.sort(values).take(np.linspace(0, len(values) - 1, KNOTS).astype(int))


def _read(shares: Array, knots: Array, at: Array) -> Array:
    """Each row of `shares` at its own row of `at`."""
    place = np.interp(at, knots, np.arange(len(knots)))
    left = np.minimum(place.astype(int), len(knots) - 2)
    before, after = (np.take_along_axis(shares, left + step, axis=1) for step in (0, 1))
    read: Array = before + (place - left) * (after - before)
    return read


def replicates(z_phot: Array, z_spec: Array, weight: Array | None = None) -> dict[str, Array]:
    """Each point metric's replicates, of which the first is the metric itself."""
    z_phot, z_spec, weight = known_rows(z_phot, z_spec, weight)
    exact = point_metrics(z_phot, z_spec, weight)
    if not len(z_spec):
        return {name: np.full(REPLICATES, math.nan) for name in POINT_METRICS}
    dz = scaled_errors(z_phot, z_spec)
    knots = _knots(dz)
    shares = distributions(dz, knots, weight)
    low, high, median = (_invert(shares, knots, share) for share in (*CORE, 0.5))
    reach = _knots(np.abs(dz - median[0]))[::4]
    centre = median[:, None]
    within = _read(shares, knots, centre + reach) - _read(shares, knots, centre - reach)
    found = {
        "sigma_rms": np.sqrt(means(dz**2, weight)),
        "sigma_68": (high - low) / 2,
        "outliers": 100 * means((np.abs(dz) >= OUTLIER).astype(float), weight),
        "bias": means(dz, weight),
        "nmad": MAD_TO_SIGMA * _invert(within, reach, 0.5),
        "rms": np.sqrt(means((z_phot - z_spec) ** 2, weight)),
    }
    for name in ("sigma_68", "nmad"):
        # Quantiles were read between knots: keep their spread, and move them to the exact value.
        found[name] = np.maximum(found[name] - found[name][0] + exact[name], 0)
    for name, values in found.items():
        values[0] = exact[name]
    return found


def interval(replicated: Array) -> Interval:
    """The first replicate, and the central 95% of them all."""
    if np.isnan(replicated).any():
        return UNKNOWN
    ordered, tail = np.sort(replicated), len(replicated) // 40
    return Interval(float(replicated[0]), float(ordered[tail]), float(ordered[-1 - tail]))


def share_interval(replicated: Array, rows: int) -> Interval:
    """The interval of a percentage. Resampling cannot widen 0 or 100, so the rule of three does."""
    value, low, high = interval(replicated)
    reach = min(300 / max(rows, 1), 100)
    return Interval(value, 100 - reach if value == 100 else low, reach if value == 0 else high)


def mean_interval(values: Array, weight: Array | None = None) -> Interval:
    """The mean of the values that are not NaN."""
    known = ~np.isnan(values)
    if not known.any():
        return UNKNOWN
    return interval(means(values[known], None if weight is None else weight[known]))


def percentage(chosen: Array, weight: Array | None = None) -> Interval:
    """The per cent of a mask's rows that are true."""
    return share_interval(means(100.0 * chosen, weight), len(chosen)) if len(chosen) else UNKNOWN


def point_intervals(
    z_phot: Array, z_spec: Array, weight: Array | None = None
) -> dict[str, Interval]:
    """The point metrics with their intervals."""
    found, rows = replicates(z_phot, z_spec, weight), len(known_rows(z_phot, z_spec, weight)[0])
    intervals = {name: interval(replicated) for name, replicated in found.items()}
    return intervals | {"outliers": share_interval(found["outliers"], rows)}


def improvement(ours: Array, theirs: Array) -> Interval:
    """How much lower our metric is, in per cent of theirs, from replicates on the same rows.

    A replicate in which both are zero is a tie. Where theirs is zero in the sample itself, as an
    outlier rate can be, there is no percentage to give.
    """
    if not theirs[0] > 0:
        return UNKNOWN
    with np.errstate(divide="ignore", invalid="ignore"):
        return interval(np.where(ours == theirs, 0, 100 * (1 - ours / theirs)))


def mean_improvement(ours: Array, theirs: Array) -> Interval:
    """The paired improvement in the mean of a score, on the rows that have both."""
    rows = np.isfinite(ours + theirs)
    return improvement(means(ours[rows]), means(theirs[rows])) if rows.any() else UNKNOWN


def improvements(ours: Array, theirs: Array, z_spec: Array) -> dict[str, Interval]:
    """The paired improvement in each point metric but the bias, on the rows that both estimate."""
    ours, theirs, z_spec = np.array([ours, theirs, z_spec], float)
    rows = np.isfinite(ours) & np.isfinite(theirs)
    first, second = (replicates(z[rows], z_spec[rows]) for z in (ours, theirs))
    return {name: improvement(first[name], second[name]) for name in first if name != "bias"}

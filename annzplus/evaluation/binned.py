"""Metrics along a quantity, such as magnitude, and against the share that a quality cut keeps."""

from collections.abc import Callable
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from annzplus.arrays import Array
from annzplus.evaluation.bootstrap import Interval, point_intervals
from annzplus.evaluation.density import density_intervals
from annzplus.evaluation.point import point_metrics

MOST_BINS, MOST_GROUPS = 8, 40
FEWEST_IN_BIN = 50


class BinMetrics(NamedTuple):
    """Some rows that lie together along a quantity, and their metrics."""

    low: float
    median: float
    high: float
    rows: int
    metrics: dict[str, Interval]


def _bins(
    along: Array, known: Array, score: Callable[[Array], dict[str, Interval]]
) -> list[BinMetrics]:
    along = np.asarray(along, float)
    rows = np.flatnonzero(known & np.isfinite(along))
    rows = rows[np.argsort(along[rows], kind="stable")]
    parts = np.array_split(rows, np.clip(len(rows) // FEWEST_IN_BIN, 1, MOST_BINS))
    return [
        BinMetrics(
            along[part[0]], along[part[len(part) // 2]], along[part[-1]], len(part), score(part)
        )
        for part in parts
        if len(part)
    ]


def point_bins(along: Array, z_phot: Array, z_spec: Array) -> list[BinMetrics]:
    """The point metrics in up to eight bins of `along` that hold equal numbers of rows."""
    z_phot, z_spec = np.asarray(z_phot), np.asarray(z_spec)
    known = np.isfinite(z_phot + z_spec)
    return _bins(along, known, lambda rows: point_intervals(z_phot[rows], z_spec[rows]))


def density_bins(along: Array, pit: Array, cde_loss: Array, crps: Array) -> list[BinMetrics]:
    """The density metrics in up to eight bins of `along` that hold equal numbers of rows."""
    known = np.isfinite(pit)
    return _bins(
        along, known, lambda rows: density_intervals(pit[rows], cde_loss[rows], crps[rows])
    )


def groups_of(values: Array) -> dict[str, Array]:
    """A mask of rows for each value of a column or, if it is a measurement, for each range.

    Text is "" where it is missing, and a number NaN. The smallest of many groups are joined.
    """
    text = values.dtype.kind != "f"
    known = values != "" if text else np.isfinite(values)
    distinct, counts = np.unique(values[known], return_counts=True)
    if text or len(distinct) <= (MOST_BINS if (distinct % 1).any() else MOST_GROUPS):
        largest = distinct[np.sort(np.argsort(-counts, kind="stable")[:MOST_GROUPS])]
        groups = {str(one).removesuffix("" if text else ".0"): values == one for one in largest}
        groups["(others)"] = known & ~np.isin(values, largest)
    else:
        steps = np.linspace(0, 1, np.clip(known.sum() // FEWEST_IN_BIN, 1, MOST_BINS) + 1)
        edges = np.unique(np.quantile(values[known], steps, method="nearest"))
        digits = next(n for n in range(3, 18) if len({f"{e:.{n}g}" for e in edges}) == len(edges))
        place = np.searchsorted(edges[1:-1], values, side="right")
        groups = {
            f"{low:.{digits}g} to {high:.{digits}g}": known & (place == index)
            for index, (low, high) in enumerate(pairwise(edges))
        }
    return {name: rows for name, rows in (groups | {"(missing)": ~known}).items() if rows.any()}


def best_shares(quality: Array, z_phot: Array, z_spec: Array) -> dict[int, dict[str, float]]:
    """The point metrics, and the `cut` in quality, that go with keeping the best 10 to 100%."""
    rows = np.flatnonzero(np.isfinite(z_phot + z_spec + quality))
    rows = rows[np.argsort(-quality[rows], kind="stable")]
    kept = {share: rows[: len(rows) * share // 100] for share in (*range(10, 91, 10), 95, 100)}
    return {
        share: point_metrics(z_phot[best], z_spec[best]) | {"cut": float(quality[best[-1]])}
        for share, best in kept.items()
        if len(best)
    }

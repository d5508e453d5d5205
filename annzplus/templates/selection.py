"""Which galaxies have labels: a small decision tree over redshift, brightness and colours.

A tree finds the sharp edges that spectroscopic samples have, and no structure where there is none.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import xlogy

from annzplus.arrays import Array
from annzplus.templates.settings import TemplateSettings


@dataclass(frozen=True)
class SelectionFunction:
    """Boxes that tile the space of ln(1 + z) and the observed features, in that order.

    low, high: (boxes, 1 + features) the edges. A box holds its upper edges.
    share:     (boxes,) of the galaxies in each that have a label.
    """

    low: Array
    high: Array
    share: Array

    def __call__(self, log1p_z: Array, features: Array) -> Array:
        """The chance of a label at (rows, draws) values of ln(1 + z), given (rows, features)."""
        chance = np.zeros(log1p_z.shape)
        for low, high, share in zip(self.low, self.high, self.share, strict=True):
            rows = ((features > low[1:]) & (features <= high[1:])).all(axis=1)
            chance[rows] += share * ((log1p_z[rows] > low[0]) & (log1p_z[rows] <= high[0]))
        return chance

    def without_label(self, log1p_z: Array, features: Array) -> Array:
        """Weights for each row's draws that allow for its having no label."""
        # The excess over 1 leaves a galaxy some weight where all the others have labels.
        weight = 1.02 - self(log1p_z, features)
        return np.asarray(weight / weight.sum(axis=1, keepdims=True))


def fit_selection(
    log1p_z: Array,
    known: Array,
    features: Array,
    stands_for: Array,
    settings: TemplateSettings,
    rng: np.random.Generator,
) -> SelectionFunction:
    """From (rows, draws) of ln(1 + z) by photometry alone, and its `known` value or NaN.

    `stands_for` is how many galaxies an unlabelled and a labelled row represent.
    """
    labelled = np.isfinite(known)
    log1p_z = rng.permuted(log1p_z, axis=1)[:, : settings.tree_draws]
    rows = np.repeat(np.arange(len(known)), log1p_z.shape[1])
    blind = log1p_z.ravel()
    points = np.column_stack([np.where(labelled[rows], known[rows], blind), features[rows]])
    sides = np.array([~labelled[rows], labelled[rows]])
    weight = even = np.full(log1p_z.shape, 1 / log1p_z.shape[1])
    # Where labels are common, a galaxy without one is probably elsewhere: so repeat.
    for _ in range(3):
        tree = _Tree(points, sides * weight.ravel(), blind, sides * even.ravel(), settings)
        edge = np.full(points.shape[1], np.inf)
        low, high, counts = map(np.array, zip(*tree.boxes(-edge, edge), strict=True))
        selection = SelectionFunction(
            low, high, counts[:, 1] * stands_for[1] / (counts @ stands_for)
        )
        if np.isinf(high[:, 0]).all():
            break
        weight = np.where(labelled[:, None], even, selection.without_label(log1p_z, features))
    return selection


@dataclass(frozen=True)
class _Tree:
    """`counts` is (2, points): without a label and with one. So is `blind_counts`, for `blind`."""

    points: Array
    counts: Array
    blind: Array
    blind_counts: Array
    settings: TemplateSettings

    def take(self, rows: Array) -> "_Tree":
        counts, blind_counts = self.counts[:, rows], self.blind_counts[:, rows]
        return _Tree(self.points[rows], counts, self.blind[rows], blind_counts, self.settings)

    def boxes(self, low: Array, high: Array, depth: int = 0) -> list[tuple[Array, Array, Array]]:
        total = self.counts.sum(axis=1)
        if depth < self.settings.tree_depth and total.all():
            gain, cut, axis = max((*self._split(axis), axis) for axis in range(len(low)))
            if gain > self.settings.split_gain:
                along, below = np.arange(len(low)) == axis, self.points[:, axis] <= cut
                first = self.take(below).boxes(low, np.where(along, cut, high), depth + 1)
                return first + self.take(~below).boxes(np.where(along, cut, low), high, depth + 1)
        return [(low, high, total)]

    def _split(self, axis: int) -> tuple[float, float]:
        """The gain in log likelihood of the best cut along an axis, and where it is."""
        values, counts, settings = self.points[:, axis], self.counts, self.settings
        # Cuts lie on labelled galaxies, so that the first and the last of them can be edges.
        known = np.quantile(
            values[counts[1] > 0], np.linspace(0, 1, settings.tree_cuts), method="nearest"
        )
        cuts = np.unique(np.append(known, np.nextafter(known[0], -np.inf)))
        gain, contrast = _gains(values, counts, cuts)
        if axis == 0:
            # Templates that misplace some kind of galaxy misplace the labelled ones as well. Only
            # a difference that remains when the labels are hidden is due to their selection.
            blind, _ = _gains(self.blind, self.blind_counts, cuts)
            gain *= (contrast > settings.split_contrast) & (blind > settings.split_gain)
        return float(gain.max()), float(cuts[gain.argmax()])


def _gains(values: Array, counts: Array, cuts: Array) -> tuple[Array, Array]:
    """For each cut, the gain in log likelihood and the ratio of the two sides' odds of a label."""
    cell = np.searchsorted(cuts, values)
    running = np.array([np.bincount(cell, side, len(cuts) + 1) for side in counts]).cumsum(axis=1)
    total, below = running[:, -1:], running[:, :-1]
    above = (total - below).clip(0, None)

    def log_likelihood(sides: Array) -> Array:
        return np.asarray(xlogy(sides, sides / (sides.sum(axis=0) + 1e-12)).sum(axis=0))

    odds = below[1] * above[0], below[0] * above[1]
    contrast = np.maximum(*odds) / (np.minimum(*odds) + 1e-12)
    return log_likelihood(below) + log_likelihood(above) - log_likelihood(total), contrast

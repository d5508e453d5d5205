"""A target's mix of classes, which is seldom that of the labels (Saerens et al. 2002).

The plain method takes each class to look the same in both. Spectra are chosen by brightness, so
here the two are compared only at equal brightness, within the labels' range in every band.
"""

from dataclasses import dataclass

import numpy as np

from annzplus.arrays import Array
from annzplus.catalogue.measurements import Measurements
from annzplus.model.adaptation.ratio import fit_ratio
from annzplus.model.coverage.space import Space
from annzplus.model.dataset import Dataset

STEPS, BRIGHTNESS_BINS, FEWEST_ROWS = 300, 8, 20
# The labels' range in a band leaves out this share of them at each end.
TRIMMED = 0.005
# Another mix must explain this much of what tells the two catalogues apart at equal brightness.
EXPLAINED = 0.5


@dataclass(frozen=True)
class ClassShares:
    """Each class's share of the labelled rows, and its estimated share of the target."""

    trained: Array
    target: Array


def change_of_odds(
    space: Space, labels: Dataset, of_labels: Array, target: Measurements, of_target: Array
) -> Array | None:
    """How many times as common each class is in the target, or None if that cannot be told.

    `of_labels` and `of_target` are (classes, rows) probabilities, the first from held-out members.
    """
    ours, theirs = space.standardise(labels.measurements), space.standardise(target)
    low, high = np.quantile(ours, [TRIMMED, 1 - TRIMMED], axis=1)[:, :, None]
    own, other = (((place >= low) & (place <= high)).all(axis=0) for place in (ours, theirs))
    if min(own.sum(), other.sum()) < FEWEST_ROWS:
        return None
    labels, of_labels, of_target = labels.take(own), of_labels[:, own], of_target[:, other]
    bands = slice(len(target.value) or None)
    ours, theirs = ours[bands, own].mean(axis=0), theirs[bands, other].mean(axis=0)
    edges = np.quantile(ours, np.arange(1, BRIGHTNESS_BINS) / BRIGHTNESS_BINS)
    cell = np.searchsorted(edges, ours)
    counts = np.bincount(np.searchsorted(edges, theirs), minlength=BRIGHTNESS_BINS)
    usual = np.array([np.bincount(cell, p * labels.weight, BRIGHTNESS_BINS) for p in of_labels])
    usual += 1e-9 * usual.mean()
    change = most_likely_change(of_target, usual, counts)

    def separation(change: Array) -> float:
        weight = labels.weight * (change @ of_labels) * (counts / (change @ usual))[cell]
        return fit_ratio(labels.measurements, target.take(other), weight).separation

    # Labels that were chosen by colour pass for another mix, but leave much unexplained.
    unexplained = separation(change)
    explained = not unexplained or unexplained <= (1 - EXPLAINED) * separation(np.ones_like(change))
    return change if explained else None


def most_likely_change(stated: Array, usual: Array, counts: Array) -> Array:
    """The factors on the classes' odds that make the target's rows likeliest, given their cells.

    `stated` is their (classes, rows) probabilities, and `counts` their number in each cell.
    `usual` is the labels' (classes, cells) weight.
    """
    change = np.ones(len(stated))
    for _ in range(STEPS):
        found = change * (stated @ (1 / (change @ stated)))
        expected = usual @ (counts / (change @ usual))
        # One more row of each class keeps them all possible.
        change = (found + 1) / (expected + 1)
    return np.asarray(change)

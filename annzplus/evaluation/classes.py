"""Scores of class probabilities, which are (classes, rows), against each row's true class."""

from collections.abc import Sequence

import numpy as np

from annzplus.arrays import Array, Arrays
from annzplus.evaluation.bootstrap import Interval, mean_interval, percentage
from annzplus.model.dataset import Dataset

CLASS_METRICS = ("log_loss", "misclassified")
# Keeps one row that was ruled out from making the log loss infinite.
LEAST_PROBABILITY = 1e-15


def classified(columns: Arrays, rows: Dataset) -> tuple[Array, Array]:
    """The mask of rows that have a true class and an estimate, and their probabilities."""
    names = rows.class_names
    stated = np.reshape([columns[f"p_{name}"] for name in names], (len(names), len(rows)))
    known = (rows.classes >= 0) & np.isfinite(stated).all(axis=0)
    return known, stated[:, known]


def log_losses(probability: Array, truth: Array) -> Array:
    """Minus the natural logarithm of the probability that each row's true class was given."""
    given = probability[truth, np.arange(len(truth))].astype(float)
    losses: Array = -np.log(np.maximum(given, LEAST_PROBABILITY))
    return losses


def class_intervals(
    probability: Array, truth: Array, names: Sequence[object] = ()
) -> dict[str, Interval]:
    """The log loss, and in per cent the misclassified and each class's purity and completeness."""
    chosen = probability.argmax(axis=0)
    right = chosen == truth
    found = {
        "log_loss": mean_interval(log_losses(probability, truth)),
        "misclassified": percentage(~right),
    }
    for index, name in enumerate(names):
        found[f"purity_{name}"] = percentage(right[chosen == index])
        found[f"completeness_{name}"] = percentage(right[truth == index])
    return found


def confusion(probability: Array, truth: Array) -> Array:
    """Counts by true class, down, and by most probable class, across."""
    size = len(probability)
    cells = truth * size + probability.argmax(axis=0)
    return np.bincount(cells, minlength=size**2).reshape(size, size)


def purity_curve(probability: Array, member: Array) -> tuple[Array, Array]:
    """One class's completeness and purity in per cent, as the cut on its probability falls."""
    order = np.argsort(-probability, kind="stable")
    found = np.cumsum(member[order])
    # A cut cannot part rows of equal probability.
    cuts = np.flatnonzero(np.diff(probability[order], append=-1.0))
    return 100 * found[cuts] / max(member.sum(), 1), 100 * found[cuts] / (cuts + 1)


def reliability(probability: Array, member: Array) -> tuple[Array, Array, Array]:
    """For each tenth of probability that has rows: their number, its mean, and the true share."""
    tenth = np.minimum((10 * probability).astype(int), 9)
    rows, stated, true = (np.bincount(tenth, of, 10) for of in (None, probability, member))
    filled = rows > 0
    return rows[filled], stated[filled] / rows[filled], true[filled] / rows[filled]

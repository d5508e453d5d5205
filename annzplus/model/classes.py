"""Class probabilities from the members' logits, and their calibration."""

from dataclasses import dataclass, replace

import numpy as np

from annzplus.arrays import Array, Arrays
from annzplus.model.dataset import Dataset
from annzplus.nn.heads import softmax, total

# The prior's standard deviations of the sharpening and of each offset, for when rows are few.
SHARPENING_PRIOR, OFFSET_PRIOR = 0.2, 0.3
NEWTON_STEPS = 12


@dataclass(frozen=True)
class ClassCalibration:
    """Class probabilities as softmax(sharpening * log(the members' mean) + offset)."""

    class_sharpening: float
    class_offset: Array

    @classmethod
    def neutral(cls, classes: int) -> "ClassCalibration":
        return cls(1.0, np.zeros(classes))

    def __call__(self, logits: Array) -> Array:
        """The (classes, rows) probabilities, from the members' (members, classes, rows) logits."""
        each = softmax(logits)
        mean = sum(each[1:], each[0]) / len(each)
        return softmax(
            self.class_sharpening * np.log(mean) + self.class_offset.astype(np.float32)[:, None]
        )

    def shifted(self, change: Array) -> "ClassCalibration":
        """For a catalogue in which each class is `change` times as common."""
        return replace(self, class_offset=self.class_offset + np.log(change))


def calibrate_classes(logits: Array, held: Dataset) -> ClassCalibration:
    """The most probable calibration, by Newton's method, from held-out rows' `logits`."""
    count, rows = len(held.class_names), held.classes >= 0
    truth, weight = held.possible_classes[:, rows], (held.weight * held.class_weight)[rows]
    weight = weight * weight.sum() / max(weight @ weight, 1e-300)
    logged = np.log(ClassCalibration.neutral(count)(logits[..., rows])).astype(float)
    prior = np.array([SHARPENING_PRIOR, *[OFFSET_PRIOR] * count]) ** -2.0
    change = np.zeros(count + 1)
    for _ in range(NEWTON_STEPS):
        stated = softmax((1 + change[0]) * logged + change[1:, None])
        centred, miss = logged - (stated * logged).sum(axis=0), (truth - stated) * weight
        gradient = np.append(np.vdot(miss, logged), miss.sum(axis=1)) - prior * change
        curvature, weighted = np.diag(prior), stated * weight
        curvature[0, 0] += np.vdot(weighted, centred**2)
        curvature[0, 1:] = curvature[1:, 0] = (weighted * centred).sum(axis=1)
        curvature[1:, 1:] += np.diag(weighted.sum(axis=1)) - weighted @ stated.T
        change += np.linalg.solve(curvature, gradient).clip(-0.3, 0.3)
    return ClassCalibration(1 + change[0], change[1:])


def shares_of(labelled: Dataset) -> Array:
    """Each class's share of the rows whose class is known."""
    counts = (
        labelled.possible_classes @ (labelled.weight * labelled.class_weight)
        + 1e-3 * labelled.weight.mean()
    )
    return np.asarray(counts / counts.sum())


def class_columns(probability: Array) -> Arrays:
    """The columns that `Committee` names after the classes."""
    return {f"class_{index}": row for index, row in enumerate(probability)}


def density_shares(probability: Array, owners: tuple[int, ...]) -> Array:
    """The (densities, rows) probabilities of the classes, given that the class has a density."""
    own = probability[list(owners)]
    return np.asarray(own / total(own))

"""What the recipes share when a sample has classes: which have redshifts, and their calibration."""

from dataclasses import dataclass, replace

import numpy as np

from annzplus.arrays import Array, Arrays
from annzplus.catalogue.placeholders import NEAR_ZERO
from annzplus.model.dataset import Dataset
from annzplus.nn.heads import softmax, total

# A class has a density if it has this many redshifts, and most are not near zero.
FEWEST_REDSHIFTS = 5
# The prior's standard deviations of the sharpening and of each offset, for when rows are few.
SHARPENING_PRIOR, OFFSET_PRIOR = 0.2, 0.3
NEWTON_STEPS, SHARE_STEPS = 12, 300


def with_densities(labelled: Dataset) -> tuple[int, ...]:
    """The classes that have a redshift density. Without classes it is (0,), for all rows."""
    if not labelled.class_names:
        return (0,)
    found = []
    for index in range(len(labelled.class_names)):
        redshift = labelled.redshift[(labelled.classes == index) & np.isfinite(labelled.redshift)]
        if len(redshift) >= FEWEST_REDSHIFTS and np.median(redshift) > NEAR_ZERO:
            found.append(index)
    return tuple(found)


def learnable(labelled: Dataset, owners: tuple[int, ...]) -> Dataset:
    """The same rows, without the redshifts that belong to no density, such as those of stars."""
    if not labelled.class_names:
        return labelled
    unclassed = (labelled.classes < 0) & (labelled.redshift > NEAR_ZERO) & bool(owners)
    kept = np.isin(labelled.classes, owners) | unclassed
    return replace(labelled, redshift=np.where(kept, labelled.redshift, np.nan))


def one_hot(labelled: Dataset) -> Array:
    """The (classes, rows) probabilities of the known classes."""
    return np.asarray(np.arange(len(labelled.class_names))[:, None] == labelled.classes, np.float32)


@dataclass(frozen=True)
class ClassCalibration:
    """Class probabilities as softmax(sharpening * log(the members' mean) + offset)."""

    sharpening: float
    offset: Array

    @classmethod
    def neutral(cls, classes: int) -> "ClassCalibration":
        return cls(1.0, np.zeros(classes))

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> "ClassCalibration":
        return cls(float(arrays["class_sharpening"]), arrays["class_offset"])

    def to_arrays(self) -> Arrays:
        return {"class_sharpening": np.array(self.sharpening), "class_offset": self.offset}

    def __call__(self, logits: Array) -> Array:
        """The (classes, rows) probabilities, from the members' (members, classes, rows) logits."""
        each = softmax(logits)
        mean = sum(each[1:], each[0]) / len(each)
        return softmax(self.sharpening * np.log(mean) + self.offset.astype(np.float32)[:, None])

    def shifted(self, change: Array) -> "ClassCalibration":
        """For a catalogue in which each class is `change` times as common."""
        return replace(self, offset=self.offset + np.log(change))


def calibrate_classes(logits: Array, held: Dataset) -> ClassCalibration:
    """The most probable calibration, by Newton's method, from held-out rows' `logits`."""
    count, rows = len(held.class_names), held.classes >= 0
    truth, weight = one_hot(held)[:, rows], held.weight[rows]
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
    counts = one_hot(labelled) @ labelled.weight + 1e-3 * labelled.weight.mean()
    return np.asarray(counts / counts.sum())


def target_shares(probability: Array, trained: Array) -> Array:
    """The classes' shares of a catalogue, by expectation-maximisation (Saerens et al. 2002).

    `probability` is (classes, rows), calibrated for a catalogue with the `trained` shares.
    """
    likelihood, shares = probability / trained[:, None], trained
    for _ in range(SHARE_STEPS):
        # One more row's worth of the training set keeps every class possible.
        counts = shares * (likelihood @ (1 / (shares @ likelihood))) + trained
        shares = counts / counts.sum()
    return np.asarray(shares)


def class_columns(probability: Array) -> Arrays:
    """The columns that `Committee` names after the classes."""
    return {f"class_{index}": row for index, row in enumerate(probability)}


def density_shares(probability: Array, owners: tuple[int, ...]) -> Array:
    """The (densities, rows) probabilities of the classes, given that the class has a density."""
    own = probability[list(owners)]
    return np.asarray(own / total(own))

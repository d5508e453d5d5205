"""One network that gives what the whole committee does, several times as fast (Hinton et al. 2015).

It learns the committee's densities, further outputs and class probabilities on fresh variations of
the training rows. It is used only if it agrees with the committee on rows that it never met.
"""

from collections.abc import Generator, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass, replace
from itertools import islice, product

import numpy as np

from annzplus.arrays import Array
from annzplus.catalogue.measurements import Measurements
from annzplus.model.classes import ClassCalibration
from annzplus.model.dataset import Dataset
from annzplus.model.density import Mixture
from annzplus.model.estimates import Estimates
from annzplus.model.mixture import descent
from annzplus.model.mixture.estimator import MixtureEstimator
from annzplus.model.mixture.examples import CLASS_WEIGHT
from annzplus.nn import panels
from annzplus.nn.mixture_loss import Examples, MixtureLoss

BATCH, RATE, MOST_STEPS = 512, 0.008, 2400
# So many batches are made at once. Each is used so many times, with so many new draws of each row.
AT_ONCE, REPEATS, DRAWS = 50, 8, 8
# The most rows that the student is checked on, and the fewest that can vouch for it.
MOST_CHECKED, FEWEST_CHECKED = 2000, 50
# The share of rows that are moved far from any training row, as flagged galaxies are.
OUTSIDE = 0.15
# The largest Kullback-Leibler divergences from the committee, on ordinary rows and on moved ones.
AGREEMENT, AGREEMENT_OUTSIDE = 0.012, 0.1
# A student that is already this close early on has nothing left to gain, and stops.
CLOSE = 0.003


@dataclass(frozen=True)
class Distilled:
    """A committee that predicts through its `student`."""

    committee: MixtureEstimator
    student: MixtureEstimator

    @classmethod
    def of(cls, committee: MixtureEstimator, weights: Array) -> "Distilled":
        # The student has learnt the calibrated components, and lacks only the broad one.
        calibrations = tuple(
            replace(one, widening=0 * one.widening, shift=0 * one.shift)
            for one in committee.calibrations
        )
        student = replace(committee, weights=weights[None], calibrations=calibrations, narrowing=1)
        return cls(committee, student)

    def estimate(
        self, measurements: Measurements, widening: Array | None = None, given: int | None = None
    ) -> Estimates:
        return self.student.estimate(measurements, widening, given)

    def densities(
        self, measurements: Measurements, widening: Array | None = None, given: int | None = None
    ) -> Mixture:
        return self.student.densities(measurements, widening, given)

    def members(self, measurements: Measurements) -> Array:
        return self.committee.members(measurements)

    def held_out(self, labelled: Dataset) -> tuple[Array, Estimates]:
        return self.committee.held_out(labelled)


def distil(
    committee: MixtureEstimator, varied: Iterator[Examples], unmet: Examples, steps: int
) -> tuple[Array, list[str]]:
    """A student's weights, or none if it would not serve, and a note for the report.

    It learns from `varied` for at most a member's `steps`, and is checked on the `unmet` rows.
    """
    none, held = np.empty(0, np.float32), unmet.inputs[:, :: -(-len(unmet.weight) // MOST_CHECKED)]
    if len(committee.weights) == 1 or held.shape[1] < FEWEST_CHECKED:
        return none, []
    rng = np.random.default_rng(0)
    edge = -float(committee.centre[0] / committee.spread[0])
    checked = _thinned(_taught(committee, held, rng), rng.integers(0, REPEATS, held[0].shape))
    checked = replace(checked, weight=checked.weight / held.shape[1])
    loss = MixtureLoss(committee.heads, edge, least_density=1e-12)
    start, steps = committee.weights[0].copy(), min(steps, MOST_STEPS)

    def close(weights: Array) -> bool:
        student = Distilled.of(committee, weights).student
        return _divergence(committee, student, held, np.random.default_rng(0)) <= CLOSE

    with np.errstate(all="ignore"), closing(_batches(committee, varied, steps)) as batches:
        weights = descent.fit(
            committee.network,
            loss,
            start,
            batches,
            checked,
            steps=steps,
            rate=RATE,
            decay=0,
            good_enough=close,
        )["weights"]
        student, outside = Distilled.of(committee, weights).student, _moved(held, committee, 1, rng)
        near, far = (_divergence(committee, student, rows, rng) for rows in (held, outside))
    found = f"{near:.3f} on rows that it never met, and {far:.3f} far outside them"
    if near <= AGREEMENT and far <= AGREEMENT_OUTSIDE:
        return weights, [
            f"One distilled network predicts. It diverges from the members by {found}."
        ]
    return none, [f"All members predict, as one distilled network diverged from them by {found}."]


def _batches(
    committee: MixtureEstimator, varied: Iterator[Examples], steps: int
) -> Generator[Examples, None, None]:
    """The committee's answers. A thread makes the next ones while the student learns from these."""
    # Each density has its own draws, so many densities get fewer rows at a time.
    at_once = -(-2 * AT_ONCE // max(committee.heads.densities, 2))
    rng, rows = np.random.default_rng(1), BATCH * at_once

    @np.errstate(all="ignore")
    def answered() -> list[Examples]:
        parts = [next(varied).inputs]
        parts += [one.inputs for one in islice(varied, rows // parts[0].shape[1])]
        inputs = np.hstack(parts)[:, :rows]
        inputs[-len(committee.features.markers) :] = 0
        many = _taught(committee, _moved(inputs, committee, OUTSIDE, rng), rng)
        first = rng.integers(REPEATS, size=rows)
        return [_thinned(many, (first + repeat) % REPEATS) for repeat in range(REPEATS)]

    with ThreadPoolExecutor(1) as thread:
        coming = thread.submit(answered)
        for left in range(steps, 0, -at_once * REPEATS):
            ready = coming.result()
            if left > at_once * REPEATS:
                coming = thread.submit(answered)
            for again, start in product(ready, range(0, rows, BATCH)):
                yield again.take(slice(start, start + BATCH))


def _moved(
    inputs: Array, committee: MixtureEstimator, share: float, rng: np.random.Generator
) -> Array:
    """The inputs, with a share of the rows made brighter or fainter and given odd colours."""
    rows = np.flatnonzero(rng.random(inputs.shape[1]) < share)
    whitening, moved = committee.features.whitening, inputs.copy()
    levels = rng.normal(0, 0.2, (whitening.shape[1], len(rows))) * rng.random(len(rows))
    change = (whitening @ (levels + rng.normal(0, 0.8, len(rows)))).clip(-3, 3)
    moved[: len(whitening), rows] += change
    return moved


def _levels(draws: int, rows: int, rng: np.random.Generator) -> Array:
    """(draws, rows) uniform numbers, one in each equal part of the range."""
    parts = np.arange(draws, dtype=np.float32)[:, None]
    return (parts + rng.random((draws, rows), np.float32)) / draws


def _thinned(taught: Examples, first: Array) -> Examples:
    """Evenly spaced ones of each row's sorted draws. They are near quantiles, so scatter little."""
    picks = first + REPEATS * np.arange(DRAWS)[:, None, None]
    return replace(taught, value=np.take_along_axis(taught.value, picks, 0))


def _taught(committee: MixtureEstimator, inputs: Array, rng: np.random.Generator) -> Examples:
    """Rows with the committee's answers, before the calibration that the student shares."""
    heads, count = committee.heads, inputs.shape[1]
    outputs = panels.forward(committee.network, committee.weights, inputs)
    value = np.empty((DRAWS * REPEATS, heads.densities, count), np.float32)
    for which, owner in enumerate(heads.owners):
        density = committee.density(outputs, inputs, committee.narrowing, owner)
        narrow = (1 - density.share[-1]) * _levels(len(value), count, rng)
        value[:, which] = np.sort(density.draw(narrow), axis=0)
    value = (value - float(committee.centre[0])) / float(committee.spread[0])
    mean, error = committee.further(outputs)
    variance = np.square(error / committee.error_factor[:, None], dtype=np.float32)
    classes = heads.split(outputs).class_logit
    classes = ClassCalibration.neutral(heads.classes)(classes) if heads.classes else classes[0]
    weight = np.ones(count, np.float32)
    return Examples(
        inputs, value, mean.astype(np.float32), variance, classes, weight, CLASS_WEIGHT * weight
    )


def _divergence(
    committee: MixtureEstimator, student: MixtureEstimator, inputs: Array, rng: np.random.Generator
) -> float:
    """The mean Kullback-Leibler divergence of the student's classes and densities."""
    both = [(one, panels.forward(one.network, one.weights, inputs)) for one in (committee, student)]
    probability, divergence = np.ones((1, inputs.shape[1])), 0.0
    if committee.heads.classes:
        probability, stated = (one.probabilities(outputs) for one, outputs in both)
        divergence = np.mean((probability * np.log(probability / stated)).sum(axis=0))
    for owner in committee.heads.owners:
        theirs, ours = (one.density(out, inputs, one.narrowing, owner) for one, out in both)
        for z in theirs.draw(_levels(DRAWS, len(theirs), rng)):
            ratio = (ours.parts_at(z).sum(axis=0) + 1e-9) / (theirs.parts_at(z).sum(axis=0) + 1e-9)
            # This has the same mean as -log(ratio), and far less scatter.
            divergence += (
                np.mean(probability[owner] * (np.minimum(ratio, 5) - 1 - np.log(ratio)).clip(0))
                / DRAWS
            )
    return float(divergence)

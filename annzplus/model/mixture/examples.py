"""A training set as a network meets them: fixed ones to check on, varied batches to learn from."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from annzplus.arrays import Array, Arrays, unpacked
from annzplus.model import folds
from annzplus.model.adaptation.adaptation import Adaptation
from annzplus.model.adaptation.ratio import resampled
from annzplus.model.dataset import Dataset
from annzplus.model.mixture.augment import Pool, vary
from annzplus.model.mixture.features import Features, Readings
from annzplus.model.mixture.schedule import Schedule
from annzplus.model.training_set import Source, TrainingSet
from annzplus.nn.mixture_loss import Examples

# Rows are read and varied about this many values at a time, which bounds the memory they take.
VALUES_AT_ONCE = 100_000
# The most rows that decide when a member stops.
STOPPING_ROWS = 10_000
# A class says less than a redshift does, and at equal weight the densities would take the network.
CLASS_WEIGHT = 3.0


def standardised(rows: Dataset, scaling: Arrays) -> Array:
    """The redshift and the further outputs, in units of their spread."""
    centred = rows.answers - scaling["target_centre"][:, None]
    return np.asarray(centred / scaling["target_spread"][:, None], np.float32)


def _examples(
    inputs: Array, answers: Array, classes: Array, weight: Array, class_weight: Array
) -> Examples:
    further, variance = answers[1:], np.zeros_like(answers[1:])
    class_weight = CLASS_WEIGHT * class_weight
    return Examples(inputs, answers[None, :1], further, variance, classes, weight, class_weight)


def _side(rows: Dataset, holds: Array, held: bool) -> Array:
    """With a handful of galaxies one side may be empty, and then the other serves for both."""
    side = holds[folds.among(rows.fold, len(holds))] == held
    return np.flatnonzero(side | ~side.any())


def to_stop_on(training: TrainingSet, holds: Array) -> Examples:
    """Rows of the folds that `holds` marks, as they are, with weights that sum to one."""
    rows = training.stopping
    rows = rows.take(folds.thinned(_side(rows, holds, True), STOPPING_ROWS))
    inputs = unpacked(Features, training.scaling)(rows.measurements)
    weight = (rows.weight / max(rows.weight.sum(), 1e-300)).astype(np.float32)
    answers = standardised(rows, training.scaling)
    return _examples(inputs, answers, rows.possible_classes, weight, rows.class_weight)


def to_learn(
    training: TrainingSet, holds: Array, schedule: Schedule, rng: np.random.Generator
) -> tuple[Iterator[Examples], int]:
    """Batches without end from outside the folds that `holds` marks, and how many to take."""
    shares = np.cumsum([source.share * bool(len(source.rows)) for source in training.sources])
    sizes = np.diff((schedule.batch * shares / shares[-1]).round().astype(int), prepend=0)
    sources = [
        replace(source, rows=source.rows.take(_side(source.rows, holds, False)))
        for source in training.sources
    ]
    streams = [
        _batches(source, training.scaling, replace(schedule, batch=size), rng)
        for source, size in zip(sources, sizes.tolist(), strict=True)
        if size
    ]
    held = len(training.sources[0].rows) - len(sources[0].rows)
    batches = streams[0] if len(streams) == 1 else map(_joined, zip(*streams, strict=True))
    return batches, schedule.steps(training.size - held)


def _joined(parts: tuple[Examples, ...]) -> Examples:
    columns = zip(*(vars(part).values() for part in parts), strict=True)
    return Examples(*(np.concatenate(arrays, -1) for arrays in columns))


def _batches(
    source: Source, scaling: Arrays, schedule: Schedule, rng: np.random.Generator
) -> Iterator[Examples]:
    """Variations of the rows without end, each as often as its weight asks."""
    features, size = unpacked(Features, scaling), schedule.batch
    at_once = size * max(VALUES_AT_ONCE // (size * len(features.unit)), 4)
    # Blends look for their partners among their neighbours in this order.
    rows = source.rows.take(np.lexsort([source.rows.redshift, source.rows.classes]))
    count = len(rows)

    def pool_of(rows: Dataset) -> Pool:
        readings = _read(rows, features, at_once)
        # Objects with no redshift, such as stars, blend with any of their class.
        redshift, kind = np.nan_to_num(rows.redshift, nan=-0.5), rows.measurements.kind
        return Pool(readings, redshift, rows.classes, standardised(rows, scaling), kind != "flux")

    def varied(pool: Pool, picked: Array, class_weight: Array) -> Examples:
        inputs, answers = vary(pool, picked, features, schedule, rng)
        classes = rows.roles.possible(pool.classes[picked])
        return _examples(
            inputs, answers, classes, np.ones(at_once, np.float32), class_weight[picked]
        )

    def plain() -> Iterator[Examples]:
        pool, queue = pool_of(rows), np.empty(0, int)
        while True:
            while len(queue) < at_once:
                queue = np.append(queue, resampled(rows.weight, count, rng))
            picked, queue = queue[:at_once], queue[at_once:]
            yield varied(pool, picked, rows.class_weight)

    def adapted(adaptation: Adaptation) -> Iterator[Examples]:
        while True:
            some = np.sort(rng.choice(count, min(count, at_once), replace=False))
            drawn, fading = adaptation.draw(rows.take(np.tile(some, -(-at_once // count))), rng)
            picked = resampled(drawn.weight, at_once, rng)
            examples = varied(pool_of(drawn), picked, drawn.class_weight)
            features.mark(examples.inputs, dimmed=fading[picked])
            yield examples

    for many in adapted(source.adaptation) if source.adaptation else plain():
        if source.marker:
            features.mark(many.inputs, **{source.marker: 1})
        for start in range(0, at_once, size):
            yield many.take(slice(start, start + size))


def _read(labelled: Dataset, features: Features, at_once: int) -> Readings:
    parts = [
        vars(features.read(labelled.measurements.take(slice(start, start + at_once)))).values()
        for start in range(0, len(labelled), at_once)
    ]
    return Readings(*map(np.hstack, zip(*parts, strict=True)))

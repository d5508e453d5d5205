"""Build a `mixture`'s training set from the labels, a target and the templates' draws."""

from dataclasses import replace

import numpy as np

from annzplus.catalogue.measurements import Measurements
from annzplus.model import folds
from annzplus.model.adaptation.adaptation import Adaptation, fit_adaptation
from annzplus.model.dataset import Dataset, together
from annzplus.model.teaching.settings import TEACHING
from annzplus.model.teaching.taught import Taught, galaxy_labels
from annzplus.model.training_set import Source, TrainingSet

# The most labelled rows that stop and calibrate the members, and the most drawn ones.
HELD_LABELS, HELD_DRAWS = 40_000, 30_000
# Beside the templates' draws, at least this share of each batch teaches the classes.
LEAST_CLASSED = 0.2


def assemble(labelled: Dataset, target: Measurements | None, taught: Taught | None) -> TrainingSet:
    """The sources and held-out rows. Drawn rows bring the target's own photometry with them."""
    labelled = folds.dealt(labelled)
    if taught is None:
        found = _of_labels(labelled, target)
    else:
        labelled = labelled.take(taught.record.sound(labelled))
        found = _of_galaxies(labelled.take(galaxy_labels(labelled)), taught)
    if taught and labelled.class_names:
        # The draws know no classes, and their weights would skew the labels' mix of them.
        hidden = np.where(
            labelled.may_be_galaxy & (labelled.classes >= 0), np.nan, labelled.redshift
        )
        weight = labelled.weight / labelled.weight.sum()
        found = _beside(
            found, _of_labels(replace(labelled, redshift=hidden, weight=weight), target)
        )
    return replace(found, most_folds=folds.most_own(labelled))


def _of_labels(labelled: Dataset, target: Measurements | None) -> TrainingSet:
    """The labelled rows, adapted to the target if it differs from them."""
    held = folds.to_hold_out(labelled, HELD_LABELS)
    adaptation: Adaptation | None = None if target is None else fit_adaptation(labelled, target)
    if adaptation:
        held = adaptation.renoise(held)
        labelled = replace(labelled, weight=labelled.weight * adaptation.weight)
    source = Source(labelled, adaptation=adaptation)
    return TrainingSet((source,), held, held, len(labelled), adaptation=adaptation)


def _of_galaxies(labels: Dataset, taught: Taught) -> TrainingSet:
    """Labelled and drawn redshifts that together are a fair sample of the survey's galaxies."""
    labels = replace(labels, class_weight=0 * labels.class_weight)
    scatter = float(np.clip(taught.error_scale**-TEACHING.scatter_power, 1, TEACHING.scatter))
    learnt, checked = (
        (replace(labels, weight=drawn.label_weight), taught.rows(drawn, labels, scatter))
        for drawn in (taught.training, taught.checking)
    )
    share = taught.training.share
    sources = (
        Source(learnt[0], (1 - TEACHING.marked_share) * (1 - share)),
        Source(learnt[1], (1 - TEACHING.marked_share) * share),
        Source(taught.rows(taught.marked, labels), TEACHING.marked_share, "drawn"),
    )
    stopping, calibration = (
        together(folds.to_hold_out(known, HELD_LABELS), folds.to_hold_out(drawn, HELD_DRAWS))
        for known, drawn in (learnt, checked)
    )
    size = len(labels) + round(TEACHING.schedule_rows * min(4 * share, 1))
    return TrainingSet(sources, stopping, calibration, size)


def _beside(galaxies: TrainingSet, classed: TrainingSet) -> TrainingSet:
    """Both at once, with as many passes over each as it would have had alone."""
    size = galaxies.size + classed.size
    share = max(classed.size / size, LEAST_CLASSED)
    sources = [replace(one, share=one.share * (1 - share)) for one in galaxies.sources]
    sources += [replace(one, share=share) for one in classed.sources]
    return TrainingSet(
        sources=tuple(sources),
        stopping=together(galaxies.stopping, classed.stopping),
        calibration=together(galaxies.calibration, classed.calibration),
        size=size,
    )

"""Calibrate a committee on the rows that its members held out.

Most rows were held out by one member, and calibrate a single member. But averaging members takes
their disagreement out of the error, and yet adds it to the density's width, so calibrated members
make a committee that is too wide. The rows that several members held out show by how much.
"""

from dataclasses import replace

import numpy as np

from annzplus.arrays import Array
from annzplus.model import folds
from annzplus.model.classes import calibrate_classes
from annzplus.model.dataset import Dataset
from annzplus.model.mixture.augment import degrade
from annzplus.model.mixture.calibration import Calibration, calibrate
from annzplus.model.mixture.estimator import MixtureEstimator
from annzplus.nn import panels

# Where stated errors overstate the noise, a network cannot tell real rows from degraded ones. The
# calibration then errs on the wide side.
DEGRADED_WEIGHT = 2.0
LOG_FACTORS = np.linspace(0.1, -0.9, 11)
# With few rows a factor is drawn towards one, as if by this many more.
PRIOR_ROWS = 20


def calibrated(committee: MixtureEstimator, rows: Dataset) -> MixtureEstimator:
    """The committee with its densities, further outputs' errors and classes calibrated."""
    rows = replace(rows, fold=folds.among(rows.fold, committee.holds.shape[1]))
    held, heads = rows.take(committee.holds.sum(axis=0)[rows.fold] > 0), committee.heads
    if not len(held):
        return committee
    inputs = committee.features(held.measurements)
    if heads.classes or heads.further:
        outputs = committee.out_of_fold(inputs, held.fold)
    if heads.classes:
        held = replace(held, classes=_completed_classes(committee, outputs, inputs, held))
    if heads.densities:
        committee = replace(committee, calibrations=_densities(committee, held, inputs))
    if heads.classes:
        found = calibrate_classes(heads.split(outputs).class_logit, held)
        committee = replace(committee, class_calibration=found)
    if heads.further:
        committee = replace(committee, error_factor=_error_factor(committee, outputs, held))
    return replace(committee, narrowing=_narrowing(committee, held))


def _completed_classes(
    committee: MixtureEstimator, outputs: Array, inputs: Array, held: Dataset
) -> Array:
    """A row with a redshift and no class gets one that is drawn from its posterior."""
    rows, classes = np.flatnonzero((held.classes < 0) & (held.redshift > 0)), held.classes.copy()
    if len(rows):
        outputs, inputs, owners = outputs[..., rows], inputs[:, rows], committee.heads.owners
        chance = committee.probabilities(outputs)[list(owners)].astype(float)
        for own, owner in zip(chance, owners, strict=True):
            density = committee.density(outputs, inputs, 1.0, owner)
            own *= density.parts_at(held.redshift[rows]).sum(axis=0) + 1e-30
        ends = np.cumsum(chance * held.roles.densities_of(classes[rows]), axis=0)
        level = np.random.default_rng(0).random(len(rows)) * ends[-1]
        classes[rows] = np.array(owners)[(ends[:-1] <= level).sum(axis=0)]
    return classes


def _densities(
    committee: MixtureEstimator, held: Dataset, inputs: Array
) -> tuple[Calibration, ...]:
    """Each density's calibration, on the rows as they are and as a shallower survey has them."""
    features, rows, weight = committee.features, np.arange(len(held)), held.weight
    readings, count = features.read(held.measurements), len(held)
    if readings.error.any():
        magnitudes = held.measurements.kind == "magnitude"
        rng = np.random.default_rng(0)
        degrade(
            readings, rng.uniform(0.2, 1, len(rows)).astype(np.float32), features, magnitudes, rng
        )
        inputs = np.hstack([inputs, features.encode(readings)])
        rows, weight = np.tile(rows, 2), np.append(weight, DEGRADED_WEIGHT * weight)
    outputs, held, found = committee.out_of_fold(inputs, held.fold[rows]), held.take(rows), []
    for which, start in enumerate(committee.calibrations):
        own = _of_density(committee, held, which)
        raw = committee.raw(outputs[..., own], inputs[:, own], which)
        known = held.redshift[own], weight[own], own < count, held.scatter[own]
        found.append(calibrate(start, raw, *known))
    return tuple(found)


def _of_density(committee: MixtureEstimator, rows: Dataset, which: int) -> Array:
    """The rows that have a redshift, and are of one density's class."""
    of_class = rows.classes == committee.heads.owners[which] if committee.heads.classes else True
    return np.flatnonzero(np.isfinite(rows.redshift) & of_class)


def _error_factor(committee: MixtureEstimator, outputs: Array, held: Dataset) -> Array:
    """For each further output, the factor with which its error holds 68% of the rows."""
    mean, error = committee.further(outputs)
    truth = (held.outputs - committee.centre[1:, None]) / committee.spread[1:, None]
    factors = []
    for pull in np.abs(truth - mean) / error:
        known = np.isfinite(pull) & (held.weight > 0)
        pull, weight = np.append(pull[known], 1), np.append(held.weight[known], 1e-300)
        factor = np.quantile(pull, 0.6827, weights=weight, method="inverted_cdf")
        factors.append(max(factor, 1e-3) ** (known.sum() / (known.sum() + PRIOR_ROWS)))
    return np.array(factors)


def _narrowing(committee: MixtureEstimator, held_out: Dataset) -> float:
    """The factor on the scales that puts the truth as far out in the mean as in its members."""
    summed, rows = 0.0, 0.0
    for shared in folds.SHARED:
        members, both = (
            committee.weights[committee.holds[:, shared]],
            held_out.take(held_out.fold == shared),
        )
        for which in range(committee.heads.densities):
            held = both.take(_of_density(committee, both, which))
            if len(members) > 1 and held.weight.any():
                worth = held.weight.sum() ** 2 / (held.weight @ held.weight)
                # A mean of n members has lost 1 - 1 / n of their disagreement.
                reach = (1 - 1 / len(committee.weights)) / (1 - 1 / len(members))
                summed += worth * reach * _log_factor(committee, members, held, which)
                rows += worth
    return float(np.exp(summed / (rows + PRIOR_ROWS)))


def _log_factor(committee: MixtureEstimator, members: Array, held: Dataset, which: int) -> float:
    inputs = committee.features(held.measurements)
    outputs = panels.forward(committee.network, members, inputs)

    def distance(outputs: Array, factor: float) -> float:
        density = committee.density(outputs, inputs, factor, committee.heads.owners[which])
        return float(np.average(np.abs(density.cdf(held.redshift) - 0.5), weights=held.weight))

    alone = np.mean([distance(one[None], 1.0) for one in outputs])
    together = np.maximum.accumulate([distance(outputs, f) for f in np.exp(LOG_FACTORS)])
    # Where narrowing changes nothing, the slope makes the answer no narrowing.
    return float(np.interp(alone, together - 1e-4 * LOG_FACTORS, LOG_FACTORS))

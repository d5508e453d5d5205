"""The stages of the `mixture` recipe. docs/methods/mixture.md describes the method."""

from dataclasses import replace

import numpy as np

from annzplus.arrays import Array, Arrays, packed, unpacked
from annzplus.catalogue.measurements import Measurements
from annzplus.config.recipes import MixtureRecipe
from annzplus.model import classes, folds
from annzplus.model.dataset import Dataset
from annzplus.model.mixture import descent, examples, state
from annzplus.model.mixture.calibration import Calibration
from annzplus.model.mixture.distillation import distil
from annzplus.model.mixture.estimator import MixtureEstimator
from annzplus.model.mixture.features import Features
from annzplus.model.mixture.out_of_fold import calibrated
from annzplus.model.mixture.scaling import fit_features
from annzplus.model.mixture.schedule import Schedule, choose
from annzplus.model.mixture.sources import assemble
from annzplus.model.recipes import Member
from annzplus.model.teaching.taught import Taught
from annzplus.model.training_set import TrainingSet
from annzplus.nn.heads import Heads
from annzplus.nn.mixture_loss import MixtureLoss
from annzplus.nn.network import Network

# The most rows that fix the features.
SCALING_ROWS = 20_000

estimator = state.estimator


def prepare(labelled: Dataset, target: Measurements | None, taught: Taught | None) -> TrainingSet:
    """The training set, with the scaling of its inputs and answers."""
    training = assemble(labelled, target, taught)
    rows = training.calibration if taught else labelled
    known = [values[np.isfinite(values)] for values in rows.answers]
    centre = np.array([values.mean() if len(values) else 0 for values in known])
    spread = np.array([values.std() if len(values) else 0 for values in known])
    spread[0] = max(spread[0], 1e-3)
    spread[spread == 0] = 1
    ranges = [np.quantile(own, [0, 1]) for own in _redshifts(rows)]
    some = rows.take(folds.thinned(np.arange(len(rows)), SCALING_ROWS))
    if training.adaptation:
        some = training.adaptation.draw(some, np.random.default_rng(0))[0]
    markers = [source.marker for source in training.sources if source.marker]
    if not markers or any(source.adaptation for source in training.sources):
        markers.append("dimmed")
    features = fit_features(some.measurements, (*markers, "blurred", "blended"))
    scaling = {"target_centre": centre, "target_spread": spread, "ranges": np.array(ranges)}
    return replace(training, scaling=scaling | packed(features))


def train(training: TrainingSet, settings: MixtureRecipe, member: Member) -> Arrays:
    """One member, trained on every row outside its own folds."""
    network, heads, schedule = _design(training, settings)
    holds = folds.held_by(member.place, member.members, training.most_folds)
    rng = np.random.default_rng(member.seed)
    batches, steps = examples.to_learn(training, holds, schedule, rng)
    centre, spread = (float(training.scaling[f"target_{n}"][0]) for n in ("centre", "spread"))
    # The first weights only need the rough spread of the answers.
    rows = training.calibration if len(training.sources) > 1 else training.sources[0].rows
    redshifts = [(own - centre) / spread for own in _redshifts(rows)]
    with np.errstate(all="ignore"):
        trained = descent.fit(
            network,
            MixtureLoss(heads, -centre / spread),
            descent.initial_weights(network, heads, redshifts, classes.shares_of(rows), rng),
            batches,
            examples.to_stop_on(training, holds),
            steps=steps,
            rate=settings.learning_rate,
            decay=settings.weight_decay or 0,
        )
    return trained | {"holds": holds}


def combine(training: TrainingSet, settings: MixtureRecipe, members: list[Arrays]) -> Arrays:
    """The members that converged, calibrated on the rows that they held out, and distilled."""
    network, heads, schedule = _design(training, settings)
    kept, ranges = [one for one in members if not one["diverged"]], training.scaling["ranges"]
    committee = MixtureEstimator(
        features=unpacked(Features, training.scaling),
        network=network,
        heads=heads,
        weights=np.array([trained["weights"] for trained in kept]),
        holds=np.array([trained["holds"] for trained in kept]),
        centre=training.scaling["target_centre"],
        spread=training.scaling["target_spread"],
        highest=max((high + 0.05 * (high - low) for low, high in ranges), default=0.0),
        calibrations=tuple(Calibration.neutral(low, high) for low, high in ranges),
        narrowing=1.0,
        error_factor=np.ones(heads.further),
        class_calibration=classes.ClassCalibration.neutral(heads.classes),
    )
    committee = calibrated(committee, training.calibration)
    layers = ":".join(map(str, network.sizes))
    notes = [
        f"Each member is a {layers} network, trained for up to {schedule.epochs} epochs, and "
        "calibrated on rows that it held out.",
        *(source.adaptation.note() for source in training.sources if source.adaptation),
    ]
    unmet = np.isin(np.arange(committee.holds.shape[1]), folds.SHARED)
    varied, steps = examples.to_learn(training, unmet, schedule, np.random.default_rng(0))
    student, note = distil(committee, varied, examples.to_stop_on(training, unmet), steps)
    return state.to_arrays(committee) | {"student": student, "notes": np.array(notes + note)}


def _redshifts(rows: Dataset) -> list[Array]:
    """For each density, the known redshifts that may belong to it."""
    known = rows.roles.densities_of(rows.classes) & np.isfinite(rows.redshift)
    return [rows.redshift[own] for own in known]


def _design(training: TrainingSet, settings: MixtureRecipe) -> tuple[Network, Heads, Schedule]:
    rows, owners = training.stopping, training.roles.with_redshifts
    dimmed = sum(one.share * one.adaptation.dimmed for one in training.sources if one.adaptation)
    schedule = choose(training.size, len(rows.measurements.value), settings, dimmed)
    # Many classes share out the components of three, which bounds the cost of a prediction.
    components = min(settings.components, max(3 * settings.components // max(len(owners), 1), 3))
    heads = Heads(components, len(rows.outputs), len(rows.class_names), owners)
    sizes = (unpacked(Features, training.scaling).n_inputs, *schedule.hidden, heads.size)
    return Network(sizes, settings.activation), heads, schedule

"""The stages of the `mixture` recipe. docs/mixture.md describes the method."""

from collections.abc import Iterator
from dataclasses import asdict, replace

import numpy as np

from annzplus.arrays import Array, Arrays
from annzplus.catalogue.measurements import Measurements
from annzplus.config.recipes import MixtureRecipe
from annzplus.model import classes
from annzplus.model.adaptation.adaptation import Adaptation, as_observed, fit_adaptation
from annzplus.model.dataset import Dataset
from annzplus.model.mixture import descent, examples, folds, state, teaching
from annzplus.model.mixture.calibration import Calibration
from annzplus.model.mixture.distillation import distil
from annzplus.model.mixture.estimator import MixtureEstimator
from annzplus.model.mixture.features import Features
from annzplus.model.mixture.out_of_fold import calibrated
from annzplus.model.mixture.scaling import fit_features
from annzplus.model.mixture.schedule import Schedule, choose
from annzplus.model.recipes import Member
from annzplus.model.teaching.taught import Taught, together
from annzplus.nn.heads import Heads
from annzplus.nn.mixture_loss import Examples, MixtureLoss
from annzplus.nn.network import Network

# The most rows that fix the features.
SCALING_ROWS = 20_000

estimator = state.estimator


def prepare(labelled: Dataset, settings: MixtureRecipe, target: Measurements | None) -> Arrays:
    """The scaling of the inputs and answers, and any adaptation to a target."""
    owners = classes.with_densities(labelled)
    labelled = classes.learnable(labelled, owners)
    known = [values[np.isfinite(values)] for values in labelled.answers]
    centre = np.array([values.mean() if len(values) else 0 for values in known])
    spread = np.array([values.std() if len(values) else 0 for values in known])
    spread[0] = max(spread[0], 1e-3)
    spread[spread == 0] = 1
    some, shared = labelled.take(folds.thinned(np.arange(len(labelled)), SCALING_ROWS)), {}
    # Another mix of classes would pass for another depth, so with classes only that is corrected.
    target = None if labelled.class_names else target
    if target is not None and (adaptation := fit_adaptation(labelled, target)):
        some, shared = adaptation.draw(some, np.random.default_rng(0))[0], adaptation.to_arrays()
    shared |= {"target_centre": centre, "target_spread": spread, "owners": np.array(owners, int)}
    return shared | asdict(fit_features(some.measurements))


def train(labelled: Dataset, shared: Arrays, settings: MixtureRecipe, member: Member) -> Arrays:
    """One member, trained on every labelled row outside its own fold."""
    network, heads, schedule = _design(labelled, shared, settings)
    holds = folds.held_by(member.place, member.members)
    rng = np.random.default_rng(member.seed)
    batches, checked, steps = _examples(labelled, holds, shared, schedule, rng)
    labelled = classes.learnable(labelled, heads.owners)
    if taught := Taught.from_arrays(shared):
        labelled = together(labelled, taught.rows(taught.checking, labelled))
    centre, spread = float(shared["target_centre"][0]), float(shared["target_spread"][0])
    redshifts = [(own - centre) / spread for own in _redshifts(labelled, heads)]
    with np.errstate(all="ignore"):
        trained = descent.fit(
            network,
            MixtureLoss(heads, -centre / spread),
            descent.initial_weights(network, heads, redshifts, classes.shares_of(labelled), rng),
            batches,
            checked,
            steps=steps,
            rate=settings.learning_rate,
            decay=settings.weight_decay or 0,
        )
    return trained | {"holds": holds}


def _examples(
    labelled: Dataset, holds: Array, shared: Arrays, schedule: Schedule, rng: np.random.Generator
) -> tuple[Iterator[Examples], Examples, int]:
    """Batches from outside the folds that `holds` marks, rows from inside, and the steps."""
    held = holds[folds.assign(labelled, len(holds))]
    labelled = classes.learnable(labelled, tuple(shared["owners"].tolist()))
    if taught := Taught.from_arrays(shared):
        learnt = round(teaching.rows_worth(labelled, taught) * 0.8 / (1 - teaching.MARKED))
        batches, checked = teaching.examples(labelled, held, holds, taught, shared, schedule, rng)
        return batches, checked, schedule.steps(learnt)
    # With a handful of galaxies one side may be empty, and then the other serves for both.
    learning, stopping = (np.flatnonzero(side | ~side.any()) for side in (~held, held))
    stopping = folds.thinned(stopping, examples.STOPPING_ROWS)
    checked = examples.fixed(as_observed(labelled.take(stopping), shared), shared)
    if adaptation := Adaptation.from_arrays(shared):
        labelled = replace(labelled, weight=labelled.weight * adaptation.weight)
    batches = examples.batches(labelled.take(learning), shared, schedule, rng)
    return batches, checked, schedule.steps(len(learning))


def combine(
    labelled: Dataset, shared: Arrays, settings: MixtureRecipe, members: list[Arrays]
) -> Arrays:
    """The members that converged, calibrated on the rows that they held out."""
    network, heads, schedule = _design(labelled, shared, settings)
    kept = [trained for trained in members if not trained["diverged"]]
    fold = folds.assign(labelled, count := len(kept[0]["holds"]))
    unmet = np.isin(np.arange(count), folds.SHARED)
    varied = _examples(labelled, unmet, shared, schedule, np.random.default_rng(0))
    labelled = classes.learnable(labelled, heads.owners)
    checked, checked_fold = as_observed(labelled, shared), fold
    if taught := Taught.from_arrays(shared):
        checked, checked_fold = teaching.calibration_rows(labelled, fold, taught, count)
    ranges = [np.quantile(own, [0, 1]).clip(0, np.inf) for own in _redshifts(checked, heads)]
    committee = MixtureEstimator(
        features=Features.from_arrays(shared),
        network=network,
        heads=heads,
        weights=np.array([trained["weights"] for trained in kept]),
        holds=np.array([trained["holds"] for trained in kept]),
        centre=shared["target_centre"],
        spread=shared["target_spread"],
        highest=max((high + 0.05 * (high - low) for low, high in ranges), default=0.0),
        calibrations=tuple(Calibration.neutral(low, high) for low, high in ranges),
        narrowing=1.0,
        error_factor=np.ones(heads.further),
        class_calibration=classes.ClassCalibration.neutral(heads.classes),
    )
    neutral, committee = committee, calibrated(committee, checked, checked_fold)
    if taught and heads.classes:
        # The templates know nothing of classes.
        found = calibrated(neutral, labelled, fold).class_calibration
        committee = replace(committee, class_calibration=found)
    layers = ":".join(map(str, network.sizes))
    notes = [
        f"Each member is a {layers} network, trained for up to {schedule.epochs} epochs, and "
        "calibrated on rows that it held out."
    ]
    if adaptation := Adaptation.from_arrays(shared):
        notes.append(adaptation.note())
    student, note = distil(committee, *varied)
    return state.to_arrays(committee) | {"student": student, "notes": np.array(notes + note)}


def _redshifts(labelled: Dataset, heads: Heads) -> list[Array]:
    """The known redshifts of each density's class."""
    known = np.isfinite(labelled.redshift)
    if not heads.classes:
        return [labelled.redshift[known]]
    return [labelled.redshift[known & (labelled.classes == owner)] for owner in heads.owners]


def _design(
    labelled: Dataset, shared: Arrays, settings: MixtureRecipe
) -> tuple[Network, Heads, Schedule]:
    adaptation = Adaptation.from_arrays(shared)
    bands, owners = len(labelled.measurements.value), tuple(shared["owners"].tolist())
    taught = Taught.from_arrays(shared)
    rows = teaching.rows_worth(labelled, taught) if taught else len(labelled)
    schedule = choose(rows, bands, settings, adaptation.dimmed if adaptation else 0)
    # Many classes share out the components of three, which bounds the cost of a prediction.
    components = min(settings.components, max(3 * settings.components // max(len(owners), 1), 3))
    heads = Heads(components, len(labelled.outputs), len(labelled.class_names), owners)
    sizes = (Features.from_arrays(shared).n_inputs, *schedule.hidden, heads.size)
    return Network(sizes, settings.activation), heads, schedule

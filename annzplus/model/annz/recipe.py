"""Training and combining the published networks (Collister & Lahav 2004, section 2)."""

from dataclasses import replace

import numpy as np

from annzplus.arrays import Array, Arrays, packed, unpacked
from annzplus.catalogue.measurements import Measurements
from annzplus.config.recipes import AnnzRecipe
from annzplus.errors import UserError
from annzplus.model import classes
from annzplus.model.adaptation.ratio import fit_ratio, tempered
from annzplus.model.annz.estimator import NO_CLASSES, AnnzEstimator, TrainedNetwork
from annzplus.model.dataset import Dataset
from annzplus.model.magnitudes import MagnitudeScaling, describe, fit_scaling
from annzplus.model.recipes import Member
from annzplus.model.training_set import Source, TrainingSet
from annzplus.nn import regression
from annzplus.nn.cost import Cost
from annzplus.nn.network import Network

# How far past the labelled rows' range a member's output may go, as a share of that range.
EXTRAPOLATION = 0.05
STARTS = 4


def prepare(labelled: Dataset, target: Measurements | None, taught: None) -> TrainingSet:
    """The labelled rows, weighted towards the target if there is one."""
    if target is not None:
        ratio = fit_ratio(labelled.measurements, target, labelled.weight)
        weighted = replace(
            labelled, weight=labelled.weight * tempered(ratio(labelled.measurements))
        )
        return replace(TrainingSet.of(labelled), sources=(Source(weighted),))
    return TrainingSet.of(labelled)


def answers(labelled: Dataset) -> Array:
    """A redshift for each class that has them, and the further outputs; NaN where unknown."""
    own = labelled.roles.densities_of(labelled.classes)
    return np.vstack([np.where(own, labelled.redshift, np.nan), labelled.outputs])


def scaling(labelled: Dataset) -> tuple[MagnitudeScaling, Array, Array]:
    """The inputs' scaling, and the outputs' means and spreads, on the training split."""
    train, logits = ~labelled.valid, len(labelled.class_names)
    values = np.ma.masked_invalid(answers(labelled)[:, train])
    centre, spread = values.mean(axis=1).filled(0), values.std(axis=1).filled(0)
    centre, spread = np.append(centre, np.zeros(logits)), np.append(spread, np.zeros(logits))
    spread[spread == 0] = 1
    return fit_scaling(labelled.measurements.take(train)), centre, spread


def output_bounds(labelled: Dataset) -> Array:
    """The (outputs, 2) range of a member's estimates.

    Without it, one broken magnitude can send an unbounded activation to any redshift.
    """
    values = answers(labelled)
    low, high = np.fmin.reduce(values, axis=1), np.fmax.reduce(values, axis=1)
    margin = EXTRAPOLATION * (high - low)
    unbounded = np.tile([-np.inf, np.inf], (len(labelled.class_names), 1))
    return np.vstack([np.stack([low - margin, high + margin], axis=1), unbounded])


def start_training(
    labelled: Dataset, weight: Array, network: Network, seed: int, decay: float | None
) -> regression.Training:
    """A member's fit, before its first iteration."""
    features, centre, spread = scaling(labelled)
    inputs, values = features.values(labelled.measurements), answers(labelled)
    centre, spread = centre[: len(values), None], spread[: len(values), None]
    values = (values - centre) / spread
    bounds = (output_bounds(labelled)[: len(values)] - centre) / spread
    known = labelled.possible_classes
    train, valid = (
        Cost(
            network,
            inputs[:, rows],
            values[:, rows],
            weight[rows],
            bounds=limits,
            classes=known[:, rows],
        )
        for rows, limits in ((~labelled.valid, None), (labelled.valid, bounds))
    )
    return regression.start(network, train, valid, seed, decay)


def network_for(labelled: Dataset, settings: AnnzRecipe) -> Network:
    inputs = len(labelled.measurements.value) + len(labelled.measurements.inputs)
    outputs = len(answers(labelled)) + len(labelled.class_names)
    return Network((inputs, *settings.hidden, outputs), str(settings.activation))


def train(training_set: TrainingSet, settings: AnnzRecipe, member: Member) -> Arrays:
    """One member: its weights at the lowest validation error, and its training curve."""
    labelled = training_set.sources[0].rows
    if not np.isfinite(answers(labelled)).any(axis=1).all():
        raise UserError(
            f"the recipe {settings.recipe!r} needs known redshifts, and the sample's galaxies have "
            "none. `mixture` can learn from the sample's `filters` alone."
        )
    network, weight = network_for(labelled, settings), labelled.weight
    # A deep ReLU network can be born dead, or die at once. It then starts from other weights.
    for attempt in range(STARTS):
        draw = member.seed + attempt * 2**64
        training = start_training(labelled, weight, network, draw, settings.weight_decay)
        training.run(settings.max_iterations + 1, settings.patience)
        iterations, loss, _ = training.curve[-1]
        if loss < 0.98 * network.sizes[-1] or iterations == settings.max_iterations:
            break
    return {
        "weights": training.best_weights,
        "curve": np.array(training.curve),
        "diverged": np.array(not np.isfinite(training.best_loss)),
    }


def combine(training_set: TrainingSet, settings: AnnzRecipe, members: list[Arrays]) -> Arrays:
    """The scaling and the weights of the members that converged."""
    labelled = training_set.calibration
    network = network_for(labelled, settings)
    kept = [
        TrainedNetwork(network, member["weights"]) for member in members if not member["diverged"]
    ]
    notes = np.array(describe(labelled.measurements), dtype=str)
    state = pack(*scaling(labelled), kept) | {"bounds": output_bounds(labelled), "notes": notes}
    state["owners"] = np.array(labelled.roles.with_redshifts, int)
    if count := len(labelled.class_names):
        valid = labelled.take(labelled.valid)
        logits = estimator(state).outputs(valid.measurements)[:, -count:]
        state |= packed(classes.calibrate_classes(logits, valid))
    return state


def pack(
    features: MagnitudeScaling, centre: Array, spread: Array, members: list[TrainedNetwork]
) -> Arrays:
    """A committee's state. Its members may differ in their hidden layers."""
    state = {**packed(features), "output_centre": centre, "output_spread": spread}
    state |= {"owners": np.array([0]), **packed(NO_CLASSES)}
    state["bounds"] = np.tile([-np.inf, np.inf], (len(centre), 1))
    state["activations"] = np.array([member.network.activation for member in members], dtype=str)
    for index, member in enumerate(members):
        state[f"sizes_{index}"] = np.array(member.network.sizes)
        state[f"weights_{index}"] = member.weights
    return state


def estimator(state: Arrays) -> AnnzEstimator:
    members = [
        TrainedNetwork(
            Network(tuple(state[f"sizes_{i}"].tolist()), str(name)), state[f"weights_{i}"]
        )
        for i, name in enumerate(state["activations"])
    ]
    centre, spread = state["output_centre"], state["output_spread"]
    owners, calibration = (
        tuple(state["owners"].tolist()),
        unpacked(classes.ClassCalibration, state),
    )
    return AnnzEstimator(
        unpacked(MagnitudeScaling, state),
        centre,
        spread,
        members,
        state["bounds"],
        owners,
        calibration,
    )

"""Weight files as the members of one committee, and back."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from annzplus.arrays import Array
from annzplus.errors import UserError
from annzplus.interop.annz.network_files import Weights, read_weights
from annzplus.model.annz.estimator import AnnzEstimator, TrainedNetwork
from annzplus.model.magnitudes import MagnitudeScaling


def read_members(paths: Sequence[Path], activation: str | None) -> list[Weights]:
    """Weight files that take the same inputs to the same outputs."""
    members = [read_weights(path, activation) for path in paths]
    ends = [(member.network.sizes[0], member.network.sizes[-1]) for member in members]
    for path, (inputs, outputs) in zip(paths, ends, strict=True):
        if (inputs, outputs) != ends[0]:
            raise UserError(
                f"{path} has {inputs} inputs and {outputs} outputs, but {paths[0]} has "
                f"{ends[0][0]} and {ends[0][1]}. Members may differ only in their hidden layers."
            )
    return members


def assemble(members: Sequence[Weights], features: MagnitudeScaling | None = None) -> AnnzEstimator:
    """A committee with one normalisation: that of `features`, or else of its first member.

    A weight file says nothing of how inputs go together or how faint they get, so by itself it
    has nothing to stand in for a missing one: the NaNs leave such a row without an estimate.
    """
    if features is None:
        mean, spread = members[0].inputs
        unknown = np.full(len(mean), np.nan)
        features = MagnitudeScaling(unknown, unknown, mean, spread, precision=np.diag(unknown))
    centre, spread = members[0].outputs
    committee = [_rescaled(member, features, centre, spread) for member in members]
    ranges = np.array([member.bounds for member in members])
    widest = np.column_stack([ranges[..., 0].min(axis=0), ranges[..., 1].max(axis=0)])
    return AnnzEstimator(features, centre, spread, committee, widest)


def _rescaled(
    member: Weights, features: MagnitudeScaling, centre: Array, spread: Array
) -> TrainedNetwork:
    """The same function under another normalisation, which its outer layers absorb."""
    weights = member.weights.copy()
    layers = member.network.layers(weights)
    own_centre, own_spread = member.inputs
    layers[0][:, -1] += layers[0][:, :-1] @ ((features.centre - own_centre) / own_spread)
    layers[0][:, :-1] *= features.scale / own_spread
    own_centre, own_spread = member.outputs
    layers[-1] *= (own_spread / spread)[:, None]
    layers[-1][:, -1] += (own_centre - centre) / spread
    return TrainedNetwork(member.network, weights)


def reordered(member: Weights, order: Sequence[int]) -> Weights:
    """The same function, with what was input `order[i]` as input i."""
    weights = member.weights.copy()
    first = member.network.layers(weights)[0]
    first[:, :-1] = first[:, order]
    return replace(member, weights=weights, inputs=member.inputs[:, order])


def separate(estimator: AnnzEstimator) -> list[Weights]:
    """A committee's members, each with its own copy of the normalisation."""
    inputs = np.array([estimator.features.centre, estimator.features.scale])
    outputs = np.array([estimator.centre, estimator.spread])
    return [Weights(*member, inputs, outputs, estimator.bounds) for member in estimator.committee]

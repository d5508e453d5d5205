"""A committee's mean and its two errors (Collister & Lahav 2004, sections 2.2 and 2.3)."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from annzplus.arrays import Array
from annzplus.catalogue.measurements import Measurements
from annzplus.model.classes import ClassCalibration, class_columns, density_shares
from annzplus.model.dataset import Dataset
from annzplus.model.density import Mixture
from annzplus.model.estimates import Estimates
from annzplus.model.magnitudes import MagnitudeScaling
from annzplus.nn import panels
from annzplus.nn.network import Block, Network

# A density needs a width even where z_err is zero: no photometric errors and under three members.
NARROWEST = 1e-6
NO_CLASSES = ClassCalibration.neutral(0)


class TrainedNetwork(NamedTuple):
    network: Network
    weights: Array


@dataclass(frozen=True)
class AnnzEstimator:
    """Trained members, with the scaling of their inputs and outputs.

    The outputs are a redshift for each class among `owners`, the further outputs, and the classes'
    logits. `bounds` is the (outputs, 2) range that each member's outputs are held to.
    """

    features: MagnitudeScaling
    centre: Array
    spread: Array
    committee: list[TrainedNetwork]
    bounds: Array
    owners: tuple[int, ...] = (0,)
    class_calibration: ClassCalibration = NO_CLASSES

    def estimate(
        self, measurements: Measurements, widening: Array | None = None, given: int | None = None
    ) -> Estimates:
        outputs, noise = self._evaluate(*self.features.standardise(measurements))
        # Member by member: NumPy's own sum changes its order when there is a single row.
        mean = sum(outputs[1:], outputs[0]) / len(outputs)
        # Two members say too little about their spread.
        variance = np.zeros_like(noise)
        if len(outputs) >= 3:
            variance += sum((output - mean) ** 2 for output in outputs) / (len(outputs) - 1)
        error = np.sqrt(noise + variance)
        count, further = len(self.owners), len(mean) - len(self.class_calibration.class_offset)
        columns, shares = {}, np.ones((count, len(measurements)))
        density = Mixture.unknown(len(measurements))
        if further < len(mean):
            probability = self.class_calibration(outputs[:, further:])
            columns = class_columns(probability)
            shares = density_shares(probability, self.owners) if count else shares
        if count:
            used = range(count) if given is None else [self.owners.index(given)]
            parts = [Mixture.normal(mean[i], np.maximum(error[i], NARROWEST)) for i in used]
            density = parts[0]
            best: Any = used[0]
            if len(used) > 1:
                density, best = Mixture.weighted(parts, shares), _likeliest(shares)
            own = {"z_phot": mean[best], "z_err": error[best], "z_err_noise": np.sqrt(noise[best])}
            columns = own | {"z_err_network": np.sqrt(variance[best])} | columns
        for index, output in enumerate(range(count, further)):
            columns[f"output_{index}"] = mean[output]
            columns[f"output_{index}_err"] = error[output]
        return Estimates(columns, density)

    def densities(
        self, measurements: Measurements, widening: Array | None = None, given: int | None = None
    ) -> Mixture:
        return self.estimate(measurements, given=given).densities

    def members(self, measurements: Measurements) -> Array:
        outputs = self.outputs(measurements)
        if len(self.owners) == 1:
            return outputs[:, 0]
        logits = outputs[:, -len(self.class_calibration.class_offset) :][:, list(self.owners)]
        return np.array([one[_likeliest(own)] for one, own in zip(outputs, logits, strict=True)])

    def outputs(self, measurements: Measurements) -> Array:
        """Each member's (members, outputs, rows) values."""
        return self._evaluate(self.features.values(measurements))[0]

    def held_out(self, labelled: Dataset) -> tuple[Array, Estimates]:
        rows = np.flatnonzero(labelled.valid)
        return rows, self.estimate(labelled.measurements.take(rows))

    def _evaluate(self, inputs: Array, errors: Array | None = None) -> tuple[Array, Array]:
        """Each member's (members, outputs, rows) values, and the (outputs, rows) noise variance.

        Without `errors` that variance is zero, and no Jacobian is computed.
        """
        n_rows, n_outputs, n_members = inputs.shape[1], len(self.centre), len(self.committee)
        n_values = n_outputs - len(self.class_calibration.class_offset)
        inputs, errors = panels.pad(inputs), None if errors is None else panels.pad(errors)
        outputs = np.empty((n_members, n_outputs, inputs.shape[1]), np.float32)
        noise = np.zeros(outputs.shape[1:], np.float32)
        size = min(member.network.block_rows for member in self.committee)
        size = panels.PANEL * max(min(size, inputs.shape[1]) // panels.PANEL, 1)
        networks = dict.fromkeys(member.network for member in self.committee)
        blocks = {network: Block(network, size, product=panels.product) for network in networks}
        layers = [m.network.layers(m.weights.astype(np.float32)) for m in self.committee]
        first = next(iter(blocks.values()))
        for rows, count in first.feed(inputs):
            jacobian = np.zeros((0 if errors is None else n_values, len(inputs), size), np.float32)
            for index, member in enumerate(self.committee):
                block = blocks[member.network]
                if block is not first:
                    block.inputs[:] = first.inputs
                outputs[index, :, rows] = block.forward(layers[index])[:, :count]
                for output, total in enumerate(jacobian):
                    total += block.jacobian(layers[index], output)
            if errors is not None:
                noise[:n_values, rows] = np.square(jacobian[..., :count] * errors[:, rows]).sum(
                    axis=1
                )
        scaled, variance = (panels.unpad(part, n_rows).astype(float) for part in (outputs, noise))
        scaled *= self.spread[:, None]
        scaled += self.centre[:, None]
        scaled.clip(self.bounds[:, :1], self.bounds[:, 1:], out=scaled)
        return scaled, variance * (self.spread[:, None] / n_members) ** 2


def _likeliest(shares: Array) -> tuple[Array, Array]:
    """The index of each row's largest entry."""
    return shares.argmax(axis=0), np.arange(shares.shape[1])

"""Predictions of a `mixture` committee."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from annzplus.arrays import Array, Arrays
from annzplus.catalogue.measurements import Measurements
from annzplus.model import folds
from annzplus.model.classes import ClassCalibration, class_columns, density_shares
from annzplus.model.dataset import Dataset
from annzplus.model.density import Mixture
from annzplus.model.estimates import Estimates
from annzplus.model.mixture.calibration import Calibration, Raw
from annzplus.model.mixture.features import Features
from annzplus.model.mixture.summaries import summarise
from annzplus.nn import panels
from annzplus.nn.activations import Kernel
from annzplus.nn.heads import Heads, total
from annzplus.nn.mixture_loss import LOG_SCALES, LOG_SIGMAS
from annzplus.nn.network import Network

CHUNK = 32 * panels.FILLED


def chunks(rows: int) -> Iterator[slice]:
    """Runs of rows that fit the cache. No rows still make one run, so that results have a shape."""
    return (slice(start, start + CHUNK) for start in range(0, max(rows, 1), CHUNK))


@dataclass(frozen=True)
class MixtureEstimator:
    """The members, and what turns their outputs into densities and class probabilities.

    weights:        (members, weights).
    holds:          (members, folds) which folds each member held out.
    centre, spread: (1 + further outputs,) of the redshift and the further outputs.
    highest:        no component is centred above this redshift.
    calibrations:   of each density.
    narrowing:      the factor on the components' scales when all members are averaged.
    error_factor:   (further outputs,) on their errors, so that these hold 68%.
    """

    features: Features
    network: Network
    heads: Heads
    weights: Array
    holds: Array
    centre: Array
    spread: Array
    highest: float
    calibrations: tuple[Calibration, ...]
    narrowing: float
    error_factor: Array
    class_calibration: ClassCalibration

    def estimate(
        self, measurements: Measurements, widening: Array | None = None, given: int | None = None
    ) -> Estimates:
        return Estimates.joined(
            [self._estimates(*part, given) for part in self._run(measurements, widening)]
        )

    def densities(
        self, measurements: Measurements, widening: Array | None = None, given: int | None = None
    ) -> Mixture:
        return Mixture.joined(
            [self.density(*part, given) for part in self._run(measurements, widening)]
        )

    def members(self, measurements: Measurements) -> Array:
        parts = [
            [self._estimates(one[None], inputs, 1.0, None).columns["z_phot"] for one in outputs]
            for outputs, inputs, _ in self._run(measurements, None)
        ]
        return np.hstack(parts, dtype=float)

    def held_out(self, labelled: Dataset) -> tuple[Array, Estimates]:
        dealt = labelled if labelled.fold.any() else folds.dealt(labelled)
        fold = folds.among(dealt.fold, self.holds.shape[1])
        rows, parts = np.flatnonzero(self.holds.sum(axis=0)[fold]), []
        for run in chunks(len(rows)):
            inputs = self.features(labelled.measurements.take(rows[run]))
            outputs = self.out_of_fold(inputs, fold[rows[run]])
            parts.append(self._estimates(outputs, inputs, 1.0, None))
        return rows, Estimates.joined(parts)

    def out_of_fold(self, inputs: Array, fold: Array) -> Array:
        """The (1, outputs, rows) values of the first member that held each row's fold out."""
        outputs = np.zeros((1, self.network.sizes[-1], len(fold)), np.float32)
        for held in np.flatnonzero(self.holds.any(axis=0)):
            rows, weights = fold == held, self.weights[self.holds[:, held].argmax()]
            outputs[..., rows] = panels.forward(self.network, [weights], inputs[:, rows])
        return outputs

    def raw(self, outputs: Array, inputs: Array, which: int) -> Raw:
        """The components of one density that (members, outputs, rows) values stand for."""
        given = self.heads.split(outputs)
        centre, spread = float(self.centre[0]), float(self.spread[0])
        location = (given.location[:, which] * spread + centre).clip(0, self.highest)
        scale = np.exp(given.log_scale[:, which].clip(*LOG_SCALES)) * spread
        return Raw(given.logit[:, which], location, scale, self.features.trends(inputs))

    def density(
        self, outputs: Array, inputs: Array, widening: Array | float, given: int | None
    ) -> Mixture:
        """The density given one class or, by default, given any class that has one."""
        owners = self.heads.owners
        parts = [
            self.calibrations[which].density(self.raw(outputs, inputs, which), widening)
            for which in (range(len(owners)) if given is None else [owners.index(given)])
        ]
        if len(parts) == 1:
            return parts[0]
        return Mixture.weighted(parts, density_shares(self.probabilities(outputs), owners))

    def probabilities(self, outputs: Array) -> Array:
        return self.class_calibration(self.heads.split(outputs).class_logit)

    def further(self, outputs: Array) -> tuple[Array, Array]:
        """The further outputs' means over the members, and their errors, in units of spread."""
        given = self.heads.split(outputs)
        each = given.further_mean.swapaxes(0, 1).astype(float)
        own = np.exp(2.0 * given.further_log_sigma.swapaxes(0, 1).clip(*LOG_SIGMAS))
        mean = total(each) / len(outputs)
        variance = total(own + (each - mean[:, None]) ** 2) / len(outputs)
        return mean, np.sqrt(variance) * self.error_factor[:, None]

    def _run(
        self, measurements: Measurements, widening: Array | None
    ) -> Iterator[tuple[Array, Array, Array | float]]:
        """For each chunk of rows: the members' outputs, the inputs, and the factor on scales."""
        apply: Kernel | None = None
        if self.network.activation == "silu" and len(measurements):
            # Imported here, because neither a member's job nor opening a file need wait for numba.
            from annzplus.model.mixture.compiled_silu import silu

            apply = silu
        for rows in chunks(len(measurements)):
            inputs = self.features(measurements.take(rows))
            factor = self.narrowing * (1.0 if widening is None else widening[rows])
            yield panels.forward(self.network, self.weights, inputs, apply), inputs, factor

    def _estimates(
        self, outputs: Array, inputs: Array, widening: Array | float, given: int | None
    ) -> Estimates:
        columns: Arrays = {}
        density = Mixture.unknown(inputs.shape[1])
        if self.heads.densities:
            density = self.density(outputs, inputs, widening, given)
            columns |= summarise(
                density, len(outputs) * (self.heads.densities if given is None else 1)
            )
        if self.heads.further:
            for index, (mean, error) in enumerate(zip(*self.further(outputs), strict=True)):
                centre, spread = self.centre[index + 1], self.spread[index + 1]
                columns[f"output_{index}"] = centre + spread * mean
                columns[f"output_{index}_err"] = spread * error
        if self.heads.classes:
            columns |= class_columns(self.probabilities(outputs))
        return Estimates({name: one.astype(float) for name, one in columns.items()}, density)

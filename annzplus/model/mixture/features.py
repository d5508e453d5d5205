"""From measurements to the networks' inputs, in two stages with room for augmentation between.

`read` turns every band into a flux in units of its typical error, and fills the gaps. `encode`
turns those into whitened asinh magnitudes (Lupton et al. 1999) and the other inputs.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from annzplus.arrays import Array
from annzplus.catalogue.fluxes import fluxes
from annzplus.catalogue.measurements import MEASURED, UNDETECTED, UNOBSERVED, Measurements
from annzplus.catalogue.noise import error_trend
from annzplus.model.gaps import fill_gaps
from annzplus.nn.panels import times

# Magnitudes turn linear below this many typical errors.
SOFTENING = 4.0
# Whitened values are linear up to about this many standard deviations, and logarithmic beyond.
SQUASH = 4.0
# Nothing real is this many errors bright, and its square still fits single precision.
BRIGHTEST = 1e12
# The last inputs tell a network how much a training row was altered. They are 0 for a real row.
MARKERS = ("dimmed", "blurred", "blended")


@dataclass(frozen=True)
class Readings:
    """Single-precision photometry without gaps. The last axis is the rows.

    value:  the bands' fluxes and then the further inputs, each in its `unit`.
    error:  the fluxes' errors, with zero where there is none.
    state:  of each value.
    excess: the logarithm of each error over the one that is usual at its flux.
    """

    value: Array
    error: Array
    state: Array
    excess: Array

    def take(self, rows: Array) -> "Readings":
        return Readings(*(array.take(rows, axis=1) for array in vars(self).values()))

    def put(self, rows: Array, others: "Readings") -> None:
        for own, other in zip(vars(self).values(), vars(others).values(), strict=True):
            own[:, rows] = other


@dataclass(frozen=True)
class Features:
    """What the labelled rows fix. A "level" is asinh(value / SOFTENING).

    origin, unit:    (values,) what is taken from a flux or further input, and what divides it.
    centre, spread:  (values,) of the levels.
    precision:       the inverse covariance of the standardised levels.
    whitening:       (inputs, values) from centred levels to inputs. The first is the brightness.
    usual_error:     (3, bands) the log error as a quadratic in the level, within `level_range`.
    excess_range:    (2, bands) how far the log errors stray from that; zero without errors.
    depth_axes:      (inputs, bands) from those excesses to inputs.
    gap_axes:        (inputs, values) from gaps to inputs.
    limit_axes:      (inputs, values) from non-detections to inputs.
    markers:         the names of the last inputs.
    """

    origin: Array
    unit: Array
    centre: Array
    spread: Array
    precision: Array
    whitening: Array
    usual_error: Array
    level_range: Array
    excess_range: Array
    depth_axes: Array
    gap_axes: Array
    limit_axes: Array
    markers: tuple[str, ...] = MARKERS

    @property
    def n_continuous(self) -> int:
        return len(self.whitening) + len(self.depth_axes)

    @property
    def n_inputs(self) -> int:
        return self.n_continuous + len(self.gap_axes) + len(self.limit_axes) + len(self.markers)

    def __call__(self, measurements: Measurements) -> Array:
        """The (inputs, rows) inputs of real galaxies."""
        return self.encode(self.read(measurements))

    def mark(self, inputs: Array, **markers: Array | float) -> None:
        """Set some of the markers, in place."""
        for name, value in markers.items():
            inputs[self.markers.index(name) - len(self.markers)] = value

    def read(self, measurements: Measurements) -> Readings:
        value, error, state = scaled(measurements, self.origin, self.unit)
        excess = log_error(error) - self.usual_log_error(value[: len(error)])
        excess[np.isnan(excess)] = 0
        self.fill(value)
        error[np.isnan(error)] = 0
        return Readings(value, error, state, excess)

    def usual_log_error(self, flux: Array) -> Array:
        return error_trend(levels(flux), self.usual_error, self.level_range)

    @cached_property
    def _mean_excess(self) -> list[float]:
        return list(np.linalg.pinv(self.depth_axes).mean(axis=0).tolist())

    def trends(self, inputs: Array) -> Array:
        """What calibration may depend on: ones, the brightness, and the errors' mean excess."""
        excess = np.zeros_like(inputs[0])
        for share, depth in zip(self._mean_excess, inputs[len(self.whitening) :], strict=False):
            excess += share * depth
        return np.array([np.ones_like(excess), inputs[0].clip(-2.5, 2.5), excess])

    def fill(self, value: Array) -> None:
        """Replace each NaN by its expected value, given the rest of its row."""
        rows = np.flatnonzero(np.isnan(value).any(axis=0))
        if len(rows):
            given, centre, spread = value.take(rows, 1), self.centre[:, None], self.spread[:, None]
            filled, _ = fill_gaps((levels(given) - centre) / spread.astype(float), self.precision)
            which, row = np.divmod(np.flatnonzero(np.isnan(given)), len(rows))
            level = filled[which, row] * self.spread[which] + self.centre[which]
            value[which, rows[row]] = SOFTENING * np.sinh(level.clip(-26, 26))

    def encode(self, readings: Readings) -> Array:
        inputs = np.zeros((self.n_inputs, readings.value.shape[1]), np.float32)
        whitened = times(self.whitening / SQUASH, levels(readings.value) - self.centre[:, None])
        start = len(whitened)
        np.multiply(np.arcsinh(whitened, out=whitened), SQUASH, out=inputs[:start])
        # Errors unlike any in training would reach weights that were never trained.
        excess = readings.excess.clip(*self.excess_range[:, :, None])
        inputs[start : self.n_continuous] = times(self.depth_axes, excess)
        start = self.n_continuous
        for axes, state in ((self.gap_axes, UNOBSERVED), (self.limit_axes, UNDETECTED)):
            if (marked := readings.state == state).any():
                inputs[start : start + len(axes)] = times(axes, marked)
            start += len(axes)
        return inputs


def scaled(measurements: Measurements, origin: Array, unit: Array) -> tuple[Array, Array, Array]:
    """The values, errors and states of `Readings`, but with NaN for gaps and missing errors."""
    flux, error = fluxes(measurements)
    lacking = np.isnan(measurements.inputs)
    state = np.concatenate([measurements.state, np.where(lacking, UNOBSERVED, MEASURED)])
    value = (np.concatenate([flux, measurements.inputs]) - origin[:, None]) / unit[:, None]
    value[state == UNDETECTED] = 0
    value, error = (
        array.clip(-BRIGHTEST, BRIGHTEST).astype(np.float32)
        for array in (value, error / unit[: len(error), None])
    )
    return value, error, state.astype(np.uint8)


def levels(value: Array) -> Array:
    return np.asarray(np.arcsinh(value * (1 / SOFTENING)))


def log_error(error: Array) -> Array:
    return np.asarray(np.log(error.clip(1e-2, BRIGHTEST)))

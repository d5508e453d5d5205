"""The published networks' inputs: standardised magnitudes, then any further inputs.

The papers know only measured magnitudes. Fluxes become asinh magnitudes (Lupton et al. 1999), an
undetected band takes the training set's faint limit, and a gap takes its expected value given the
other inputs. Each substitute has an error, which reaches `z_err_noise`.
"""

from dataclasses import dataclass

import numpy as np

from annzplus.arrays import Array
from annzplus.catalogue.fluxes import POGSON
from annzplus.catalogue.measurements import MEASURED, UNDETECTED, UNOBSERVED, Measurements
from annzplus.model.gaps import fill_gaps, fit_precision


@dataclass(frozen=True)
class MagnitudeScaling:
    """What the training split fixes. `limit` and `softening` are per band, the rest per input."""

    limit: Array
    softening: Array
    centre: Array
    scale: Array
    precision: Array

    def values(self, measurements: Measurements) -> Array:
        """The (inputs, rows) values, in units of the training set's spread."""
        return self._filled(measurements)[0]

    def standardise(self, measurements: Measurements) -> tuple[Array, Array]:
        """The values and their errors, in the same units."""
        value, spread = self._filled(measurements)
        error = _errors(measurements, self.softening)
        error *= 1 / self.scale[:, None]
        return value, error if spread is None else np.where(spread > 0, spread, error)

    def _filled(self, measurements: Measurements) -> tuple[Array, Array | None]:
        value = _magnitudes(measurements, self.limit, self.softening)
        value -= self.centre[:, None]
        value *= 1 / self.scale[:, None]
        return fill_gaps(value, self.precision) if np.isnan(value).any() else (value, None)


def fit_scaling(train: Measurements) -> MagnitudeScaling:
    """Fix the inputs' scaling and substitutes from the training split."""
    limit, softening = np.zeros(len(train.value)), np.ones(len(train.value))
    for band, (value, error) in enumerate(zip(train.value, train.error, strict=True)):
        value, error = value[np.isfinite(value)], error[error > 0]
        if train.kind == "magnitude":
            limit[band] = np.quantile(value, 0.999) if len(value) else 0
        elif len(error):
            softening[band] = np.median(error)
        elif value.any():
            softening[band] = np.quantile(np.abs(value[value != 0]), 0.05)
    value = _magnitudes(train, limit, softening)
    known = np.isfinite(value)
    rows = np.maximum(known.sum(axis=1), 1)
    centre = np.nansum(value, axis=1) / rows
    value -= centre[:, None]
    scale = np.sqrt(np.nansum(value**2, axis=1) / rows)
    scale[scale <= 1e-12 * np.abs(centre)] = 1
    return MagnitudeScaling(limit, softening, centre, scale, fit_precision(value / scale[:, None]))


def _magnitudes(measurements: Measurements, limit: Array, softening: Array) -> Array:
    """The bands as magnitudes and then the further inputs, with NaN for gaps."""
    value = np.concatenate([measurements.value, measurements.inputs])
    bands, undetected = value[: len(limit)], measurements.state == UNDETECTED
    if measurements.kind == "flux":
        bands[undetected] = 0
        bands[:] = -POGSON * np.arcsinh(bands / (2 * softening[:, None]))
    elif undetected.any():
        np.copyto(bands, limit[:, None], where=undetected)
    return value


def _errors(measurements: Measurements, softening: Array) -> Array:
    """The errors of those magnitudes, with zero where there is none."""
    error = np.concatenate([measurements.error, np.zeros_like(measurements.inputs)])
    error[np.isnan(error)] = 0
    bands = error[: len(softening)]
    if measurements.kind == "flux":
        width = 2 * softening[:, None]
        bands *= POGSON / width / np.sqrt(1 + np.nan_to_num(measurements.value / width) ** 2)
    else:
        bands[measurements.state == UNDETECTED] = POGSON  # a signal-to-noise ratio of one
    return error


def describe(measurements: Measurements) -> list[str]:
    """Sentences for the report on what was substituted in these rows."""
    state = measurements.state
    undetected = np.count_nonzero(state == UNDETECTED)
    gaps = np.count_nonzero(state == UNOBSERVED) + np.count_nonzero(np.isnan(measurements.inputs))
    notes = []
    if measurements.kind == "flux":
        notes.append("Fluxes became asinh magnitudes, softened by each band's typical error.")
    if undetected:
        stand_in = "zero flux" if measurements.kind == "flux" else "their band's faint limit"
        notes.append(f"{undetected:,} undetected values were set to {stand_in}.")
    if gaps:
        notes.append(f"{gaps:,} unobserved values were filled in from the row's other inputs.")
    if np.isnan(measurements.error[state == MEASURED]).all():
        notes.append("There are no photometric errors, so z_err is the members' spread alone.")
    return notes

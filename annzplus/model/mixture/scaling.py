"""Fix the features' units, whitening and noise model from the labelled rows."""

from typing import Any

import numpy as np

from annzplus.arrays import Array
from annzplus.catalogue.fluxes import fluxes
from annzplus.catalogue.measurements import MEASURED, Measurements
from annzplus.catalogue.noise import error_trend, fit_error_trend, has_errors
from annzplus.model.coverage.depth import DEEPEST
from annzplus.model.gaps import fill_gaps, fit_precision
from annzplus.model.mixture.features import (
    MARKERS,
    SOFTENING,
    Features,
    levels,
    log_error,
    scaled,
)

# Up to this many bands, each has inputs of its own for its colour, error, gap and non-detection.
FEW_BANDS = 12
# Directions in which the levels, or the log errors, vary by less than this are not magnified.
LEVEL_FLOOR, ERROR_FLOOR = 0.01, 0.1
# Errors say less about redshift than colours do, so they start out quieter.
ERROR_GAIN = 0.4
MANY_BAND_DEPTHS = 2


def fit_features(train: Measurements, markers: tuple[str, ...] = MARKERS) -> Features:
    bands = len(train.value)
    origin, unit = _units(train)
    value, error, state = scaled(train, origin, unit)
    level = levels(value).astype(float)
    known = np.maximum(np.isfinite(level).sum(axis=1), 1)
    centre = np.nansum(level, axis=1) / known
    spread = np.sqrt(np.nansum((level - centre[:, None]) ** 2, axis=1) / known) + 1e-3
    standard = (level - centre[:, None]) / spread[:, None]
    precision = fit_precision(standard)
    centred = fill_gaps(standard, precision)[0] * spread[:, None]

    error[state[:bands] != MEASURED] = np.nan
    noise = np.array([_median(band, 0) for band in error / np.hypot(value[:bands], SOFTENING)])
    whitening = _whitening(centred, spread, noise**2 + LEVEL_FLOOR**2 * (noise == 0) + 1e-5)
    errors = _error_model(level[:bands], log_error(error))
    gap_axes, limit_axes = np.eye(len(value)), np.eye(bands, len(value))
    if bands > FEW_BANDS:
        # Runs of neighbouring bands share an input, which counts how many of them are marked.
        runs = np.array_split(limit_axes, FEW_BANDS // 2)
        limit_axes = np.array([run.sum(axis=0) / np.sqrt(len(run)) for run in runs])
        gap_axes = np.vstack([limit_axes, gap_axes[bands:]])
    axes = whitening, *errors, gap_axes, limit_axes
    rest: list[Any] = [*(array.astype(np.float32) for array in axes), markers]
    return Features(origin, unit, centre.astype(np.float32), spread, precision, *rest)


def _median(values: Array, default: float) -> float:
    values = values[values > 0]
    return float(np.median(values)) if len(values) else default


def _units(train: Measurements) -> tuple[Array, Array]:
    """A band's unit is its median error or, without errors, well below its faintest fluxes."""
    origin, unit = [0.0] * len(train.value), []
    for flux, error in zip(*fluxes(train), strict=True):
        positive = flux[flux > 0]
        faint = 0.1 * np.quantile(positive, 0.02) if len(positive) else 1.0
        # Negative fluxes show the noise even where no error is given.
        unit.append(_median(error, max(faint, _median(-flux, 0) * np.mean(flux < 0) ** 0.5)))
    for values in train.inputs:
        values = values[np.isfinite(values)]
        origin.append(float(np.median(values)) if len(values) else 0.0)
        unit.append(_median(np.abs(values - origin[-1]), 1.0))
    return np.array(origin), np.array(unit)


def _whitening(centred: Array, spread: Array, noise: Array) -> Array:
    """The bands' principal components, their colours if they are few, and the further inputs."""
    bands = len(noise)
    covariance = centred[:bands] @ centred[:bands].T / centred.shape[1]
    axes = np.linalg.eigh(covariance)[1].T[::-1]
    axes = axes * np.where(axes.sum(axis=1, keepdims=True) < 0, -1, 1)
    if bands <= FEW_BANDS:
        axes = np.vstack([axes, np.diff(np.eye(bands), axis=0)])
    variance = ((axes @ covariance) * axes).sum(axis=1) + axes**2 @ noise
    photometric = np.pad(axes / np.sqrt(variance)[:, None], ((0, 0), (0, len(spread) - bands)))
    # An input that never varied in training can have taught nothing.
    gain = np.where(spread > 2e-3, 1 / spread, 0)
    return np.vstack([photometric * (gain > 0), np.diag(gain)[bands:]])


def _error_model(level: Array, logged: Array) -> tuple[Array, Array, Array, Array]:
    """The `usual_error`, `level_range`, `excess_range` and `depth_axes` of `Features`."""
    bands = len(level)
    usual, level_range = fit_error_trend(level, logged, 0.001)
    excess, excess_range = logged - error_trend(level, usual, level_range), np.zeros((2, bands))
    with_errors = np.flatnonzero(has_errors(logged))
    for band in with_errors:
        excess_range[:, band] = np.nanquantile(excess[band], [0.002, 0.998])
    excess = np.nan_to_num(excess.clip(*excess_range[:, :, None]))
    excess_range[1, with_errors] += np.log(DEEPEST)
    variance, axes = np.linalg.eigh(excess @ excess.T / excess.shape[1])
    axes = axes * ERROR_GAIN / np.sqrt(np.abs(variance) + ERROR_FLOOR**2)
    kept = min(len(with_errors), bands if bands <= FEW_BANDS else MANY_BAND_DEPTHS)
    return usual, level_range, excess_range, axes.T[::-1][:kept]

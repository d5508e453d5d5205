"""Fresh variations of the training rows for each epoch.

Degraded and damaged rows are what a shallower or patchier survey would measure, and pass for real.
For noise and blends, markers say how much a row was altered. They are zero for a real
galaxy, so that these variations smooth what a network learns without blurring what it predicts.
"""

from dataclasses import dataclass

import numpy as np

from annzplus.arrays import Array
from annzplus.catalogue.measurements import MEASURED, UNDETECTED, UNOBSERVED
from annzplus.catalogue.noise import extra_noise
from annzplus.model.coverage.depth import DEEPEST
from annzplus.model.mixture.features import Features, Readings
from annzplus.model.mixture.scaling import FEW_BANDS
from annzplus.model.mixture.schedule import Schedule

# A blend's partner is among this many neighbours in redshift, and this close in dz / (1 + z).
NEIGHBOURS, NEAR = 4, 0.04
# The shares of rows that get larger errors, and that lose some of their values.
DEGRADED, DAMAGED = 0.4, 0.1
# The share of the degraded or blurred rows that lose bands as a whole catalogue may. Photometry
# without errors may be free of noise, and then it leaves a network less to spare.
LACKING, LACKING_WITHOUT_ERRORS = 0.5, 0.2
# The shares of those that lose them at an end, where no neighbours stand in.
BLUEST, REDDEST, BOTH_ENDS = 0.48, 0.28, 0.07
# The share of degraded rows whose errors grow by one factor in every band.
EVENLY = 0.6


@dataclass(frozen=True)
class Pool:
    """Training rows in order of class and redshift. `answers` is in units of their spread."""

    readings: Readings
    redshift: Array
    classes: Array
    answers: Array
    in_magnitudes: bool


def vary(
    pool: Pool, rows: Array, features: Features, schedule: Schedule, rng: np.random.Generator
) -> tuple[Array, Array]:
    """The inputs and answers of a variation of each of the `rows`."""
    readings, answers = pool.readings.take(rows), pool.answers.take(rows, axis=1)
    degraded = (rng.random(len(rows)) < DEGRADED) & readings.error.any()
    blended = _blend(readings, answers, pool, rows, schedule.blend, rng)
    # A third of the rows stay sharp, and so do degraded ones, whose noise must pass for real.
    blur = (3 * rng.random(len(rows), np.float32) - 1).clip(0, 2) * ~degraded
    flux = readings.value[: len(readings.error)]
    if schedule.noise:
        flux += schedule.noise * blur * _trusted_error(readings) * _normal(rng, flux.shape)
    if degraded.any():
        degrade_some(readings, np.flatnonzero(degraded), features, pool.in_magnitudes, rng)
    # Sharp rows keep their bands, which keeps the accuracy with all of them.
    lacking = (LACKING if degraded.any() else LACKING_WITHOUT_ERRORS) * (degraded | (blur > 0))
    damage(readings, features, lacking, rng)
    inputs = features.encode(readings)
    continuous = inputs[: features.n_continuous]
    # Uniform numbers cost a third of normal ones.
    continuous += (rng.random(continuous.shape, np.float32) - 0.5) * (
        12**0.5 * schedule.jitter * blur
    )
    features.mark(inputs, blurred=blur, blended=3 * blended)
    return inputs, answers


def _normal(rng: np.random.Generator, shape: tuple[int, ...]) -> Array:
    return rng.standard_normal(shape, np.float32)


def _trusted_error(readings: Readings) -> Array:
    """A wild error marks a failed measurement, and is no guide to its noise."""
    bands = len(readings.error)
    error = np.minimum(readings.error, 3 + 0.1 * np.abs(readings.value[:bands]))
    return np.asarray(error * (readings.state[:bands] == MEASURED))


def _blend(
    own: Readings, answers: Array, pool: Pool, rows: Array, most: float, rng: np.random.Generator
) -> Array:
    """Mix half the rows with an object of the same class and redshift, and give its share.

    The light of two galaxies at one redshift is a possible galaxy at that redshift.
    """
    count, bands = len(rows), len(own.error)
    offset = rng.integers(1, NEIGHBOURS + 1, count) * rng.choice([-1, 1], count)
    partners = (rows + offset).clip(0, len(pool.redshift) - 1)
    other, redshift = pool.readings.take(partners), pool.redshift[rows]
    share = most * (2 * rng.random(count, np.float32) - 1).clip(0, 1)
    share *= np.abs(pool.redshift[partners] - redshift) < NEAR * (1 + redshift)
    share *= pool.classes[partners] == pool.classes[rows]
    share *= ((other.state == own.state) | (other.state == MEASURED)).all(axis=0)
    # The partner is scaled to the same brightness, and counts for less if that magnifies its noise.
    brightness = [np.abs(one.value[:bands]).sum(axis=0) + 1 for one in (own, other)]
    gain = brightness[0] / brightness[1]
    share *= np.minimum(1, 2 / gain)
    other.value[:bands] *= gain
    own.value[:] += share * (other.value - own.value)
    answers += np.nan_to_num(share * (pool.answers.take(partners, axis=1) - answers))
    if own.error.any():
        # Averaging lowers the noise, so it is made up to the row's own again.
        lost = own.error**2 * (share * (2 - share)) - (other.error * (gain * share)) ** 2
        own.value[:bands] += np.sqrt(lost.clip(0, np.inf)) * _normal(rng, lost.shape)
    own.value[own.state == UNDETECTED] = 0
    return np.asarray(share)


def degrade_some(
    readings: Readings,
    rows: Array,
    features: Features,
    in_magnitudes: bool,
    rng: np.random.Generator,
) -> None:
    """Give the `rows` larger errors, in place."""
    some = readings.take(rows)
    degrade(some, _growth(len(some.error), len(rows), rng), features, in_magnitudes, rng)
    readings.put(rows, some)


def _growth(bands: int, count: int, rng: np.random.Generator) -> Array:
    """How far errors grow, from 0 to 1: alike in all of a row's bands, or in some and unevenly."""
    struck = rng.random((bands, count), np.float32) < rng.random(count)
    struck[rng.integers(bands, size=count), np.arange(count)] = True
    uneven = rng.random((bands, count), np.float32) * struck
    return np.where(rng.random(count) < EVENLY, rng.random(count, np.float32), uneven)


def degrade(
    some: Readings, growth: Array, features: Features, in_magnitudes: bool, rng: np.random.Generator
) -> None:
    """Add noise, in place, that makes the errors DEEPEST ** `growth` times as large."""
    bands, count = some.error.shape
    flux, state = some.value[:bands], some.state[:bands]
    growth = growth * np.float32(np.log(DEEPEST)) * ((state == MEASURED) & (some.error > 0))
    usual = features.usual_log_error(flux)
    flux += extra_noise(_trusted_error(some), growth, rng)
    some.error[:] *= np.exp(growth)
    some.excess[:] += growth + (usual - features.usual_log_error(flux)) * (growth > 0)
    if in_magnitudes:
        # Some catalogues give a magnitude for any positive flux, and some only above its error.
        lost = (growth > 0) & (flux < some.error * (rng.random(count) < 0.5))
        flux[lost], some.error[lost], some.excess[lost], state[lost] = 0, 0, 0, UNDETECTED


def damage(
    readings: Readings, features: Features, lacking: Array, rng: np.random.Generator
) -> None:
    """Take values from some rows, as a survey will even if the training set is complete.

    `lacking` is each row's chance to lose bands as a whole catalogue may.
    """
    (size, count), bands = readings.value.shape, len(readings.error)
    lot, (lost, failed) = rng.random(count), np.zeros((2, size, count), bool)
    rows = np.flatnonzero(lot < DAMAGED)
    lost[:, rows] = rng.random((size, len(rows))) < 0.3 * rng.random(len(rows)) ** 2
    lost[rng.integers(size, size=len(rows)), rows] = True
    # Failed measurements are often filed as non-detections.
    failed[:bands, rows] = lost[:bands, rows] & (rng.random(len(rows)) < 0.4)
    # Among many bands a gap matters less, and costs much more time to fill.
    if 2 < bands <= FEW_BANDS:
        rows = np.flatnonzero(lot > 1 - lacking)
        lost[:bands, rows] = _absent(bands, len(rows), rng)
    readings.excess[:] *= ~lost[:bands]
    for marked, value, state in ((lost, np.nan, UNOBSERVED), (failed, 0, UNDETECTED)):
        entries = np.flatnonzero(marked)
        readings.value.put(entries, value)
        readings.state.put(entries, state)
    features.fill(readings.value)


def _absent(bands: int, count: int, rng: np.random.Generator) -> Array:
    """(bands, count) runs of neighbouring bands, mostly of one, or else the first and the last."""
    length, lot = np.minimum(rng.geometric(0.75, count), bands // 2), rng.random(count)
    start = np.select([lot < BLUEST, lot < BLUEST + REDDEST], [0, 1], rng.random(count))
    place = np.arange(bands)[:, None] - (start * (bands - length)).round()
    absent: Array = (place >= 0) & (place < length)
    absent[:, (lot > 1 - BOTH_ENDS) & (bands > 3)] = np.isin(range(bands), [0, bands - 1])[:, None]
    return absent

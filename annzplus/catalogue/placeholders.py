"""The numbers that catalogues write where they have no measurement.

Each test looks at one row alone, so that a galaxy reads the same in any file or shard.
"""

from collections.abc import Iterable

import numpy as np

from annzplus.arrays import Array

# Instrumental and absolute magnitudes are negative, and noiseless simulations pass 40.
MAGNITUDES = (-30.0, 50.0)
LARGEST_MAGNITUDE_ERROR = 99.0
# No flux has such an error, in any unit that catalogues use.
ENORMOUS = 1e9
LARGEST_REDSHIFT = 20.0
# Redshifts below this are velocities within the Galaxy: 900 km/s.
NEAR_ZERO = 0.003

_NINES = [10**whole - 10.0**-decimals for whole in range(2, 8) for decimals in range(5)]
_FILLS = [1e10, 1e20, 1e30, 1e38, float(np.finfo(np.float32).max), 2.0**31, np.inf]
_ANY_COLUMN = np.sort(np.array(_NINES + _FILLS, np.float32))
_ROUND_ERRORS = [10.0**power for power in range(3, 9)]
_NEGATIVE_MAGNITUDES = (-1.0, -9.0, -9.9, -9.99, -9.999, -9.9999)
_REDSHIFTS = (9.0, 9.9, 9.99, 9.999, 9.9999, 9.99999, 10.0)


def among(values: Array, listed: Iterable[float]) -> Array:
    """Which values are in a list that may hold NaN, as written in single or double precision."""
    found = np.zeros(values.shape, bool)
    for number in listed if values.size else ():
        if np.isnan(number):
            found |= np.isnan(values)
            continue
        found |= values == number
        if 1e-37 < abs(number) < 3e38 and (single := float(np.float32(number))) != number:
            found |= values == single
    return found


def is_filler(values: Array) -> Array:
    """NaN, infinity, a run of nines such as 99 or -999.9, or a fill value such as 1e30."""
    with np.errstate(over="ignore"):
        size = np.abs(values).astype(np.float32)
    found: Array = ~(size < _ANY_COLUMN[0])
    rows = np.flatnonzero(found)
    large = size[rows]
    nearest = _ANY_COLUMN[np.minimum(np.searchsorted(_ANY_COLUMN, large), len(_ANY_COLUMN) - 1)]
    beyond_single = (large == np.inf) & (np.abs(values[rows]) < np.float64(1e60))
    found[rows] = ~(large < nearest) & ~beyond_single
    return found


def in_magnitudes(value: Array) -> Array:
    """Which magnitudes cannot be measurements."""
    found: Array = ~((value > 0) & (value < MAGNITUDES[1]))
    rows = np.flatnonzero(found)
    odd = value[rows]
    found[rows] = ~((odd > MAGNITUDES[0]) & (odd < 0)) | among(odd, _NEGATIVE_MAGNITUDES)
    return found


def in_fluxes(value: Array, error: Array) -> Array:
    """Which fluxes cannot be measurements, given errors that are NaN where unusable.

    Any number can be a flux in some unit, so the error speaks for it: 0 ± 2 and -99.9 ± 80 are
    measurements, while 0 ± 0, -99.9 ± 0.1 and 99 ± 99 are not.
    """
    found: Array = ~((value > -5 * error) & (np.abs(value) != error) & (value < 1e10))
    rows = np.flatnonzero(found)
    odd, unvouched = value[rows], np.isnan(error[rows])
    found[rows] = is_filler(odd) | (unvouched & ((odd == 0) | (odd == -1)))
    return found


def in_errors(value: Array, error: Array, magnitudes: bool) -> Array:
    """Which errors say that there is no measurement, as 0 ± 9.9e99 and 25 ± 99 do."""
    found: Array = error >= LARGEST_MAGNITUDE_ERROR
    if not found.any():
        return found
    rows = np.flatnonzero(found)
    odd = error[rows]
    marks = is_filler(odd) | (odd >= ENORMOUS) | among(odd, _ROUND_ERRORS)
    # 5000 ± 99 is a measured flux.
    found[rows] = marks & (magnitudes | (odd > 10 * np.abs(value[rows])))
    return found


def in_redshifts(redshift: Array) -> Array:
    """Which redshifts stand for none. No galaxy is at exactly 0. Others below 0 are not marked."""
    found: Array = ~((redshift > 0) & (redshift < min(_REDSHIFTS)))
    rows = np.flatnonzero(found)
    odd = redshift[rows]
    found[rows] = among(odd, (0.0, *_REDSHIFTS)) | ~((odd > -0.9) & (odd < LARGEST_REDSHIFT))
    return found

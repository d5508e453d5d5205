"""The compiled comparison of a row with the models at one redshift.

The likelihood is that of `templates.likelihood`. Every sum runs in a fixed order over one row's
own numbers, so no result depends on another row.
"""

import numpy as np

from annzplus.arrays import Array
from annzplus.compiling import cached, compiled

LANES = 32
# Every constant is cast, or the arithmetic would turn to double precision.
f = np.float32


@compiled
def _gather(models: Array, chosen: Array, prior: Array, first: int, window: Array) -> None:
    """Copy one shift's `chosen` models into the `window` from `first` on, with their prior last."""
    for at in range(len(chosen)):
        flux = models[chosen[at]]
        for band in range(len(flux)):
            window[band, first + at] = flux[band]
        window[-1, first + at] = prior[at]


@compiled
def _misfits(
    flux: Array, precision: Array, window: Array, freedom: float, value: Array, amplitude: Array
) -> None:
    """Fill `value` with each model's freedom + χ², at its best `amplitude`."""
    count, total, last = len(value), f(freedom), len(flux) - 1
    for at in range(count):
        value[at], amplitude[at] = 1e-30, 0
    # Three bands at a time, since loading and storing the sums takes longer than the arithmetic.
    for band in range(0, len(flux), 3):
        second, third = min(band + 1, last), min(band + 2, last)
        p, q = precision[band], precision[second] * f(second > band)
        r = precision[third] * f(third > second)
        a, b, c = p * flux[band], q * flux[second], r * flux[third]
        total += a * flux[band] + b * flux[second] + c * flux[third]
        xs, ys, zs = window[band], window[second], window[third]
        for at in range(count):
            x, y, z = xs[at], ys[at], zs[at]
            amplitude[at] = amplitude[at] + a * x + b * y + c * z
            value[at] = value[at] + p * x * x + q * y * y + r * z * z
    for at in range(count):
        # With the best amplitude, χ² = f·f - (f·m)² / m·m.
        product = max(amplitude[at], f(0))
        best = product / value[at]
        value[at], amplitude[at] = max(total - product * best, f(freedom)), best


@compiled
def _least(value: Array) -> int:
    """The index of the least value. Positive floats sort as their bits do, which vectorises."""
    bits = value.view(np.int32)
    least = bits[0]
    for at in range(len(bits)):
        least = min(least, bits[at])
    index = np.int32(0)
    for at in range(len(bits)):
        index = max(index, np.int32(at) if bits[at] == least else np.int32(0))
    return int(index)


@compiled
def _weigh(value: Array, least: float, twice_power: int, prior: Array, weight: Array) -> None:
    """prior * (least / value)^power, by squaring, because `pow` would not vectorise."""
    smallest = f(1e-18 ** (2 / twice_power))
    for at in range(len(value)):
        value[at], weight[at] = max(f(least) / value[at], smallest), prior[at]
    if twice_power & 1:
        for at in range(len(value)):
            weight[at] *= np.sqrt(value[at])
    power = twice_power >> 1
    while power:
        if power & 1:
            for at in range(len(value)):
                weight[at] *= value[at]
        power >>= 1
        if power:
            for at in range(len(value)):
                value[at] *= value[at]


@compiled
def _accumulate(weight: Array, ends: Array) -> None:
    """Sum the weights down each of LANES columns in place, and then along the columns."""
    for row in range(1, len(weight) // LANES):
        above, here = weight[(row - 1) * LANES :], weight[row * LANES :]
        for lane in range(LANES):
            here[lane] += above[lane]
    ends[0], last = 0, weight[len(weight) - LANES :]
    for lane in range(LANES):
        ends[lane + 1] = ends[lane] + last[lane]


@compiled
def _at_level(sums: Array, ends: Array, level: float) -> int:
    """The model at a quantile of what `_accumulate` summed."""
    wanted, lane, row = f(level) * ends[LANES], 0, 0
    for other in range(1, LANES):
        lane += ends[other] <= wanted
    column = sums[lane::LANES]
    wanted = min(wanted - ends[lane], f(0.99999) * column[-1])
    for other in range(len(column) - 1):
        row += column[other] <= wanted
    return row * LANES + lane


@cached
def compare(
    rows: tuple[Array, ...],
    cases: Array,
    models: Array,
    candidates: tuple[Array, Array],
    shifts: int,
    freedom: int,
    found: tuple[Array, Array, Array],
) -> None:
    """Draw models for some cases, each of which is a row at a redshift.

    rows:       the (rows, bands) fluxes and precisions, and the (all cases, draws) uniform levels.
    cases:      (cases, 3) each one's index, row and first shift, in order of that shift.
    models:     (models, bands) fluxes.
    candidates: the (all shifts, a multiple of LANES) indices of models, and their prior.
    shifts:     how many consecutive ones a case is compared with.
    found:      to fill, the (all cases, draws + 1) models and their amplitudes, of which the last
                has the least χ². To add to, the (all cases, bands) sum of the drawn fluxes.
    """
    (flux, precision, levels), (chosen, prior), (model, amplitude, fitted) = rows, candidates, found
    size, bands = chosen.shape[1], flux.shape[1]
    window, held = np.empty((bands + 1, shifts * size), np.float32), np.full(shifts, -1)
    work, ends = np.empty((3, shifts * size), np.float32), np.empty(LANES + 1, np.float32)
    value, scale, sums, best = work[0], work[1], work[2], 0
    for at in range(len(cases)):
        case, row, first = cases[at, 0], cases[at, 1], cases[at, 2]
        if at == 0 or row != cases[at - 1, 1] or first != cases[at - 1, 2]:
            # A shift always has the same place in the window, so the next case can use it too.
            for shift in range(first, first + shifts):
                if held[shift % shifts] != shift:
                    held[shift % shifts] = shift
                    _gather(models, chosen[shift], prior[shift], shift % shifts * size, window)
            _misfits(flux[row], precision[row], window, freedom, value, scale)
            best, twice_power = _least(value), freedom - 1
            for band in range(bands):
                twice_power += precision[row, band] > 0
            _weigh(value, value[best], twice_power, window[bands], sums)
            _accumulate(sums, ends)
        for draw in range(model.shape[1]):
            drawn = best
            if draw < levels.shape[1]:
                drawn = _at_level(sums, ends, levels[case, draw])
                for band in range(bands):
                    fitted[case, band] += scale[drawn] * window[band, drawn]
            model[case, draw] = chosen[held[drawn // size], drawn % size]
            amplitude[case, draw] = scale[drawn]

"""The compiled comparison of a row with the models at one redshift.

The likelihood is that of `templates.likelihood`. Every sum runs in a fixed order over one row's
own numbers, so no result depends on another row.
"""

import numpy as np

from annzplus.arrays import Array
from annzplus.compiling import cached, compiled

# Every constant is cast, or the arithmetic would turn to double precision.
f = np.float32


@compiled
def _misfits(
    flux: Array, precision: Array, models: Array, first: int, freedom: float, work: Array
) -> None:
    """Fill `work` with freedom + χ² of the models from `first` on, and their best amplitudes."""
    value, amplitude = work[0], work[1]
    count, total = len(value), f(freedom)
    for at in range(count):
        value[at], amplitude[at] = 1e-30, 0
    for band in range(len(flux)):
        weight = precision[band]
        if weight > 0:
            weighted, model = weight * flux[band], models[band, first : first + count]
            total += weighted * flux[band]
            for at in range(count):
                amplitude[at] += weighted * model[at]
                value[at] += weight * model[at] * model[at]
    for at in range(count):
        # With the best amplitude, χ² = f·f - (f·m)² / m·m.
        product = max(amplitude[at], f(0))
        best = product / value[at]
        value[at], amplitude[at] = max(total - product * best, f(freedom)), best


@compiled
def _least(value: Array, lanes: Array) -> int:
    """The index of the least of the (rows, lanes) values."""
    for lane in range(len(lanes)):
        lanes[lane] = value[0, lane]
    for row in range(1, len(value)):
        for lane in range(len(lanes)):
            lanes[lane] = min(lanes[lane], value[row, lane])
    lane = 0
    for other in range(len(lanes)):
        lane = other if lanes[other] < lanes[lane] else lane
    row = 0
    while row < len(value) - 1 and value[row, lane] > lanes[lane]:
        row += 1
    return row * len(lanes) + lane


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
    """Sum the (rows, lanes) weights down each lane in place, and then along the lanes."""
    for row in range(1, len(weight)):
        above, here = weight[row - 1], weight[row]
        for lane in range(len(here)):
            here[lane] += above[lane]
    ends[0] = 0
    for lane in range(weight.shape[1]):
        ends[lane + 1] = ends[lane] + weight[-1, lane]


@compiled
def _at_level(sums: Array, ends: Array, level: float) -> int:
    """The model at a quantile of what `_accumulate` summed."""
    wanted, lane, row = f(level) * ends[-1], 0, 0
    for other in range(1, len(ends) - 1):
        lane += ends[other] <= wanted
    wanted = min(wanted - ends[lane], f(0.99999) * sums[-1, lane])
    for other in range(len(sums) - 1):
        row += sums[other, lane] <= wanted
    return row * sums.shape[1] + lane


@cached
def compare(
    rows: tuple[Array, ...],
    cases: Array,
    models: Array,
    prior: Array,
    shape: tuple[int, int],
    freedom: int,
    model: Array,
    amplitude: Array,
    fitted: Array,
) -> None:
    """Draw models for some cases, each of which is a row at a redshift.

    rows:      the (rows, bands) fluxes and precisions, and the (all cases, draws) uniform levels.
    cases:     (cases, 3) each one's index, row and first model. Repeats should follow each other.
    shape:     two factors of the number of models that a case is compared with.
    model, amplitude: (all cases, draws + 1) to fill. The last is the model of least χ².
    fitted:    (all cases, bands) to add the drawn models' fluxes to.
    """
    flux, precision, levels = rows
    count = shape[0] * shape[1]
    work, ends = np.empty((3, count), np.float32), np.empty(shape[1] + 1, np.float32)
    value, sums, best = work[0].reshape(shape), work[2].reshape(shape), 0
    for at in range(len(cases)):
        case, row, first = cases[at, 0], cases[at, 1], cases[at, 2]
        if at == 0 or row != cases[at - 1, 1] or first != cases[at - 1, 2]:
            _misfits(flux[row], precision[row], models, first, freedom, work)
            best, twice_power = _least(value, ends[1:]), freedom - 1
            for band in range(flux.shape[1]):
                twice_power += precision[row, band] > 0
            _weigh(work[0], work[0, best], twice_power, prior[first : first + count], work[2])
            _accumulate(sums, ends)
        model[case, -1], amplitude[case, -1] = first + best, work[1, best]
        for draw in range(levels.shape[1]):
            drawn = _at_level(sums, ends, levels[case, draw])
            model[case, draw], amplitude[case, draw] = first + drawn, work[1, drawn]
            for band in range(flux.shape[1]):
                fitted[case, band] += work[1, drawn] * models[band, first + drawn]

"""Compiled searches for the quantiles and peaks of sums of logistic components.

Each works on a block of LANES rows at once, so that the compiler can use vector instructions, and
runs Newton's method until every row has converged. A row that has converged stands still, so its
result does not depend on the others. `curves` is a (3, components, LANES) array of heights,
locations and rates.
"""

from typing import Any

import numpy as np

from annzplus.arrays import Array
from annzplus.compiling import cached
from annzplus.compiling import compiled as _compiled

LANES, MOST_STEPS = 64, 30
LEVELS = (0.5, 0.025, 0.16, 0.84, 0.975)
# `odds` is the probability within this many (1 + z) of z_phot.
ODDS_WINDOW = 0.06
# The loss that z_phot minimises reaches half its height at this dz / (1 + z).
LOSS_WIDTH = 0.1
# A start off the first peak is climbed too, if it already has this share of that peak's height.
RIVAL = 0.7

# Every constant is cast, or the arithmetic would turn to double precision.
f = np.float32
TINY = f(1e-12)
SMOOTHING = f(LOSS_WIDTH / np.arctanh(0.5**0.5))


@_compiled
def _pick(condition: Any, first: Any, second: Any) -> Any:
    return first if condition else second


@_compiled
def _any(going: Array) -> bool:
    found = False
    for row in range(len(going)):
        found |= going[row] > f(0)
    return found


@_compiled
def logistic(u: Any) -> tuple[Any, Any]:
    """(1 - tanh u) / 2 and sech^2(u) / 4. Library calls would keep the loops from vectorising."""
    x = min(max(u, f(-10)), f(10)) * f(1 / 16)
    e = f(1) + x * (f(1) + x * (f(1 / 2) + x * (f(1 / 6) + x * (f(1 / 24) + x * f(1 / 120)))))
    for _ in range(5):
        e *= e
    above = f(1) / (f(1) + e)
    return above, e * above * above


@_compiled
def _tails(curves: Array, z: Array, above: Array, density: Array) -> None:
    """The probability above `z` and the density there, for heights that are weights."""
    for row in range(len(z)):
        above[row], density[row] = 0, TINY
    for part in range(curves.shape[1]):
        for row in range(len(z)):
            weight, rate = curves[0, part, row], curves[2, part, row]
            tail, bell = logistic(rate * (z[row] - curves[1, part, row]))
            above[row] += weight * tail
            density[row] += f(2) * weight * rate * bell


@_compiled
def _quantile(curves: Array, level: Any, z: Array, density: Array, work: Array) -> None:
    """Move `z` to where the CDF reaches `level`, and give the density near there.

    Newton's method works on the CDF's log odds, which are linear for one component. It bisects
    when a step would leave the interval that is known to hold the answer.
    """
    above, height, low, high, going = work[0], work[1], work[2], work[3], work[4]
    for row in range(len(z)):
        z[row], low[row], high[row], going[row] = max(z[row], f(0)), 0, np.inf, 1
    for step in range(MOST_STEPS):
        _tails(curves, z, above, height)
        # Newton's method can swing to and fro across a narrow peak, so late steps also bisect.
        trusted = step < MOST_STEPS // 3 or step % 2 == 0
        for row in range(len(z)):
            # Everything is loaded first: a load under a condition would not vectorise.
            now, floor, top, slope, before = z[row], low[row], high[row], height[row], density[row]
            tail, active = min(max(above[row], f(1e-6)), f(1 - 1e-6)), going[row]
            ratio = (f(1) - tail) * (f(1) - level) / (tail * level)
            # The logarithm by Simpson's rule, which is exact enough where it is small.
            miss = f(6) * (ratio - f(1)) / (ratio + f(1) + f(4) * np.sqrt(ratio))
            floor, top = _pick(miss < f(0), now, floor), _pick(miss < f(0), top, now)
            newton = now - miss * tail * (f(1) - tail) / slope
            ceiling = min(top, f(2) * now + f(1))
            close = abs(miss) < _pick(abs(newton - now) < f(0.01), f(0.03), f(0.004))
            # The last step is not checked, and from between two peaks it could land deep in one.
            newton = _pick(close & (abs(newton - now) > f(0.05)), now, newton)
            halved = _pick(close, now, (floor + ceiling) * f(0.5))
            within = (newton >= floor) & (newton <= ceiling)
            moved = _pick(within & (trusted | close), newton, halved)
            z[row], density[row] = (
                _pick(active > f(0), moved, now),
                _pick(active > f(0), slope, before),
            )
            low[row], high[row], going[row] = floor, top, _pick(close, f(0), active)
        if not _any(going):
            break


@_compiled
def _climb(curves: Array, z: Array, top: Array, reach: Array, going: Array, work: Array) -> None:
    """Move the `going` rows' `z` up to a peak, by Newton's method on the logarithm.

    It also gives the peak's height and breadth.
    """
    height, slope, sharpness, bend, low, high = work[0], work[1], work[2], work[3], work[4], work[5]
    for row in range(len(z)):
        low[row], high[row] = -np.inf, np.inf
    for _ in range(MOST_STEPS):
        for row in range(len(z)):
            height[row], slope[row], sharpness[row], bend[row] = TINY, 0, 0, 0
        for part in range(curves.shape[1]):
            for row in range(len(z)):
                rate = curves[2, part, row]
                tail, bell = logistic(rate * (z[row] - curves[1, part, row]))
                term, tanh = f(2) * curves[0, part, row] * rate * bell, f(1) - f(2) * tail
                height[row] += term
                slope[row] += term * rate * tanh
                sharpness[row] += term * rate * rate
                bend[row] += term * rate * rate * tanh * tanh
        for row in range(len(z)):
            now, inverse = z[row], f(1) / height[row]
            rise, sharp = f(-2) * slope[row] * inverse, f(2) * sharpness[row] * inverse + TINY
            # Minus the second derivative, but never so small that a step overshoots.
            curve = max(sharp - f(6) * bend[row] * inverse + rise * rise, f(0.1) * sharp)
            breadth = f(1) / np.sqrt(sharp)
            floor, ceiling, tall, broad, own = (
                low[row],
                high[row],
                top[row],
                reach[row],
                height[row],
            )
            floor, ceiling = _pick(rise > f(0), now, floor), _pick(rise > f(0), ceiling, now)
            moved = max(now + min(max(rise / curve, -breadth), breadth), f(0))
            moved = _pick((moved >= floor) & (moved <= ceiling), moved, (floor + ceiling) * f(0.5))
            active = going[row]
            z[row], top[row] = _pick(active > f(0), moved, now), _pick(active > f(0), own, tall)
            reach[row], low[row], high[row] = _pick(active > f(0), breadth, broad), floor, ceiling
            going[row] = _pick(abs(moved - now) > f(0.05) * breadth, active, f(0))
        if not _any(going):
            break


@_compiled
def _highest(starts: Array, heights: Array, z: Array, top: Array) -> None:
    for row in range(len(z)):
        z[row], top[row] = starts[0, row], heights[0, row]
    for start in range(1, len(starts)):
        for row in range(len(z)):
            place, height, best, tallest = starts[start, row], heights[start, row], z[row], top[row]
            z[row], top[row] = (place if height > tallest else best), max(height, tallest)


@_compiled
def _peak(curves: Array, starts: Array, heights: Array, z: Array, work: Array) -> None:
    """Climb from the highest of the `starts`, and from the highest that is on another peak."""
    top, reach, going, rival, other = work[6], work[7], work[8], work[9], work[10]
    _highest(starts, heights, z, top)
    for row in range(len(z)):
        going[row] = 1
    _climb(curves, z, top, reach, going, work)
    for start in range(len(starts)):
        for row in range(len(z)):
            heights[start, row] *= f(abs(starts[start, row] - z[row]) > reach[row])
    _highest(starts, heights, rival, other)
    for row in range(len(z)):
        going[row] = f(other[row] > f(RIVAL) * top[row])
    if _any(going):
        _climb(curves, rival, other, reach, going, work)
        for row in range(len(z)):
            z[row] = rival[row] if other[row] > top[row] else z[row]


@_compiled
def _load(parts: Array, first: int, lanes: Array) -> None:
    """Copy LANES of the (components, rows) `parts`. Copies of the last row fill the last block."""
    count = min(parts.shape[1] - first, LANES)
    for part in range(len(parts)):
        source = parts[part, first : first + count]
        for row in range(count):
            lanes[part, row] = source[row]
        for row in range(count, LANES):
            lanes[part, row] = source[count - 1]


@_compiled
def _smooth(density: Array, smoothed: Array) -> None:
    """The curves of the density, once smoothed by a loss of tanh^2.

    Their highest peak is the redshift of least expected loss (after Tanaka et al. 2018). Each is
    the logistic with about the peak and variance of its smoothed component. At first, `smoothed`
    holds the components' shares, means and `whole` factors.
    """
    for part in range(density.shape[1]):
        for row in range(LANES):
            share, mean, whole = (
                smoothed[0, part, row],
                smoothed[1, part, row],
                smoothed[2, part, row],
            )
            width, rate = (f(1) + mean) * SMOOTHING, whole * density[2, part, row]
            density[0, part, row], smoothed[0, part, row] = share * whole, share * width
            # A component that is cut off is skewed, and its smoothed peak lies short of its mean.
            smoothed[1, part, row] = f(0.5) * (mean + density[1, part, row])
            smoothed[2, part, row] = f(1) / np.sqrt(width * width + f(1) / (rate * rate))


@_compiled
def _tallest(curves: Array, places: Array, top: Array) -> None:
    """Where the tallest component lies, in each of as many equal runs as there are `places`."""
    size = curves.shape[1] // len(places)
    for run in range(len(places)):
        for row in range(LANES):
            places[run, row], top[row] = 0, 0
        for part in range(run * size, (run + 1) * size):
            for row in range(LANES):
                height, best = curves[0, part, row] * curves[2, part, row], top[row]
                places[run, row] = _pick(height > best, curves[1, part, row], places[run, row])
                top[row] = max(height, best)


@cached
def search(parts: tuple[Array, ...], members: int, found: Array) -> None:
    """Fill the (8, whole blocks of rows) `found`: the quantiles at LEVELS, the mode, z_phot, odds.

    parts: the (components, rows) locations, rates, shares, means and inverse shares above zero,
           and the densities' (1, rows) means, from which the searches start.
    """
    location, rate, share, centre, whole, mean = parts
    curves = np.empty((2, 3, len(location), LANES), np.float32)
    density, smoothed, out = curves[0], curves[1], np.empty((len(found), LANES), np.float32)
    # The quantiles, and then a likely mode for each member.
    z = np.zeros((len(LEVELS) + members, LANES), np.float32)
    heights, work = np.zeros_like(z), np.zeros((11, LANES), np.float32)
    for first in range(0, found.shape[1], LANES):
        _load(location, first, density[1])
        _load(rate, first, density[2])
        _load(share, first, smoothed[0])
        _load(centre, first, smoothed[1])
        _load(whole, first, smoothed[2])
        _load(mean, first, z)
        _smooth(density, smoothed)
        _tallest(density, z[len(LEVELS) :], work[0])
        for which in range(len(LEVELS)):
            level = LEVELS[which]
            odds = f(np.log(level / (1 - level)))
            for row in range(LANES if which else 0):
                # Where a single logistic of the median's height would have it.
                scale = min(f(0.2) / heights[0, row], f(0.1) + f(0.1) * z[0, row])
                z[which, row] = z[0, row] + odds * scale
            _quantile(density, f(level), z[which], heights[which], work)
            for row in range(LANES):
                out[which, row] = z[which, row]
        for start in range(len(LEVELS), len(z)):
            _tails(density, z[start], work[0], heights[start])
        _peak(density, z, heights, out[5], work)

        for row in range(LANES):
            z[0, row], z[1, row] = out[5, row], out[0, row]
        for start in range(4):
            _tails(smoothed, z[start], work[0], heights[start])
        _peak(smoothed, z[:4], heights[:4], out[6], work)

        for row in range(LANES):
            window = f(ODDS_WINDOW) * (f(1) + out[6, row])
            z[0, row], z[1, row] = max(out[6, row] - window, f(0)), out[6, row] + window
        _tails(density, z[0], work[0], work[2])
        _tails(density, z[1], work[1], work[2])
        for row in range(LANES):
            out[7, row] = min(max(work[0, row] - work[1, row], f(0)), f(1))
        for index in range(len(out)):
            target = found[index, first:]
            for row in range(LANES):
                target[row] = out[index, row]


@cached
def search_quantiles(parts: tuple[Array, ...], levels: Array, found: Array) -> None:
    """Fill the (levels, whole blocks of rows) `found` with the quantiles at the rising `levels`.

    parts: the (components, rows) weights, locations and rates.
    """
    curves = np.empty((3, len(parts[0]), LANES), np.float32)
    work = np.zeros((7, LANES), np.float32)
    z, height = work[5], work[6]
    for first in range(0, found.shape[1], LANES):
        for part in range(3):
            _load(parts[part], first, curves[part])
        _tallest(curves, work[5:6], height)
        for which in range(len(levels)):
            _quantile(curves, levels[which], z, height, work)
            for row in range(LANES):
                found[which, first + row] = z[row]

"""The prediction columns, found from the components themselves and never from a grid.

Each search runs Newton's method on every row until that row has converged, so a row's result does
not depend on the others.
"""

import math

import numpy as np

from annzplus.model.estimates import Array, Arrays
from annzplus.model.mixture.density import Logistics, total

QUANTILES = {"z_low95": 0.025, "z_low68": 0.16, "z_high68": 0.84, "z_high95": 0.975}
# `odds` is the probability within this many (1 + z) of z_phot.
ODDS_WINDOW = 0.06
# The loss that z_phot minimises reaches half its height at this dz / (1 + z).
LOSS_WIDTH = 0.1
MOST_STEPS = 30
TINY = 1e-12


def summarise(density: Logistics, members: int) -> Arrays:
    """The columns of a committee whose `members` each have an equal run of the components."""
    mean = expectation(density)
    median, height = quantile(density, 0.5, mean)
    found, heights = {"z_median": median}, [height]
    for name, level in QUANTILES.items():
        # Where a single logistic of that height would have it.
        guess = median + math.log(level / (1 - level)) * np.minimum(
            0.2 / height, 0.1 + 0.1 * median
        )
        found[name], at_level = quantile(density, level, guess)
        heights.append(at_level)
    tall = 0.5 * density.weight * density.rate
    tops = _tallest(density.location, tall, members)
    heights += [_height(density.location, density.rate, tall, top) for top in tops]
    mode = peak(density.location, density.rate, tall, _best([*found.values(), *tops], heights))
    best = least_loss(density, [mode, found["z_low68"], found["z_high68"]])
    reach = ODDS_WINDOW * (1 + best)
    odds = _tails(density, np.maximum(best - reach, 0))[0] - _tails(density, best + reach)[0]
    columns = {"z_phot": best, "z_err": (found["z_high68"] - found["z_low68"]) / 2, "z_mean": mean}
    columns |= {"z_median": median, "z_mode": mode}
    columns |= {name: found[name] for name in ("z_low68", "z_high68", "z_low95", "z_high95")}
    return columns | {"odds": odds.clip(0, 1)}


def expectation(density: Logistics) -> Array:
    """The mean: the integral of each component's upper tail from zero, which is a softplus."""
    softplus = np.log(1 + np.exp((-2 * density.rate * density.location).clip(-30, 30)))
    return total(density.weight * (density.location + softplus / (2 * density.rate)))


def quantile(density: Logistics, level: float, guess: Array) -> tuple[Array, Array]:
    """Where the CDF reaches `level`, and the density near there.

    Newton's method works on the CDF's log odds, which are linear for one component. It bisects
    when a step would leave the interval that is known to hold the answer.
    """
    result, heights = np.empty((2, len(guess)), np.float32)
    rows, z = np.arange(len(guess)), guess.clip(0, np.inf)
    low, high = np.zeros_like(z), np.full_like(z, np.inf)
    for _ in range(MOST_STEPS):
        above, height = _tails(density, z)
        above = above.clip(1e-6, 1 - 1e-6)
        miss = np.log((1 - above) / above * ((1 - level) / level))
        low, high = np.where(miss < 0, z, low), np.where(miss < 0, high, z)
        newton = z - miss * above * (1 - above) / height
        ceiling = np.minimum(high, 2 * z + 1)
        inside = (newton >= low) & (newton <= ceiling)
        close = np.abs(miss) < np.where(np.abs(newton - z) < 0.01, 0.04, 0.004)
        z = np.where(inside, newton, np.where(close, z, (low + ceiling) / 2))
        result[rows], heights[rows] = z, height
        going = np.flatnonzero(~close)
        if not len(going):
            break
        if len(going) < len(rows):
            density, rows = density.take(going), rows[going]
            z, low, high = z[going], low[going], high[going]
    return result, heights


def least_loss(density: Logistics, starts: list[Array]) -> Array:
    """The redshift of least expected loss (after Tanaka et al. 2018), for a loss of tanh^2.

    That is the peak of the density once smoothed by the loss. A smoothed component is taken to be
    the logistic of the same variance.
    """
    width = (1 + density.location) * (LOSS_WIDTH / math.atanh(0.5**0.5))
    rate = 1 / np.sqrt(width * width + 1 / np.square(density.rate))
    tall = density.weight * width * rate
    heights = [_height(density.location, rate, tall, start) for start in starts]
    return peak(density.location, rate, tall, _best(starts, heights))


def peak(location: Array, rate: Array, tall: Array, z: Array) -> Array:
    """Climb from `z` to a maximum, at or above zero, of the sum of tall * sech^2."""
    result, rows = np.empty_like(z), np.arange(len(z))
    low, high = np.full_like(z, -np.inf), np.full_like(z, np.inf)
    for _ in range(MOST_STEPS):
        t = _tanh(location, rate, z)
        terms = (1 - t * t) * tall
        height = total(terms) + TINY
        terms *= rate
        slope = -2 * total(terms * t) / height
        terms *= rate
        sharpness = 2 * total(terms) / height + TINY
        terms *= t
        terms *= t
        # Minus the second derivative of the logarithm, but never so small that a step overshoots.
        bend = np.maximum(sharpness - 6 * total(terms) / height + slope * slope, 0.1 * sharpness)
        reach = 1 / np.sqrt(sharpness)
        low, high = np.where(slope > 0, z, low), np.where(slope > 0, high, z)
        moved = (z + (slope / bend).clip(-reach, reach)).clip(0, np.inf)
        moved = np.where((moved >= low) & (moved <= high), moved, (low + high) / 2)
        result[rows] = moved
        going = np.flatnonzero(np.abs(moved - z) > 0.05 * reach)
        if not len(going):
            break
        z = moved
        if len(going) < len(rows):
            location, rate, tall = (array.take(going, axis=1) for array in (location, rate, tall))
            rows, z, low, high = rows[going], z[going], low[going], high[going]
    return result


def _tanh(location: Array, rate: Array, z: Array) -> Array:
    t: Array = z - location
    t *= rate
    np.tanh(t, out=t)
    return t


def _tails(density: Logistics, z: Array) -> tuple[Array, Array]:
    """The probability above `z`, and the density there."""
    t = _tanh(density.location, density.rate, z)
    terms = 1 - t
    terms *= density.weight
    above = total(terms) / 2
    t += 1
    terms *= t
    terms *= density.rate
    return above, total(terms) / 2 + TINY


def _height(location: Array, rate: Array, tall: Array, z: Array) -> Array:
    t = _tanh(location, rate, z)
    np.subtract(1, np.square(t, out=t), out=t)
    t *= tall
    return total(t)


def _tallest(location: Array, tall: Array, members: int) -> list[Array]:
    """Where each member's tallest component lies."""
    run = len(location) // members
    return [_best(location[i : i + run], tall[i : i + run]) for i in range(0, run * members, run)]


def _best(places: list[Array] | Array, heights: list[Array] | Array) -> Array:
    """Each row's place of greatest height."""
    best, greatest = places[0], heights[0]
    for place, height in zip(places[1:], heights[1:], strict=True):
        best, greatest = np.where(height > greatest, place, best), np.maximum(height, greatest)
    return best

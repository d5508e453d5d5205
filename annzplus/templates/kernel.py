"""The compiled sum of each galaxy's posterior over runs of models, which takes most of a fit."""

import numpy as np

from annzplus.arrays import Array
from annzplus.compiling import cached

# A tile holds LANES runs of RUN models side by side, so that the compiler can use vector
# instructions. A few rows' products with one tile stay in the processor's cache.
RUN, LANES = 32, 64
TILE = RUN * LANES


@cached
def sum_runs(
    products: Array, total: Array, degrees: Array, freedom: float, prior: Array, mass: Array
) -> None:
    """Fill the (rows, LANES) `mass` with each run's sum of prior (1 + χ² / freedom)^(-degrees / 2).

    products: (2, rows, TILE) f·m and m·m, of the fluxes f and the models m, weighted by precision.
    total:    (rows,) freedom + f·f.
    """
    zero, least = np.float32(0), np.float32(freedom)
    base, power = np.empty(TILE, np.float32), np.empty(TILE, np.float32)
    lanes = np.empty(LANES, np.float32)
    for row in range(len(total)):
        overlap, norm, whole = products[0, row], products[1, row], total[row]
        for at in range(TILE):
            # With the best amplitude, χ² = f·f - (f·m)² / m·m.
            positive = max(overlap[at], zero)
            base[at] = norm[at] / max(whole * norm[at] - positive * positive, least * norm[at])
        for lane in range(LANES):
            lanes[lane] = base[lane]
        for member in range(1, RUN):
            part = base[member * LANES :]
            for lane in range(LANES):
                lanes[lane] = max(lanes[lane], part[lane])
        # Likelihoods are relative to the tile's best, and clear of the slow, subnormal numbers.
        best, half = lanes.max(), degrees[row] // 2
        scale, lowest = np.float32(1) / best, np.float32(np.exp(-90 / degrees[row]))
        for at in range(TILE):
            base[at] = power[at] = max(base[at] * scale, lowest)
        # Repeated squaring is several times as fast as a logarithm and an exponential.
        for bit in range(int(np.log2(half)) - 1, -1, -1):
            if half >> bit & 1:
                for at in range(TILE):
                    power[at] *= power[at] * base[at]
            else:
                for at in range(TILE):
                    power[at] *= power[at]
        if degrees[row] & 1:
            for at in range(TILE):
                power[at] *= np.sqrt(base[at])
        for lane in range(LANES):
            lanes[lane] = zero
        for member in range(RUN):
            part, chance = power[member * LANES :], prior[member * LANES :]
            for lane in range(LANES):
                lanes[lane] += part[lane] * chance[lane]
        factor = max((freedom * best) ** (degrees[row] / 2), 1e-280)
        for lane in range(LANES):
            mass[row, lane] = factor * lanes[lane]

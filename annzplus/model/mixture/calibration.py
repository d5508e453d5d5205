"""Correct the members' densities by a few numbers, so that held-out rows get a uniform PIT."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from annzplus.arrays import Array
from annzplus.model.density import Mixture
from annzplus.nn.heads import softmax

TRENDS = 3
# With few rows, the corrections are drawn towards none as if by this many more.
PRIOR_ROWS = 100
# The share of the broad component before any row is seen, and the rows that this is worth.
BROAD_SHARE, BROAD_PRIOR_ROWS = 0.0015, 300
STEPS = 8


class Raw(NamedTuple):
    """The members' components, as (members, components, rows), and the rows' `trends`.

    trends: (TRENDS, rows) ones, each row's brightness, and how much larger its errors are than
            is usual.
    """

    logit: Array
    location: Array
    scale: Array
    trends: Array


@dataclass(frozen=True)
class Calibration:
    """What is done to one density's components.

    widening: (TRENDS,) the coefficients of the logarithm of a factor on their scales.
    shift:    (TRENDS,) those of a shift, in units of their scales.
    broad:    the share, location and scale of one more component, for what no member expects.
    """

    widening: Array
    shift: Array
    broad: Array

    @classmethod
    def neutral(cls, lowest: float, highest: float) -> "Calibration":
        """For redshifts in that range."""
        broad = [BROAD_SHARE, (lowest + highest) / 3, max((highest - lowest) / 6, 1e-3)]
        return cls(np.zeros(TRENDS), np.zeros(TRENDS), np.array(broad))

    def density(self, raw: Raw, factor: Array | float = 1.0) -> Mixture:
        """The members' mean, with a further `factor` on its scales, and then the broad part."""
        members, components, rows = raw.logit.shape
        widening, shift = (
            sum(float(c) * trend for c, trend in zip(coefficients, raw.trends, strict=True))
            for coefficients in (self.widening, self.shift)
        )
        rare, centre, width = self.broad.tolist()
        arrays = np.empty((3, members * components + 1, rows), np.float32)
        share, location, rate = (a[:-1].reshape(members, components, rows) for a in arrays)
        np.multiply(softmax(raw.logit), (1 - rare) / members, out=share)
        np.add(raw.location, raw.scale * shift).clip(0, np.inf, out=location)
        np.divide(0.5 / np.exp(widening) / np.asarray(factor, np.float32), raw.scale, out=rate)
        arrays[:, -1] = [rare], [centre], [0.5 / width]
        return Mixture(arrays[0], arrays[1], arrays[2])


def calibrate(
    start: Calibration,
    raw: Raw,
    redshift: Array,
    weight: Array,
    real: Array,
    scatter: Array | float = 1.0,
) -> Calibration:
    """Shift and widen until, along each trend, the PIT has a uniform's mean and spread.

    `raw` holds one member for each row: the one that did not train on it. Only `real` rows
    decide the shift and the broad component, and degraded ones have a say in the width.
    A row's redshift is judged by a density whose scales are `scatter` times as large.
    """
    # Uneven weights count as the number of even rows that they are worth.
    weight, real = (w * w.sum() / max(w @ w, 1e-300) for w in (weight, weight * real))
    prior, found = PRIOR_ROWS * np.eye(TRENDS), start

    def step(weight: Array, miss: Array, coefficients: Array) -> Array:
        trends = raw.trends * weight
        change = np.linalg.solve(
            trends @ raw.trends.T + prior, trends @ miss - prior @ coefficients
        )
        return np.asarray(coefficients + change.clip(-0.1, 0.1))

    for _ in range(STEPS):
        density = found.density(raw, scatter)
        offset = density.cdf(redshift) - 0.5
        parts = density.parts_at(redshift.clip(0, np.inf)) + 1e-30
        claimed = (parts[-1] / parts.sum(axis=0)) @ real + BROAD_SHARE * BROAD_PRIOR_ROWS
        # The factors are how slowly those two means change for a single logistic.
        found = Calibration(
            widening=step(weight, (np.abs(offset) - 0.25) / 0.148, found.widening),
            shift=step(real, 6 * offset, found.shift),
            broad=np.append(claimed / (real.sum() + BROAD_PRIOR_ROWS), found.broad[1:]),
        )
    return found

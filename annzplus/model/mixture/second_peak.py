"""A compiled search for the second peak of sums of logistic components.

A density is cut at each valley that is lower than DIP times the peaks on both sides. The second
peak is that of the most probable part away from z_phot, and its probability is the whole part's.
`curves` is a row's (3, components) weights, locations and rates.
"""

import numpy as np

from annzplus.arrays import Array
from annzplus.compiling import cached, compiled
from annzplus.model.mixture.searches import ODDS_WINDOW, f, logistic

DIP, LEAST_PROBABLE = 0.5, 0.05
# The edges of the cells in which valleys are sought, and of those that then place the peak.
EDGES, FINE_EDGES = 32, 16
# Components with less of one member's probability than this do not stretch the cells.
SLIGHT = 0.01
# A row is searched only if components with this share lie beyond the window of `odds`, and have
# fallen to a quarter of their height at z_phot. Most rows have none.
LEAST_APART, QUARTER_HEIGHT = 0.035, 1.317


@compiled
def _cells(curves: Array, low: float, high: float, cells: Array) -> None:
    """Fill `cells` with edges, the probability above each, and the mean density up to the next.

    Means never step over a narrow peak. The edges are even in sqrt(1 + z), as peaks broaden with z.
    """
    edges, above, height = cells[0], cells[1], cells[2]
    first = np.sqrt(f(1) + f(low))
    step = (np.sqrt(f(1) + f(high)) - first) / f(len(edges) - 1)
    for at in range(len(edges)):
        root = first + step * f(at)
        edges[at], above[at] = root * root - f(1), 0
    for part in range(curves.shape[1]):
        weight, location, rate = curves[0, part], curves[1, part], curves[2, part]
        for at in range(len(edges)):
            above[at] += weight * logistic(rate * (edges[at] - location))[0]
    for at in range(len(edges) - 1):
        # The constant keeps rounding errors from making valleys.
        height[at] = (above[at] - above[at + 1] + f(1e-6)) / (edges[at + 1] - edges[at])


@compiled
def _other_part(cells: Array, z_phot: float) -> tuple[int, float]:
    """The highest cell and the probability of the most probable part away from `z_phot`."""
    edges, above, height = cells[0], cells[1], cells[2]
    last, window = len(edges) - 1, ODDS_WINDOW * (1 + z_phot)
    best, most, peak, valley, start, left = 0, 0.0, 0, 0, -1.0, 1.0
    for at in range(1, last + 1):
        deep = height[valley] < DIP * height[peak]
        if at == last or (deep and height[valley] < DIP * height[at]):
            end, beyond = np.inf, 0.0
            if at < last:
                end = (edges[valley] + edges[valley + 1]) / 2
                beyond = (above[valley] + above[valley + 1]) / 2
            away = abs((edges[peak] + edges[peak + 1]) / 2 - z_phot) > window
            if away and not start <= z_phot < end and left - beyond > most:
                best, most = peak, left - beyond
            peak, valley, start, left = at, at, end, beyond
        elif height[at] > height[peak]:
            peak = valley = at
        elif height[at] < height[valley]:
            valley = at
    return best, most


@compiled
def _summit(cells: Array) -> float:
    """The top of a parabola through the highest cell and its neighbours."""
    edges, height = cells[0], cells[2]
    at = 0
    for other in range(len(edges) - 1):
        at = other if height[other] > height[at] else at
    if at == 0 or at == len(edges) - 2:
        return float(edges[at])
    rise, fall = height[at] - height[at - 1], height[at] - height[at + 1]
    return float(edges[at] + (edges[at + 1] - edges[at]) * rise / (rise + fall))


@cached
def second_peak(parts: tuple[Array, ...], members: int, found: Array) -> None:
    """Put the peak and its probability in the (2, rows) `found`, for the rows that have one.

    parts: the (components, rows) locations, rates, shares and inverse shares above zero, and the
           (1, rows) z_phot.
    """
    location, rate, share, whole, z_phot = parts
    apart = np.zeros(share.shape[1], np.float32)
    for part in range(len(share)):
        for row in range(len(apart)):
            distance = abs(location[part, row] - z_phot[0, row])
            away = distance > f(ODDS_WINDOW) * (f(1) + z_phot[0, row])
            fallen = distance * rate[part, row] > f(QUARTER_HEIGHT)
            apart[row] += share[part, row] * f(away & fallen)
    curves = np.empty((3, len(share)), np.float32)
    cells, fine = np.zeros((3, EDGES), np.float32), np.zeros((3, FINE_EDGES), np.float32)
    for row in range(len(apart)):
        if not apart[row] > LEAST_APART:
            continue
        # Every peak lies between the components' own.
        low = high = z_phot[0, row]
        for part in range(len(share)):
            curves[0, part] = share[part, row] * whole[part, row]
            curves[1, part], curves[2, part] = location[part, row], rate[part, row]
            if share[part, row] * members > SLIGHT:
                low, high = min(low, location[part, row]), max(high, location[part, row])
        room = 0.03 * (high - low) + 0.01
        _cells(curves, max(low - room, 0.0), high + room, cells)
        at, probability = _other_part(cells, z_phot[0, row])
        if probability >= LEAST_PROBABLE:
            _cells(curves, cells[0, max(at - 1, 0)], cells[0, min(at + 2, EDGES - 1)], fine)
            found[0, row], found[1, row] = _summit(fine), probability

"""Add up many densities without evaluating any of them on a grid.

Each density is a sum of components of one shape. These are counted in cells of location and width,
and the shape is applied to each cell once, at the end.
"""

import numpy as np

from annzplus.arrays import Array
from annzplus.model.density import Mixture, Shape, grid_edges, unit_cdf

# Locations go to the nearest step in ln(1 + z), from z = -0.4 to 30.
STEP, BELOW_ZERO, LOCATIONS = 0.002, 256, 1975
# Widths go to the nearest third of an octave, from 0.0005 to 4.
PER_OCTAVE, NARROWEST, WIDTHS = 3, 0.0005, 40
CELLS_AT_ONCE = 256


def component_cells(densities: Mixture) -> Array:
    """The (components, rows) cells."""
    width = np.log2(densities.rate * NARROWEST)
    width *= -PER_OCTAVE
    cell = np.rint(width, out=width).clip(0, WIDTHS - 1, out=width)
    location = np.log1p(np.maximum(densities.location, -0.5))
    location *= 1 / STEP
    location += BELOW_ZERO
    # In this order, a bin's cells lie close together.
    cell += np.rint(location, out=location).clip(0, LOCATIONS - 1, out=location) * WIDTHS
    return np.asarray(cell.astype(np.intp))


def location_and_width(cells: Array) -> tuple[Array, Array]:
    location, width = np.divmod(cells, WIDTHS)
    return np.expm1((location - BELOW_ZERO) * STEP), NARROWEST * 2 ** (width / PER_OCTAVE)


def stack(cells: Array, weight: Array, shape: Shape, z: Array) -> Array:
    """The (stacks, len(z)) weight nearest to each of `z`, from (stacks, len(cells)) weights."""
    edges = grid_edges(z).astype(np.float32)
    above = np.zeros((len(weight), len(edges)))
    for start in range(0, len(cells), CELLS_AT_ONCE):
        some = slice(start, start + CELLS_AT_ONCE)
        location, width = np.array(location_and_width(cells[some]), np.float32)[..., None]
        tail = unit_cdf(shape, (np.maximum(location, -4 * width) - edges) / width)
        above += weight[:, some] / tail[:, 0] @ tail
    return np.asarray(-np.diff(above)).clip(0, None)

"""Compact densities as an ensemble of the real qp. It needs the extra `rail`."""

from typing import Any

import numpy as np
import qp

from annzplus.arrays import Array, Arrays
from annzplus.errors import UserError
from annzplus.io.tables import names_of, to_arrow
from annzplus.model import compact
from annzplus.model.density import Mixture
from annzplus.model.tables import as_grid, batches
from annzplus.survey.qp import ANCILLARY, ancillary, filled, prior, widths

# Only rows with less probability than this on the grid can need another density.
NEGLIGIBLE = 1e-20


def to_qp(table: Any, grid: Any) -> Any:
    """A `qp.interp` ensemble on a grid, from rows that `annzplus.read` gave of a compact file."""
    grid, densities = rising(grid), compact.from_columns(table)
    labels = to_arrow(table, ["z_phot", *(name for name in ANCILLARY if name in names_of(table))])
    columns = ancillary(labels)
    values = np.empty((len(densities), len(grid)), np.float32)
    normalise(densities, columns["z_phot"], grid, prior(None, grid), values)
    return ensemble(grid, values, decoded(columns))


def rising(grid: Any) -> Array:
    redshifts = as_grid(grid)
    if len(redshifts) < 2 or (np.diff(redshifts) <= 0).any():
        raise UserError("qp needs a grid of at least two rising redshifts.")
    return redshifts


def normalise(densities: Mixture, z_phot: Array, grid: Array, fallback: Array, out: Array) -> None:
    """Fill `out` with densities of unit integral on the grid, as qp itself would make them."""
    weight = widths(grid)
    for rows, some in batches(densities, grid):
        values, centres = some.pdf(grid), z_phot[rows]
        held = np.einsum("ij,j->i", values, weight)
        if len(empty := np.flatnonzero(~(held > NEGLIGIBLE) | np.isnan(centres))):
            values[empty] = filled(values[empty], centres[empty], grid, fallback)
            held[empty] = np.einsum("ij,j->i", values[empty], weight)
        # Scaling in single precision, in place, is twice as fast as scaling while converting.
        out[rows] = values
        out[rows] *= (1 / held[:, None]).astype(out.dtype)


def ensemble(grid: Array, values: Array, columns: Arrays) -> Any:
    """qp's own checks and scaling would double the time, and take five times the memory."""
    data = {"xvals": grid, "yvals": values, "norm": False, "warn": False}
    return qp.Ensemble(qp.interp, data, ancil=columns)


def decoded(columns: Arrays) -> Arrays:
    return {n: np.strings.decode(v) if v.dtype.kind == "S" else v for n, v in columns.items()}

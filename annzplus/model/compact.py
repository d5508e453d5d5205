"""Densities as columns of their own parameters, from which any grid can be made again."""

from typing import Any, get_args

import numpy as np

from annzplus.arrays import Arrays
from annzplus.errors import UserError
from annzplus.io.fields import elements
from annzplus.io.tables import names_of, numbers, to_arrow
from annzplus.model.density import Mixture, Shape


def _names(shape: Shape) -> tuple[str, str, str]:
    # The last name gives the shape, so that any selection of rows says what it holds.
    return "share", "location", f"{shape}_rate"


def to_columns(densities: Mixture) -> Arrays:
    """Three (rows, components) vector columns, in single precision."""
    arrays = (np.ascontiguousarray(array.T, np.float32) for array in densities.arrays)
    return dict(zip(_names(densities.shape), arrays, strict=True))


def from_columns(table: Any) -> Mixture:
    """The densities in any table that has the columns of `to_columns`."""
    present = names_of(table)
    for shape in get_args(Shape):
        if count := sum(name.startswith(f"{shape}_rate[") for name in present):
            wanted = [name for vector in _names(shape) for name in elements(vector, count)]
            arrow = to_arrow(table, wanted)
            values = np.array([numbers(arrow, name) for name in wanted], np.float32)
            share, location, rate = values.reshape(3, count, arrow.num_rows)
            return Mixture(share, location, rate, shape)
    raise UserError(
        "the table holds no compact densities. Read one of the files pdf-*.hdf5 of a catalogue "
        "that has `pdf: {compact: true}`."
    )

"""What is known of a sample's rows: their redshifts and their classes."""

import re
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from annzplus.arrays import Array
from annzplus.catalogue import ids, placeholders
from annzplus.errors import UserError
from annzplus.io.tables import measured

MOST_CLASSES = 100
# The names of columns that may hold classes.
CLASS_COLUMN = re.compile(r"(spec|obj|object)?_?(class|type|label)", re.IGNORECASE)
# What tables hold where a class is unknown. -1 and 0 are often classes.
_NO_CLASS = ["-99", "-999", "-9999", "nan", "NaN", "null", "NULL", "<NA>", "N/A", "--"]


def redshifts(table: pa.Table, column: str | None) -> Array:
    """The redshifts, with NaN for a placeholder. Stars may be slightly below 0."""
    if column is None:
        return np.full(table.num_rows, np.nan)
    z = measured(table, column)
    z[placeholders.in_redshifts(z)] = np.nan
    return z


def classes(table: pa.Table, column: str | None) -> pa.Array:
    """The classes as text without padding, null where unknown. The class 3.0 is "3"."""
    if column is None:
        return pa.nulls(table.num_rows, pa.string())
    text = ids.canonical(table[column]).cast(pa.string())
    return pc.if_else(pc.is_in(text, pa.array(_NO_CLASS)), None, text)


def has_class(table: pa.Table, column: str | None) -> Array:
    """Which rows' class is known."""
    return np.asarray(classes(table, column).is_valid())


def class_names(known: pa.Array, column: str) -> tuple[Any, ...]:
    """The distinct `classes` of the training rows in order: integers if all are, or else text."""
    names = tuple(sorted(ids.canonical(known.drop_null().unique()).to_pylist()))
    if len(names) > MOST_CLASSES:
        raise UserError(
            f"the column {column!r} (classify) has {len(names):,} different values, and the limit "
            f"is {MOST_CLASSES} classes. To learn a number, list it under `outputs`."
        )
    if not names:
        raise UserError(
            f"the column {column!r} (classify) has no class in the train and valid rows. "
            "Check the column and the cuts, or remove `classify`."
        )
    return names


def check_spelling(names: tuple[Any, ...], column: str) -> None:
    """Refuse classes that differ only in letter case. They may be one, or not, as SAB and Sab."""
    first: dict[str, str] = {}
    for name in map(str, names):
        if (other := first.setdefault(name.casefold(), name)) != name:
            raise UserError(
                f"the column {column!r} (classify) has the classes {other!r} and {name!r}. Spell "
                "them alike or, if they differ, set `check: false` on the sample."
            )


def class_indices(known: pa.Array, names: tuple[Any, ...]) -> Array:
    """Each of the `classes` as its index among the names, or -1."""
    found = pc.index_in(known, pa.array(map(str, names), pa.string()))
    return np.asarray(found.fill_null(-1), np.int16)

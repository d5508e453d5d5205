"""Tables in memory: from pandas, astropy or arrays to Arrow, and from a column to numbers."""

from collections.abc import Callable, Iterable, Mapping
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa

from annzplus.catalogue.arrays import (
    contiguous,
    from_numpy,
    is_number,
    is_text,
    nulls_of,
    to_numpy,
)
from annzplus.catalogue.measurements import Array
from annzplus.catalogue.names import elements, locate
from annzplus.errors import UserError

__all__ = ["from_numpy", "measured", "numbers", "select", "to_arrow", "to_numpy"]

# A column's name, and how to get it: only the columns that are asked for get converted.
Lazy = tuple[str, Callable[[], Any]]


def to_arrow(table: Any, columns: Iterable[str] | None = None) -> pa.Table:
    """A pandas, astropy or Arrow table, a record array or a dict of arrays, as an Arrow table.

    Masked values become nulls, units are dropped, and a vector column X gives X[0], X[1], ...
    The wanted `columns` come back in their order, spelt as given. The input is left unchanged.
    """
    lazy = [part for name, column in _columns_of(table) for part in _parts(name, column)]
    names = [name for name, _ in lazy]
    if columns is not None:
        wanted = list(dict.fromkeys(columns))
        lazy, names = [lazy[position] for position in locate(wanted, names)], wanted
    arrays = [get() for _, get in lazy]
    if len({len(array) for array in arrays}) > 1:
        lengths = ", ".join(f"{n!r} has {len(a)}" for n, a in zip(names, arrays, strict=True))
        raise UserError(f"the table's columns differ in length: {lengths}.")
    return pa.Table.from_arrays(arrays, names)


def names_of(table: Any) -> list[str]:
    """The names that `to_arrow` would give, at no cost in conversion."""
    return [part for name, column in _columns_of(table) for part, _ in _parts(name, column)]


def select(table: pa.Table, columns: list[str]) -> pa.Table:
    """The columns of an Arrow table, under the names given."""
    return table if table.column_names == columns else to_arrow(table, columns)


def _columns_of(table: Any) -> list[tuple[str, Any]]:
    if isinstance(table, pa.Table | pa.RecordBatch):
        return list(zip(table.column_names, table.columns, strict=True))
    if hasattr(table, "iloc") and hasattr(table, "columns"):
        found = [(str(name), column) for name, column in table.items()]
        levels = [n for n in table.index.names if n is not None and n not in table.columns]
        return found + [(str(name), table.index.get_level_values(name)) for name in levels]
    if isinstance(table, Mapping):
        return [(str(name), column) for name, column in table.items()]
    if names := getattr(getattr(table, "dtype", None), "names", None):
        return [(name, table[name]) for name in names]
    if hasattr(table, "__arrow_c_stream__") and not hasattr(table, "iloc"):
        return _columns_of(pa.table(table))
    raise UserError(
        "expected a table with named columns (pandas, astropy, Arrow or a dict of arrays), "
        f"but got {type(table).__name__}."
    )


def _parts(name: str, column: Any) -> list[Lazy]:
    if not isinstance(column, pa.Array | pa.ChunkedArray):
        if not hasattr(column, "shape"):
            column = _from_objects(name, np.atleast_1d(np.array(column, object)).tolist())
        elif len(column.shape) > 1:
            flat = column.reshape(len(column), int(np.prod(column.shape[1:])))
            names = elements(name, flat.shape[1])
            return [(n, partial(_converted, n, flat[:, i])) for i, n in enumerate(names)]
        elif getattr(column, "dtype", None) == np.dtype(object) and len(column):
            if np.ndim(np.asarray(column)[0]):
                column = _from_objects(name, [np.ravel(row).tolist() for row in column])
    if isinstance(column, pa.Array | pa.ChunkedArray) and (width := vector_width(column)):
        return [(n, partial(element, column, i)) for i, n in enumerate(elements(name, width))]
    return [(name, partial(_converted, name, column))]


def _converted(name: str, column: Any) -> Any:
    if isinstance(column, pa.Array | pa.ChunkedArray):
        return plain(column)
    if not isinstance(getattr(column, "dtype", None), np.dtype):
        return plain(_from_objects(name, column))
    mask = getattr(column, "mask", None) if isinstance(column, np.ndarray) else None
    nulls = None if mask is None else np.broadcast_to(np.asarray(mask), column.shape)
    values = np.atleast_1d(np.asarray(getattr(column, "unmasked", column)))
    if values.dtype == object:
        return plain(
            _from_objects(name, np.where(nulls, None, values) if np.any(nulls) else values)
        )
    return plain(from_numpy(values, nulls))


def _from_objects(name: str, values: Any) -> Any:
    try:
        return pa.array(values, from_pandas=True)
    except (pa.ArrowException, OverflowError):
        # Mixed types, or integers past int64: as text they stay exact.
        return pa.array([None if v is None or v != v else str(v) for v in values], pa.string())


def plain(column: Any) -> Any:
    """A column in the one type that stands for its kind: categories and bytes become text."""
    kind = column.type
    if pa.types.is_dictionary(kind):
        return plain(column.cast(kind.value_type))
    if kind in (pa.large_string(), pa.string_view()):
        return column.cast(pa.string())
    if kind in (pa.binary(), pa.large_binary()) or pa.types.is_fixed_size_binary(kind):
        try:
            return column.cast(pa.string())
        except pa.ArrowInvalid:
            return column
    if pa.types.is_decimal(kind):
        # Databases export 64-bit IDs as decimals with no fraction.
        from annzplus.catalogue.cells import narrowest

        return narrowest(column.cast(pa.string()))
    return column


def is_vector(kind: pa.DataType) -> bool:
    types = pa.types
    return bool(types.is_list(kind) or types.is_large_list(kind) or types.is_fixed_size_list(kind))


def vector_width(column: Any) -> int:
    """The length of a list column's longest row, or 0 for any other column."""
    if not is_vector(column.type):
        return 0
    if pa.types.is_fixed_size_list(column.type):
        return int(column.type.list_size)
    import pyarrow.compute as pc

    return int(pc.max(pc.list_value_length(column)).as_py() or 0)


def element(column: Any, index: int) -> pa.Array:
    """One element of each row of a list column, null where the row is too short."""
    column = contiguous(column)
    if pa.types.is_fixed_size_list(column.type):
        offsets = (column.offset + np.arange(len(column) + 1)) * column.type.list_size
    else:
        offsets = to_numpy(column.offsets).astype(np.int64)
    absent = nulls_of(column) | (np.diff(offsets) <= index)
    return plain(column.values.take(from_numpy(offsets[:-1] + index, absent)))


def _numeric(table: pa.Table, name: str) -> Array:
    column = plain(table[name])
    if is_text(column.type):
        from annzplus.catalogue.cells import to_floats

        column = to_floats(column, name)
    if column.null_count == len(column):
        return np.full(len(column), np.nan)
    if not (is_number(column.type) or column.type == pa.bool_()):
        raise UserError(f"column {name!r} holds {column.type}, where numbers are needed.")
    return to_numpy(column)


def numbers(table: pa.Table, name: str) -> Array:
    """A column as float64, with NaN for nulls. Text that is no number is refused."""
    return np.asarray(_numeric(table, name), np.float64)


def measured(table: pa.Table, name: str, out: Array | None = None) -> Array:
    """A column as float64, rounded to the 24 bits of single precision.

    A float32 column and the decimals that a CSV holds for it then give the same numbers. The
    rounding is a millionth of a magnitude.
    """
    values = _numeric(table, name)
    out = np.empty(len(values)) if out is None else out
    try:
        with np.errstate(over="raise", under="raise"):
            out[:] = values.astype(np.float32, copy=False)
    except FloatingPointError:
        # Beyond float32's range, as are the inverse variances of fluxes in cgs.
        fraction, exponent = np.frexp(values)
        np.ldexp(fraction.astype(np.float32).astype(np.float64), exponent, out=out)
    return out

"""Tables in memory: from pandas, astropy or arrays to Arrow, and from a column to numbers."""

from collections.abc import Iterable, Iterator, Mapping
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa

from annzplus.arrays import Array
from annzplus.errors import UserError
from annzplus.io import cells
from annzplus.io.fields import elements, field, is_number, is_text, locate
from annzplus.io.flat import flattened, plain
from annzplus.io.schemas import from_schema
from annzplus.io.stored import Blocks, Request, Stored


def to_arrow(table: Any, columns: Iterable[str] | None = None) -> pa.Table:
    """A pandas, astropy or Arrow table, a record array or a dict of arrays, as an Arrow table.

    Masked values become nulls, units and descriptions become the fields' metadata, and a vector
    column X gives X[0], X[1], ... The wanted `columns` come back in their order, spelt as given,
    and no others are converted. The input is left unchanged.
    """
    stored = flattened(in_memory(table))
    names = stored.names if columns is None else list(dict.fromkeys(columns))
    positions = list(range(len(names))) if columns is None else locate(names, stored.names)
    return next(stored.tables(Request(positions), names))


def names_of(table: Any) -> list[str]:
    """The names that `to_arrow` would give, at little cost in conversion."""
    return flattened(in_memory(table)).names


def select(table: pa.Table, columns: list[str]) -> pa.Table:
    """The columns of an Arrow table, under the names given."""
    # Where all its columns are plain and so named, which is every block of a job, Arrow suffices.
    names = table.column_names
    as_named = all(names.count(name) == 1 and f"{name}.mask" not in names for name in columns)
    if as_named and all(pa.types.is_primitive(k) or k == pa.string() for k in table.schema.types):
        return table.select(list(dict.fromkeys(columns)))
    return table if names == columns else to_arrow(table, columns)


def replaced(table: pa.Table, name: str | int, column: Any) -> pa.Table:
    """A table with new values in a column, which keeps its unit."""
    at = name if isinstance(name, int) else table.column_names.index(name)
    return table.set_column(at, table.field(at).with_type(column.type).with_nullable(True), column)


def in_memory(table: Any) -> Stored:
    """A table as if it were an opened file, which gives its rows in one block."""
    if isinstance(table, pa.Table | pa.RecordBatch):
        return from_schema(table.schema, table.num_rows, partial(_block, table.columns, None))
    if hasattr(table, "select_dtypes"):
        levels = [n for n in table.index.names if n is not None and n not in table.columns]
        items = [*table.items(), *((name, table.index.get_level_values(name)) for name in levels)]
    elif isinstance(table, Mapping):
        items = list(table.items())
    elif hasattr(table, "colnames") or _record_names(table):
        items = [
            (name, table[name]) for name in getattr(table, "colnames", None) or _record_names(table)
        ]
    elif hasattr(table, "__arrow_c_stream__") and not hasattr(table, "iloc"):
        return in_memory(pa.table(table))
    else:
        raise UserError(
            "expected a table with named columns (pandas, astropy, Arrow or a dict of arrays), "
            f"but got {type(table).__name__}."
        )
    found = [part for name, column in items for part in parts(str(name), column)]
    fields, columns = [part[0] for part in found], [part[1] for part in found]
    return Stored(fields, len(columns[0]) if columns else 0, partial(_block, columns, fields))


def _record_names(table: Any) -> tuple[str, ...]:
    return getattr(getattr(table, "dtype", None), "names", None) or ()


def _block(columns: list[Any], fields: list[pa.Field] | None, request: Request) -> Blocks:
    block = [converted(columns[position]) for position in request.positions]
    if fields and len(set(map(len, block))) > 1:
        lengths = (f"{fields[at].name!r} has {len(columns[at])}" for at in request.positions)
        raise UserError(f"the table's columns differ in length: {', '.join(lengths)}.")
    yield [column[request.start : request.stop] for column in block]


def parts(name: str, column: Any) -> Iterator[tuple[pa.Field, Any]]:
    """The one-dimensional columns in a column of any library, each with its field."""
    # A pandas Series has a method called `info`, and would give a row called `unit`.
    info = getattr(column, "info", None)
    unit, description = getattr(info, "unit", None), getattr(info, "description", None)
    if isinstance(column, pa.Array | pa.ChunkedArray):
        yield field(name, column.type), column
    elif not getattr(column, "shape", ()):
        if unit is None:
            column = _from_objects(np.atleast_1d(np.array(column, object)).tolist())
        yield from parts(name, column if unit is None else np.atleast_1d(column))
    elif children := _record_names(column):
        for child in children:
            yield from parts(f"{name}.{child}", column[child])
    elif _kind(column) == "c":
        yield from parts(name, np.ma.stack([column.real, column.imag], axis=-1))
    elif len(column.shape) > 1:
        wide = column.reshape(len(column), int(np.prod(column.shape[1:])))
        for at, element in enumerate(elements(name, wide.shape[1])):
            yield field(element, _boolean(column), unit, description), wide[:, at]
    elif hasattr(type(column), "transform_to"):
        yield field(f"{name}.ra", None, "deg", description), column.icrs.ra.deg
        yield field(f"{name}.dec", None, "deg", description), column.icrs.dec.deg
    elif _is_nested(column):
        column = converted(column)
        yield field(name, column.type, unit, description), column
    else:
        yield field(name, _boolean(column), unit, description), column


def _boolean(column: Any) -> pa.DataType | None:
    return pa.bool_() if _kind(column) == "b" else None


def _kind(column: Any) -> str:
    return getattr(getattr(column, "dtype", None), "kind", "")


def _listed(row: Any) -> Any:
    if _kind(row) == "c":
        row = np.ma.stack([row.real, row.imag], axis=-1)
    return row.ravel().tolist() if isinstance(row, np.ndarray) else row


def _is_missing(value: Any) -> bool:
    """None, NaN, or the NA of pandas."""
    return (
        value is None or type(value).__name__ == "NAType" or (np.isscalar(value) and value != value)
    )


def _is_nested(column: Any) -> bool:
    """Whether the rows are lists or dicts, to judge by the first that is not missing."""
    dtype = getattr(column, "dtype", None)
    if not isinstance(dtype, np.dtype):
        return bool(pa.types.is_nested(getattr(dtype, "pyarrow_dtype", pa.null())))
    rows = np.asarray(column) if dtype.kind == "O" else ()
    first = next((row for row in rows if not _is_missing(row)), None)
    return isinstance(first, list | tuple | dict | np.ndarray)


def converted(column: Any) -> Any:
    """A one-dimensional column of any library as an Arrow array."""
    if isinstance(column, pa.Array | pa.ChunkedArray):
        return plain(column)
    if not isinstance(getattr(column, "dtype", None), np.dtype):
        return plain(_from_objects(column))
    mask = getattr(column, "mask", None) if isinstance(column, np.ndarray) else None
    nulls = (
        np.array(np.broadcast_to(mask, column.shape)) if mask is not None and np.any(mask) else None
    )
    values = np.asarray(getattr(column, "unmasked", column))
    if values.dtype.kind == "O":
        rows: Any = values.copy()
        rows[False if nulls is None else nulls] = None
        if _is_nested(rows):
            rows = list(map(_listed, rows))
        return plain(_from_objects(rows))
    if values.dtype.kind in "SU":
        values = np.strings.rstrip(values, values.dtype.type(" "))
    elif values.dtype.kind == "f" and values.itemsize > 8:
        values = values.astype(np.float64)
    # NumPy gathers the field of a record several times faster than Arrow does.
    return plain(pa.array(np.ascontiguousarray(values, values.dtype.newbyteorder("=")), mask=nulls))


def _from_objects(values: Any) -> Any:
    try:
        return pa.array(values, from_pandas=True)
    except (pa.ArrowException, OverflowError, TypeError):
        # Mixed types, or integers past int64: as text they stay exact.
        return pa.array([None if _is_missing(v) else str(v) for v in values], pa.string())


def as_numbers(table: pa.Table, name: str) -> Any:
    """A column that must hold numbers, in a numeric type. Text that is no number is refused."""
    column = plain(table[name])
    if is_number(column.type) or column.type == pa.bool_():
        return column
    if column.null_count == len(column):
        return pa.nulls(len(column), pa.float64())
    if not is_text(column.type):
        raise UserError(f"column {name!r} holds {column.type}, where numbers are needed.")
    if (floats := cells.as_kind(column, pa.float64())) is None:
        raise cells.refusal(name, cells.first_invalid(column, pa.float64()), pa.float64())
    return floats


def numbers(table: pa.Table, name: str) -> Array:
    """A column as float64, with NaN for nulls. Text that is no number is refused."""
    return np.asarray(as_numbers(table, name).to_numpy(zero_copy_only=False), np.float64)


def measured(table: pa.Table, name: str, out: Array | None = None) -> Array:
    """A column as float64, rounded to the 24 bits of single precision.

    A float32 column and the decimals that a CSV holds for it then give the same numbers.
    """
    values = as_numbers(table, name).to_numpy(zero_copy_only=False)
    out = np.empty(len(values)) if out is None else out
    try:
        with np.errstate(over="raise", under="raise"):
            out[:] = values.astype(np.float32, copy=False)
    except FloatingPointError:
        # Beyond float32's range, only the digits are rounded.
        fraction, exponent = np.frexp(values)
        np.ldexp(fraction.astype(np.float32).astype(np.float64), exponent, out=out)
    return out

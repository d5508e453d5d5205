"""The columns of a FITS table: where each lies in a row, and what its bytes mean.

It follows the FITS standard 4.0, sections 7.2 and 7.3.
"""

import math
import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from annzplus.arrays import Array
from annzplus.errors import UserError
from annzplus.io import cells
from annzplus.io.fields import check_count, elements, field
from annzplus.io.streams import check_growth

# FITS holds only printable ASCII. With this keyword, a column's name and text are in Python's
# backslash escapes.
ESCAPED = "TESC"

# A complex number is read as a vector of two.
_DTYPES = {"L": "u1", "X": "u1", "B": "u1", "I": ">i2", "J": ">i4", "K": ">i8", "E": ">f4"}
_DTYPES |= {"D": ">f8", "C": ">f4", "M": ">f8", "A": "u1"}
# A row of varying length holds its count of values, and their offset in the heap.
_DESCRIPTORS = {"P": ">u4,>u4", "Q": ">i8,>i8"}
_BINARY_FORM = re.compile(r"\s*(\d*)([PQ]?)([ALXBIJKEDCM])")
_ASCII_FORM = re.compile(r"\s*([AIFED])(\d*)")


@dataclass(frozen=True)
class FitsColumn:
    """One value of a row. `code` is the letter of its type, and `dtype` how the row holds it."""

    field: pa.Field
    code: str
    dtype: np.dtype[Any]
    offset: int
    scale: float
    zero: float
    null: Any
    escaped: bool
    bit: int = 0


def columns_of(header: Any) -> list[FitsColumn]:
    """A table's columns, with each element of a vector as one."""
    columns: list[FitsColumn] = []
    offset, in_ascii = 0, header["XTENSION"].strip() == "TABLE"
    for number in range(1, header["TFIELDS"] + 1):
        keys = ("TTYPE", "TFORM", "TUNIT", "TCOMM", "TSCAL", "TZERO", "TNULL", ESCAPED)
        name, form, unit, description, scale, zero, null, escaped = (
            _value(header, f"{key}{number}") for key in keys
        )
        name = str(name or f"col{number}").strip()
        named = field(_unescaped(name) if escaped else name, None, unit, description)
        if not (parts := (_ASCII_FORM if in_ascii else _BINARY_FORM).match(str(form).upper())):
            raise UserError(f"column {name!r} has the format {form!r}, which FITS does not know.")
        column = FitsColumn(
            named, "", np.dtype("u1"), offset, scale or 1, zero or 0, null, bool(escaped)
        )
        if in_ascii:
            start = header[f"TBCOL{number}"] - 1
            end = header.get(f"TBCOL{number + 1}", header["NAXIS1"] + 1) - 1
            dtype = np.dtype(f"S{parts[2] or end - start}")
            columns.append(replace(column, code=parts[1], dtype=dtype, offset=start))
            offset = max(offset, start + dtype.itemsize)
        else:
            found, size = _binary(column, parts, header.get(f"TDIM{number}"))
            columns, offset = columns + found, offset + size
        check_count(len(columns))
    if offset > header["NAXIS1"]:
        raise UserError("its columns are wider than its rows: the header is damaged.")
    return columns


def _value(header: Any, key: str) -> Any:
    if key.startswith(("TUNIT", "TCOMM")) and key in header:
        header.cards[key].verify("silentfix")  # such free text is often left without its quotes
    return header.get(key)


def _binary(column: FitsColumn, form: re.Match[str], shape: Any) -> tuple[list[FitsColumn], int]:
    """The values of one column of a binary table, and the bytes that they take in a row."""
    count, varying, code = int(form[1] or 1), form[2], form[3]
    dtype, kind = np.dtype(_DTYPES[code]), pa.bool_() if code in "LX" else pa.null()
    size = math.ceil(count / 8) if code == "X" else count * dtype.itemsize * (1 + (code in "CM"))
    if varying:
        dtype, kind = np.dtype(_DESCRIPTORS[varying]), kind if code == "A" else pa.list_(kind)
        size = count * dtype.itemsize
    elif code == "A":
        lengths = re.findall(r"\d+", str(shape))
        dtype = np.dtype(f"S{max(int(lengths[0]) if len(lengths) > 1 else count, 1)}")
    count = count if code == "X" else size // dtype.itemsize
    found = []
    for index, name in enumerate(
        [column.field.name] if count == 1 else elements(column.field.name, count)
    ):
        place, bit = divmod(index, 8) if code == "X" else (index * dtype.itemsize, 0)
        named, offset = column.field.with_name(name).with_type(kind), column.offset + place
        found.append(replace(column, field=named, code=code, dtype=dtype, offset=offset, bit=bit))
    return found, size


def decoded(raw: Array, column: FitsColumn, heap: Callable[[], bytes]) -> pa.Array:
    """A column's values from what its rows hold."""
    if raw.dtype.names:
        return _varying(raw, column, heap())
    if raw.dtype.kind != "S":
        return _physical(raw, column)
    text = _text(raw, column)
    if column.code == "A":
        null = column.null is not None and pc.equal(text, str(column.null).rstrip())
        return text if null is False else pc.if_else(null, pa.scalar(None, text.type), text)
    text = cells.blanked(text, ("", "" if column.null is None else str(column.null).strip()))
    kind = pa.int64() if column.code == "I" else pa.float64()
    if (numbers := cells.to_numbers(text, kind)) is None:
        raise cells.refusal(column.field.name, cells.first_invalid(text, pa.float64()), kind)
    if (column.scale, column.zero) == (1, 0):
        return numbers
    return pc.add(pc.multiply(numbers, column.scale), column.zero)


def _varying(rows: Array, column: FitsColumn, heap: bytes) -> pa.Array:
    dtype = np.dtype(_DTYPES[column.code])
    counts = rows["f0"].astype(np.int64) * (1 + (column.code in "CM"))
    sizes, starts = counts * dtype.itemsize, rows["f1"].astype(np.int64)
    if column.code == "X":
        raise UserError(f"column {column.field.name!r} holds bits of varying length, not read.")
    if ((sizes < 0) | ((sizes > 0) & (starts + sizes > len(heap)))).any():
        raise UserError(f"it is damaged: column {column.field.name!r} points outside its table.")
    check_growth(len(heap), int(sizes.sum()))  # rows may share their values
    parts = [heap[at : at + size] for at, size in zip(starts.tolist(), sizes.tolist(), strict=True)]
    if column.code == "A":
        return _text(np.array(parts, "S"), column)
    values = np.frombuffer(b"".join(parts), dtype).astype(dtype.newbyteorder("="))
    offsets = pa.array(np.concatenate([[0], np.cumsum(counts)]))
    return pa.LargeListArray.from_arrays(offsets, _physical(values, column))


def _text(raw: Array, column: FitsColumn) -> pa.Array:
    # Arrow ends a string at its first zero byte, as FITS does.
    try:
        text = pc.utf8_rtrim(pa.array(raw, pa.binary()).cast(pa.string()), " ")
    except pa.ArrowInvalid:
        raise UserError(
            f"column {column.field.name!r} holds text that is neither ASCII nor UTF-8."
        ) from None
    return pa.array(map(_unescaped, text.to_pylist()), pa.string()) if column.escaped else text


def _unescaped(text: str) -> str:
    return text.encode().decode("unicode_escape")


def _physical(raw: Array, column: FitsColumn) -> pa.Array:
    if column.code == "L":
        # In rows of varying length, astropy once wrote 1 and 0 for T and F.
        return pa.array(raw == 1) if (raw == 1).any() else pa.array(raw == ord("T"), mask=raw == 0)
    if column.code == "X":
        return pa.array(raw & (128 >> column.bit) > 0)
    scale, zero, integer = column.scale, column.zero, raw.dtype.kind != "f"
    null = int(column.null) if re.fullmatch(r"\s*[-+]?\d+\s*", str(column.null)) else None
    nulls = raw == null if integer and null is not None else None
    if scale == 1 and zero == 0:
        return pa.array(raw, mask=nulls)
    if not (integer and scale == 1 and zero == int(zero)):
        return pa.array(raw * np.float64(scale) + float(zero), mask=nulls)
    if raw.dtype.kind == "i" and zero == 2 ** (8 * raw.itemsize - 1):
        unsigned = np.dtype(f"u{raw.itemsize}")
        values = raw.view(unsigned) ^ unsigned.type(int(zero))
        # astropy writes an unsigned column's TNULL as the value meant, not the one stored.
        return pa.array(values, mask=None if nulls is None else nulls | (values == null))
    return pa.array(raw.astype(np.int64) + int(zero), mask=nulls)

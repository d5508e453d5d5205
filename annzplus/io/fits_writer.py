"""Writing a FITS table in flat memory.

The header must state the rows and the widths of the text, so the blocks first go to disk.
"""

import textwrap
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from astropy import units
from astropy.io import fits

from annzplus.arrays import Array
from annzplus.errors import UserError
from annzplus.io import astropy_header, feather
from annzplus.io.fields import is_number, notes_of
from annzplus.io.fits_columns import ESCAPED
from annzplus.process import no_warnings

MAX_FIELDS, MAX_VALUE = 999, 68
_CODES = {"u1": "B", "i2": "I", "i4": "J", "i8": "K", "f4": "E", "f8": "D"}
# FITS has no such types. The others that it lacks are stored with an offset.
_PROMOTED = {pa.int8(): pa.int16(), pa.float16(): pa.float32()}
# FITS holds only printable ASCII, and drops the blanks at the end.
_UNFIT = r"[^ -~]| $"


@dataclass
class _Extent:
    """What one pass over a column shows."""

    width: int = 1
    escaped: bool = False
    has_nulls: bool = False
    low: float = np.inf
    high: float = -np.inf

    def add(self, column: Any) -> None:
        self.has_nulls |= column.null_count > 0
        if column.null_count == len(column):
            return
        if column.type == pa.string():
            self.escaped |= _holds(column, _UNFIT)
            self.width = max(self.width, pc.max(pc.binary_length(_escaped(column))).as_py())
        elif pa.types.is_integer(column.type):
            low, high = pc.min_max(column).as_py().values()
            self.low, self.high = min(self.low, low), max(self.high, high)


@dataclass(frozen=True)
class _Field:
    form: str
    dtype: np.dtype[Any]
    zero: int | None = None
    null: int | None = None
    escaped: bool = False


def _holds(text: Any, pattern: str) -> bool:
    return bool(pc.any(pc.match_substring_regex(text, pattern)).as_py())


def _ascii(text: str) -> str:
    text = text.encode("unicode_escape").decode()
    return text[:-1] + r"\x20" if text.endswith(" ") else text


def _escaped(column: Any) -> Any:
    if not _holds(column, _UNFIT + r"|\\"):
        return column
    return pa.array([text and _ascii(text) for text in column.to_pylist()], pa.string())


def _storable(block: pa.Table) -> pa.Table:
    if block.num_columns > MAX_FIELDS:
        raise UserError(f"FITS holds at most {MAX_FIELDS} columns. Write Parquet or CSV.")
    fields = [
        f.with_type(_PROMOTED.get(f.type, f.type))
        if is_number(f.type) or f.type == pa.bool_()
        else f.with_type(pa.string())
        for f in block.schema
    ]
    return block.cast(pa.schema(fields))


def _field(column: pa.Field, extent: _Extent) -> _Field:
    kind, escaped = column.type, extent.escaped or _holds(pa.array([column.name]), _UNFIT)
    if kind == pa.string():
        return _Field(f"{extent.width}A", np.dtype(f"S{extent.width}"), escaped=escaped)
    if kind == pa.bool_():
        return _Field("L", np.dtype("u1"), escaped=escaped)
    code, zero, null = np.dtype(kind.to_pandas_dtype()).str[1:], None, None
    if code not in _CODES and extent.has_nulls and extent.high < 2**63:
        code = "i8"  # readers disagree on what TNULL means beside an offset
    elif code not in _CODES:
        code, zero = code.replace("u", "i"), 2 ** (kind.bit_width - 1)
    if extent.has_nulls and pa.types.is_integer(kind):
        limits, offset = np.iinfo(code), zero or 0
        if extent.low == limits.min + offset and extent.high == limits.max + offset:
            if code == "i8":
                raise UserError(
                    f"column {column.name!r} leaves FITS no number for null. Write Parquet or CSV."
                )
            code, limits = "i8", np.iinfo("i8")
        null = limits.min if extent.low > limits.min + offset else limits.max
    return _Field(_CODES[code], np.dtype(f">{code}"), zero, null, escaped)


def _stored(column: Any, field: _Field) -> Array:
    if field.dtype.kind == "S":
        width, text = field.dtype.itemsize, _escaped(column) if field.escaped else column
        padded = pc.ascii_rpad(text.fill_null(""), width, "\0").cast(pa.binary(width))
        return np.frombuffer(padded.buffers()[1] or b"", field.dtype, len(column))
    if field.form == "L":
        return np.asarray(pc.if_else(column, ord("T"), ord("F")).fill_null(0))
    values = np.asarray(column.fill_null(0) if column.null_count else column)
    if field.zero:
        values = (values ^ values.dtype.type(field.zero)).view(field.dtype.newbyteorder("="))
    if not column.null_count:
        return values
    null = np.nan if field.null is None else field.null
    return np.where(np.asarray(column.is_null()), null, values.astype(field.dtype))


def _unit(text: str) -> str:
    """A unit as it is spelt, unless FITS has another way to spell it."""
    with suppress(ValueError, TypeError):
        units.Unit(text, format="fits")
        return text
    with suppress(ValueError, TypeError):
        return str(units.Unit(text).to_string("fits"))
    return _ascii(text)


def _header(schema: pa.Schema, fields: list[_Field], rows: int, texts: Mapping[str, str]) -> bytes:
    cards: dict[str, Any] = {"XTENSION": "BINTABLE", "BITPIX": 8, "NAXIS": 2}
    cards |= {"NAXIS1": sum(field.dtype.itemsize for field in fields), "NAXIS2": rows}
    cards |= {"PCOUNT": 0, "GCOUNT": 1, "TFIELDS": len(fields)}
    for number, (column, field) in enumerate(zip(schema, fields, strict=True), 1):
        name, notes = _ascii(column.name) if field.escaped else column.name, notes_of(column)
        if len(name) + name.count("'") > MAX_VALUE:
            raise UserError(f"FITS cannot hold the long name {name!r}. Write Parquet or CSV.")
        keys = {"TTYPE": name, "TFORM": field.form, "TZERO": field.zero, "TNULL": field.null}
        keys |= {"TUNIT": _unit(notes.get("unit", "")), ESCAPED: field.escaped or None}
        keys["TCOMM"] = _ascii(notes.get("description", ""))
        cards |= {f"{key}{number}": v for key, v in keys.items() if v not in (None, "")}
    header = fits.Header([*cards.items(), ("LONGSTRN", "OGIP 1.0")])
    # TOPCAT shows TCOMM and the comments. astropy takes descriptions from its own YAML.
    comments = []
    for key, text in texts.items():
        comments += textwrap.wrap(_ascii(f"{key}: {text}"), 72, subsequent_indent="  ")
    if texts or any(map(notes_of, schema)):
        named = [f.with_name(cards.get(f"TTYPE{n}", "")) for n, f in enumerate(schema, 1)]
        comments = astropy_header.to_comments(astropy_header.dumped(named, texts)) + comments
    header.extend([("COMMENT", comment) for comment in comments], useblanks=False, end=True)
    return str(fits.PrimaryHDU().header.tostring() + header.tostring()).encode()


def write_table(blocks: Iterator[pa.Table], path: Path, texts: Mapping[str, str]) -> None:
    extents: dict[int, _Extent] = {}
    rows = 0

    def measured() -> Iterator[pa.Table]:
        nonlocal rows
        for block in map(_storable, blocks):
            for at, column in enumerate(block.columns):
                extents.setdefault(at, _Extent()).add(column)
            rows += block.num_rows
            yield block

    # Named as a second unfinished copy, so that `atomic_write` clears it away after a killed job.
    spooled = path.with_stem(f"{path.stem}0")
    try:
        feather.write(measured(), spooled)
        schema = next(feather.read(spooled)).schema
        fields = [_field(column, extents[at]) for at, column in enumerate(schema)]
        with open(path, "wb") as file:
            with no_warnings:
                file.write(_header(schema, fields, rows, texts))
            for block in feather.read(spooled):
                records = np.empty(block.num_rows, [("", field.dtype) for field in fields])
                for at, field in enumerate(fields):
                    records[f"f{at}"] = _stored(block[at].combine_chunks(), field)
                file.write(records.view(np.uint8).data)
            file.write(bytes(-file.tell() % 2880))
    finally:
        spooled.unlink(missing_ok=True)

"""FITS tables. astropy reads the headers; the rows are then read in blocks, in flat memory."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np
from astropy.io import fits

from annzplus.arrays import Array
from annzplus.errors import UserError
from annzplus.io.astropy_header import from_comments, with_header
from annzplus.io.fits_columns import FitsColumn, columns_of, decoded
from annzplus.io.stored import Blocks, Candidate, Options, Request, Stored, choose
from annzplus.io.streams import Stream, opened
from annzplus.process import no_warnings

MAX_HEADER = 10_000_000
MAX_ROW = 10_000_000
PIECE_BYTES = 500_000  # what stays in the cache while each column is picked out of it


@dataclass(frozen=True)
class _Extension:
    number: int
    header: Any
    offset: int

    @property
    def rows(self) -> int:
        return int(self.header["NAXIS2"])


def open_table(path: Path, options: Options) -> Stored:
    with opened(path) as stream, no_warnings:
        tables = list(_tables(stream, options.hdu))
        named = [Candidate(t.number, str(t.header.get("EXTNAME", "")), t.rows) for t in tables]
        chosen = [tables[index] for index in choose(named, options.hdu)]
        if any(table.header["NAXIS1"] > MAX_ROW for table in chosen):
            raise UserError(f"its rows are over {MAX_ROW:,} bytes long, which is the limit.")
        layouts = [columns_of(table.header) for table in chosen]
        comments = [str(comment) for comment in chosen[0].header.get("COMMENT", ())]
    if len({tuple(column.field.name for column in layout) for layout in layouts}) > 1:
        numbers = ", ".join(str(table.number) for table in chosen)
        raise UserError(f"its tables {numbers} differ in columns. Choose one with `hdu`.")
    fields, rows = [column.field for column in layouts[0]], sum(table.rows for table in chosen)
    stored = Stored(fields, rows, partial(_blocks, path, chosen, layouts))
    return with_header(stored, from_comments(comments))


def _tables(stream: Stream, hdu: int | str | None) -> Iterator[_Extension]:
    number = 0
    while (header := _header(stream, number)) is not None:
        offset, size = stream.tell(), header.data_size
        if size < 0:
            raise UserError(f"HDU {number} has a negative size: the file is damaged.")
        if (reached := stream.skip_to(offset + size)) < offset + size:
            raise UserError(
                f"it is truncated: HDU {number} ends at byte {offset + size:,}, "
                f"but the file at {reached:,}. Copy or download it again."
            )
        kind = str(header.get("XTENSION", "")).strip()
        if kind in ("BINTABLE", "A3DTABLE", "TABLE") and not header.get("ZIMAGE"):
            if header.get("ZTABLE"):
                raise UserError("its table is tile-compressed. Run `funpack` on it first.")
            yield _Extension(number, header, offset)
            if hdu == number:
                return
        stream.skip_to(offset + header.data_size_padded)
        number += 1


def _header(stream: Stream, number: int) -> Any:
    blocks = [stream.read(2880)]
    if number and not b"XTENSION".startswith(blocks[0][:8] or b"-"):
        return None
    while len(blocks[-1]) == 2880 and len(blocks) * 2880 < MAX_HEADER:
        if any(blocks[-1].startswith(b"END     ", card) for card in range(0, 2880, 80)):
            # As astropy does on opening a file, since it parses no card that is not ASCII.
            return fits.Header.fromstring(re.sub(rb"[\x80-\xff]", b"?", b"".join(blocks)))
        blocks.append(stream.read(2880))
    if len(blocks[-1]) == 2880:
        raise UserError(f"the header of HDU {number} is over the limit of {MAX_HEADER:,} bytes.")
    raise UserError(f"it is truncated in the header of HDU {number}. Copy or download it again.")


def _blocks(
    path: Path, tables: list[_Extension], layouts: list[list[FitsColumn]], request: Request
) -> Blocks:
    before = 0
    with opened(path) as stream:
        for table, layout in zip(tables, layouts, strict=True):
            wanted = [layout[position] for position in request.positions]
            start = max(request.start - before, 0)
            stop = None if request.stop is None else max(request.stop - before, 0)
            width, heap = table.header["NAXIS1"], cache(partial(_heap, path, table))
            for first, last in replace(request, start=start, stop=stop).ranges(table.rows):
                stream.skip_to(table.offset + first * width)
                picked = _picked(stream, wanted, last - first, width)
                yield [decoded(*pair, heap) for pair in zip(picked, wanted, strict=True)]
            before += table.rows


def _picked(stream: Stream, columns: list[FitsColumn], rows: int, width: int) -> list[Array]:
    picked = [np.empty(rows, column.dtype.newbyteorder("=")) for column in columns]
    step = max(PIECE_BYTES // width, min(4 * len(columns), 20_000_000 // width), 1)
    for first in range(0, rows, step):
        count = min(step, rows - first)
        data = stream.read(count * width)
        if len(data) < count * width:
            raise UserError("it is truncated. Copy or download it again.")
        for values, column in zip(picked, columns, strict=True):
            values[first : first + count] = np.ndarray(
                count, column.dtype, data, column.offset, width
            )
    return picked


def _heap(path: Path, table: _Extension) -> bytes:
    """What follows a table's rows: the values of its columns of varying length."""
    start = table.header.get("THEAP", table.header["NAXIS1"] * table.rows)
    with opened(path) as stream:
        stream.skip_to(table.offset + start)
        return stream.read(max(table.header.data_size - start, 0))

"""HDF5: a group with a dataset per column, as RAIL writes, or one dataset of records."""

from collections import Counter
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import h5py
import numpy as np
import pyarrow as pa

from annzplus.errors import UserError
from annzplus.io.astropy_header import with_header
from annzplus.io.fields import check_count, field
from annzplus.io.stored import Blocks, Candidate, Options, Request, Stored, choose
from annzplus.io.streams import check_growth
from annzplus.io.tables import converted, parts

_ASTROPY = ".__table_column_meta__"


class _DatasetColumn(NamedTuple):
    field: pa.Field
    dataset: str
    part: int  # of the dataset's fields and elements
    rows: int | None  # None if the rows are not in this file


def open_table(path: Path, options: Options) -> Stored:
    if path.stat().st_size < 96:  # the superblock, in which HDF5 states the file's size
        raise UserError("it is truncated. Copy or download it again.")
    with h5py.File(path, "r", locking=False) as file:
        tables: dict[str, list[_DatasetColumn]] = {}
        named = file.get(options.hdu) if isinstance(options.hdu, str) else None
        # A table may have several names. It is listed once, under `hdu` if that is one of them.
        seen: set[Any] = set()
        for item in (named, file):
            if item is not None and item.file == file:
                for table, column in _columns(item, item.name.strip("/"), seen):
                    tables.setdefault(table, []).append(column)
        lengths = {
            name: Counter(c.rows for c in table if c.rows is not None)
            for name, table in tables.items()
        }
        found = [(name, rows.most_common(1)[0][0]) for name, rows in lengths.items() if rows]
        if tables and not found:
            raise _elsewhere(next(iter(tables.values()))[0])
        candidates = [Candidate(number, *table) for number, table in enumerate(found)]
        if isinstance(named, h5py.Dataset) and named.shape and not named.dtype.names:
            # A column stands for those of its group that have its length.
            name, rows = named.parent.name.strip("/"), len(named)
        else:
            _, name, rows = candidates[choose(candidates, options.hdu)[0]]
        header = b"\n".join(file[name + _ASTROPY]).decode() if name + _ASTROPY in file else ""
    # A dataset of another length may be a grid, or a column of other rows. Those go last.
    columns = sorted(tables[name], key=lambda column: column.rows not in (rows, None))
    strays = frozenset(c.field.name for c in columns if c.rows not in (rows, None))
    blocks = partial(_blocks, path, columns, rows)
    return with_header(Stored([c.field for c in columns], rows, blocks, strays=strays), header)


def _columns(item: Any, name: str, seen: set[Any]) -> Iterator[tuple[str, _DatasetColumn]]:
    """The columns at and below an item, each with the name of its table. Links are followed."""
    group, _, leaf = name.rpartition("/")
    if item is None or (isinstance(item, h5py.Dataset) and (item.external or item.is_virtual)):
        yield group, _DatasetColumn(field(leaf), name, 0, None)
        return
    if "pandas_type" in item.attrs:
        raise UserError("it is in pandas's own layout, which holds pickles. Save it as Parquet.")
    is_table = isinstance(item, h5py.Group) or bool(item.dtype.names)
    if name.endswith(_ASTROPY) or (is_table and item.id in seen):
        return
    seen.add(item.id)
    if isinstance(item, h5py.Group):
        for key in item:
            external = isinstance(item.get(key, getlink=True), h5py.ExternalLink)
            child = None if external else item.get(key)
            here = child is not None and child.file == item.file
            yield from _columns(child if here else None, f"{name}/{key}".lstrip("/"), seen)
    elif isinstance(item, h5py.Dataset) and item.shape:
        unit = _text(item.attrs.get("unit", item.attrs.get("units")))
        notes = () if is_table else (unit, _text(item.attrs.get("description")))
        for at, (part, values) in enumerate(_parts(leaf, item[:0])):
            check_count(at)
            varying = h5py.check_vlen_dtype(values.dtype)
            listed = isinstance(varying, np.dtype)
            kind = pa.list_(pa.from_numpy_dtype(varying)) if listed else part.type
            column = _DatasetColumn(field(part.name, kind, *notes), name, at, len(item))
            yield name if is_table else group, column


def _text(value: Any) -> str | None:
    return value.decode(errors="replace") if isinstance(value, bytes) else value


def _parts(name: str, rows: Any) -> list[tuple[pa.Field, Any]]:
    columns = {key: rows[key] for key in rows.dtype.names or ()} or {name: rows}
    return [part for key, column in columns.items() for part in parts(key, column)]


def _values(rows: Any) -> list[Any]:
    plain = rows.ndim == 1 and rows.dtype.kind in "iuf"
    return [rows] if plain else [values for _, values in _parts("", rows)]


def _elsewhere(column: _DatasetColumn) -> UserError:
    return UserError(
        f"its dataset {column.dataset!r} lies in another file, or is a broken link. "
        "Give the file that holds the rows."
    )


def _blocks(path: Path, columns: list[_DatasetColumn], rows: int, request: Request) -> Blocks:
    wanted = [columns[position] for position in request.positions]
    for column in wanted:
        if column.rows is None:
            raise _elsewhere(column)
        if column.rows != rows:
            raise UserError(
                f"its column {column.field.name!r} has {column.rows:,} rows, and the table has "
                f"{rows:,}. For the columns of that length, set `hdu: {column.dataset}`."
            )
    with h5py.File(path, "r", locking=False) as file:
        datasets = {column.dataset: file[column.dataset] for column in wanted}
        check_growth(path.stat().st_size, sum(dataset.nbytes for dataset in datasets.values()))
        for first, last in request.ranges(rows):
            read = {name: _values(dataset[first:last]) for name, dataset in datasets.items()}
            block = [converted(read[column.dataset][column.part]) for column in wanted]
            yield [
                values.cast(column.field.type) if pa.types.is_list(column.field.type) else values
                for values, column in zip(block, wanted, strict=True)
            ]

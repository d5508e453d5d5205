"""Parquet files, read by row group and column."""

from functools import partial
from itertools import takewhile
from pathlib import Path
from urllib.parse import unquote

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from annzplus.arrays import Array
from annzplus.errors import UserError
from annzplus.io.cells import narrowest
from annzplus.io.fields import check_count
from annzplus.io.flat import plain
from annzplus.io.schemas import extended, from_schema, with_notes
from annzplus.io.stored import Blocks, Options, Request, Stored, trimmed
from annzplus.io.streams import check_footer, check_growth

SAMPLE_VALUES = 100_000


def _open(path: Path) -> pq.ParquetFile:
    # Without a buffer, Arrow reads a whole row group at once, and some files are a single one.
    return pq.ParquetFile(path, buffer_size=1 << 20, pre_buffer=False)


def open_table(path: Path, options: Options) -> Stored:
    check_footer(path, b"PAR1")
    with _open(path) as file:
        check_count(file.metadata.num_columns)
        if file.num_row_groups and file.metadata.row_group(0).column(0).file_path:
            raise UserError("it only describes other Parquet files. Give their folder.")
        schema = file.schema_arrow
        fields = [_sized(file, column) for column in schema]
        rows = file.metadata.num_rows
    stored = from_schema(pa.schema(fields, schema.metadata), rows, partial(_blocks, path, schema))
    partitions = list(takewhile(lambda folder: "=" in folder.name, path.absolute().parents))
    if (common := path.absolute().parents[len(partitions)] / "_common_metadata").is_file():
        stored = with_notes(stored, pq.read_schema(common))
    # A folder such as split=train holds a column that its files leave out.
    for folder in takewhile(lambda folder: "=" in folder.name, path.parents):
        key, value = map(unquote, folder.name.split("=", 1))
        if key not in stored.names:
            stored = extended(stored, key, partial(_constant, value))
    return stored


def _constant(value: str, rows: Array) -> pa.Array:
    value = "" if value == "__HIVE_DEFAULT_PARTITION__" else value
    return pa.repeat(narrowest(pa.array([value]))[0], len(rows))


def _sized(file: pq.ParquetFile, column: pa.Field) -> pa.Field:
    """A list as one of fixed size, which saves reading all its rows to find the longest.

    Its first rows must have one length, and every row group that many values for each row.
    """
    if not pa.types.is_list(column.type) or pa.types.is_nested(column.type.value_type):
        return column
    paths = [leaf.path.rsplit(".", 2)[0] for leaf in file.schema]
    groups = [file.metadata.row_group(index) for index in range(file.num_row_groups)]
    if column.name not in paths:
        return column
    at = paths.index(column.name)
    means = {group.column(at).num_values / group.num_rows for group in groups if group.num_rows}
    if len(means) != 1:
        return column
    width = means.pop()
    first = next(file.iter_batches(int(SAMPLE_VALUES / width) + 1, columns=[column.name]))
    if pc.unique(pc.list_value_length(first[0])).to_pylist() != [width]:
        return column
    return column.with_type(pa.list_(column.type.value_type, int(width)))


def _blocks(path: Path, schema: pa.Schema, request: Request) -> Blocks:
    wanted = [schema.field(position) for position in request.positions]
    with _open(path) as file:
        groups = [file.metadata.row_group(index) for index in range(file.num_row_groups)]
        edges = np.cumsum([0] + [group.num_rows for group in groups])
        check_growth(
            path.stat().st_size,
            max(8 * edges[-1] * len(wanted), sum(g.total_byte_size for g in groups)),
        )
        stop = int(edges[-1]) if request.stop is None else request.stop
        needed = np.flatnonzero((edges[1:] > request.start) & (edges[:-1] < stop)).tolist()
        if not needed or not edges[-1]:
            yield [plain(pa.nulls(0, column.type)) for column in wanted]
            return
        names, before = [column.name for column in wanted], int(edges[needed[0]])
        batches = file.iter_batches(request.block_rows, needed, set(names), use_threads=False)
        blocks = ([plain(batch.column(name)) for name in names] for batch in batches)
        yield from trimmed(blocks, request.start - before, stop - before)

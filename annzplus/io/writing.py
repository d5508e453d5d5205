"""Writing a catalogue block by block, as Parquet, FITS or CSV, whole or not at all."""

import base64
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from itertools import chain
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from pyarrow import csv

from annzplus.errors import UserError
from annzplus.files import atomic_write, user_path
from annzplus.io.cells import defused
from annzplus.io.fields import header_of, is_text
from annzplus.io.schemas import records_for

Metadata = Mapping[str, str]


def write(
    blocks: pa.Table | Iterable[pa.Table], path: str | Path, metadata: Metadata | None = None
) -> int:
    """Write a table, or at least one block of one, and give the count of rows.

    The suffix sets the format. A Parquet or FITS file gets the first block's units and
    descriptions, and a header with the texts in its schema's metadata and in `metadata`.
    """
    path, rows = user_path(path), 0
    writer = writer_for(path)

    def counted() -> Iterator[pa.Table]:
        nonlocal rows
        for block in [blocks] if isinstance(blocks, pa.Table) else blocks:
            rows += block.num_rows
            yield block

    with atomic_write(path) as temporary:
        writer(counted(), temporary, metadata or {})
    return rows


def writer_for(path: Path) -> Callable[[Iterator[pa.Table], Path, Metadata], None]:
    """Refuse an unknown suffix, which is best done before any work."""
    if path.suffix.lower() not in _WRITERS:
        raise UserError(f"{path}: the name of an output must end in .parquet, .fits or .csv.")
    return _WRITERS[path.suffix.lower()]


@contextmanager
def parquet_sink(
    path: Path, metadata: Metadata | None = None, compression: str = "snappy"
) -> Iterator[Callable[[pa.Table], None]]:
    """Give a function that appends a block to a Parquet file. The first one sets the schema."""
    with ExitStack() as stack:
        opened: list[tuple[pq.ParquetWriter, pa.Schema]] = []
        longest: dict[str, int] = {}

        def append(block: pa.Table) -> None:
            if not opened:
                # Dictionaries and compression cost most of the time, and do little for floats.
                text = [field.name for field in block.schema if is_text(field.type)]
                packed = {
                    f.name: compression for f in block.schema if not pa.types.is_floating(f.type)
                }
                writer = pq.ParquetWriter(
                    path,
                    block.schema,
                    use_dictionary=text,
                    compression=packed or "none",
                    write_statistics=False,
                    store_schema=False,
                    write_batch_size=16_384,
                )
                opened.append((stack.enter_context(writer), block.schema))
            for name, column in zip(block.column_names, block.columns, strict=True):
                if is_text(column.type):
                    length = pc.max(pc.binary_length(column)).as_py() or 0
                    longest[name] = max(longest.get(name, len("None")), length)
            if block.num_rows:
                opened[0][0].write_table(block)

        yield append
        # The schema is stored last, because astropy wants the length of the longest text in it.
        for writer, schema in opened:
            records = records_for(schema, header_of(schema) | dict(metadata or {}), longest)
            stored = base64.b64encode(schema.with_metadata(records).serialize())
            writer.add_key_value_metadata({**records, "ARROW:schema": stored})


def _parquet(blocks: Iterator[pa.Table], path: Path, metadata: Metadata) -> None:
    with parquet_sink(path, metadata) as append:
        for block in blocks:
            append(block)


def _fits(blocks: Iterator[pa.Table], path: Path, metadata: Metadata) -> None:
    from annzplus.io.fits_writer import write_table  # which loads astropy, as a shard must not

    first = next(blocks)
    write_table(chain([first], blocks), path, header_of(first.schema) | dict(metadata))


def _csv(blocks: Iterator[pa.Table], path: Path, metadata: Metadata) -> None:
    def safe(block: pa.Table) -> pa.Table:
        columns = [defused(column) if is_text(column.type) else column for column in block.columns]
        return pa.Table.from_arrays(columns, defused(pa.array(block.column_names)).to_pylist())

    safe_blocks = map(safe, blocks)
    first = next(safe_blocks)
    with csv.CSVWriter(str(path), first.schema) as writer:
        for block in chain([first], safe_blocks):
            writer.write_table(block)


_WRITERS = {".parquet": _parquet, ".pq": _parquet, ".fits": _fits, ".fit": _fits, ".csv": _csv}

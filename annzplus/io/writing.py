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


def write(
    blocks: pa.Table | Iterable[pa.Table],
    path: str | Path,
    metadata: Mapping[str, str] | None = None,
) -> None:
    """Write a table, or at least one block of one.

    The suffix sets the format. A Parquet or FITS file gets the first block's units and
    descriptions, and a header with the texts in its schema's metadata and in `metadata`.
    """
    writer = writer_for(path := user_path(path))
    rest = iter([blocks] if isinstance(blocks, pa.Table) else blocks)
    with atomic_write(path) as temporary:
        first = next(rest)
        header = header_of(first.schema) | dict(metadata or {})
        writer(first.replace_schema_metadata(header), rest, temporary)


def writer_for(path: Path) -> Callable[[pa.Table, Iterator[pa.Table], Path], None]:
    """Refuse an unknown suffix, which is best done before any work."""
    if path.suffix.lower() not in _WRITERS:
        raise UserError(f"{path}: the name of an output must end in .parquet, .fits or .csv.")
    return _WRITERS[path.suffix.lower()]


@contextmanager
def parquet_sink(path: Path, compression: str = "snappy") -> Iterator[Callable[[pa.Table], None]]:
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
            records = records_for(schema, longest)
            stored = base64.b64encode(schema.with_metadata(records).serialize())
            writer.add_key_value_metadata({**records, "ARROW:schema": stored})


def _parquet(first: pa.Table, rest: Iterator[pa.Table], path: Path) -> None:
    with parquet_sink(path) as append:
        for block in chain([first], rest):
            append(block)


def _fits(first: pa.Table, rest: Iterator[pa.Table], path: Path) -> None:
    from annzplus.io.fits_writer import write_table  # which loads astropy, as a shard must not

    write_table(chain([first], rest), path, header_of(first.schema))


def _csv(first: pa.Table, rest: Iterator[pa.Table], path: Path) -> None:
    def safe(block: pa.Table) -> pa.Table:
        columns = [defused(column) if is_text(column.type) else column for column in block.columns]
        return pa.Table.from_arrays(columns, defused(pa.array(block.column_names)).to_pylist())

    with csv.CSVWriter(str(path), safe(first[:0]).schema) as writer:
        for block in chain([first], rest):
            writer.write_table(safe(block))


_WRITERS = {".parquet": _parquet, ".pq": _parquet, ".fits": _fits, ".fit": _fits, ".csv": _csv}

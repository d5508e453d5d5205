"""Arrow's own file format, which needs no encoding: users' files, and blocks between two passes."""

from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import pyarrow as pa

from annzplus.io.flat import plain
from annzplus.io.schemas import from_schema
from annzplus.io.stored import Blocks, Options, Request, Stored, trimmed
from annzplus.io.streams import check_footer, check_growth


def open_table(path: Path, options: Options) -> Stored:
    check_footer(path, b"ARROW1")
    with pa.OSFile(str(path)) as file:
        schema = pa.ipc.open_file(file).schema
    blocks = partial(_blocks, path, schema.names)
    return from_schema(schema, sum(len(block[0]) for block in blocks(Request([0]))), blocks)


def _blocks(path: Path, names: list[str], request: Request) -> Blocks:
    wanted = [names[position] for position in request.positions]

    def parts() -> Blocks:
        size = 0
        for table in read(path, wanted):
            check_growth(path.stat().st_size, size := size + table.nbytes)
            yield [plain(table[name]) for name in wanted]

    return trimmed(parts(), request.start, request.stop)


def write(blocks: Iterable[pa.Table], path: Path) -> None:
    """Write at least one block. All must have the schema of the first."""
    blocks = iter(blocks)
    first = next(blocks)
    with (
        pa.OSFile(str(path), "wb") as file,
        pa.ipc.new_file(file, first.schema) as writer,
        ThreadPoolExecutor(1) as pool,
    ):
        # One block is written while the next is read.
        writing = pool.submit(writer.write_table, first)
        for block in blocks:
            writing.result()
            writing = pool.submit(writer.write_table, block)
        writing.result()


def read(path: Path, columns: Sequence[str] | None = None) -> Iterator[pa.Table]:
    """The rows in at least one block, with only the columns named."""
    with pa.OSFile(str(path)) as file:
        schema = pa.ipc.open_file(file).schema
        wanted = [at for at, name in enumerate(schema.names) if columns is None or name in columns]
        options = pa.ipc.IpcReadOptions(use_threads=False, included_fields=wanted)
        reader = pa.ipc.open_file(file, options=options)
        for index in range(reader.num_record_batches):
            yield pa.Table.from_batches([reader.get_batch(index)])
        if not reader.num_record_batches:
            yield pa.Table.from_batches([], reader.schema)

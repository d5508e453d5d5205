"""Cut a sample, and write the rows of each side and the summary of how they came about."""

import json
from collections import deque
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack
from functools import partial
from pathlib import Path

import pyarrow as pa

from annzplus.catalogue import sides
from annzplus.catalogue.required_columns import describe
from annzplus.catalogue.sample import distribute
from annzplus.config.samples import Sample
from annzplus.errors import about
from annzplus.files import atomic_write, checksum, write_text
from annzplus.io import feather
from annzplus.io.paths import expand
from annzplus.io.writing import parquet_sink


def run(
    rows: Path,
    counts: Path,
    summary: Path,
    *splits: Path,
    name: str,
    sample: Sample,
) -> None:
    ingested = json.loads(counts.read_bytes())
    with about(f"sample {name!r}: {describe(sample.path)}"), ExitStack() as stack:
        temporaries = [stack.enter_context(atomic_write(path)) for path in splits]
        # Only the IDs would shrink, by little, and text has its dictionary.
        sinks = {
            side: stack.enter_context(parquet_sink(temporary, compression="none"))
            for side, temporary in zip(sides.NAMES, temporaries, strict=True)
        }
        pool = stack.enter_context(ThreadPoolExecutor(1))
        writing: deque[Future[None]] = deque()

        def write(side: str, part: pa.Table) -> None:
            """One block's parts are written while the next is made."""
            writing.append(pool.submit(sinks[side], part))
            if len(writing) > len(sinks):
                writing.popleft().result()

        found = distribute(sample, partial(feather.read, rows), ingested, write)
        for future in writing:
            future.result()
    for file in expand(sample.simulated.path) if sample.simulated else ():
        found["inputs"][str(file)] = checksum(file)
    write_text(summary, json.dumps(found, indent=1))

"""Find the edges of bins that hold equal weight, from a subsample that no shard size affects."""

import json
import math
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pyarrow as pa

from annzplus.arrays import Array
from annzplus.errors import about
from annzplus.evaluation.nz.bins import Picker, sampled_edges
from annzplus.files import write_text
from annzplus.io.reading import blocks, gather
from annzplus.model import tables
from annzplus.survey.columns import Columns
from annzplus.survey.parts import Part
from annzplus.survey.survey import Survey


def run(output: Path, *, survey: Survey) -> None:
    assert survey.equal_bins
    with about(str(survey)):
        parts = survey.sharding.parts
        firsts = np.cumsum([0, *(_rows(survey, part) for part in parts)]).tolist()
        predictor = survey.predictor([-math.inf, math.inf])

        def drawn(
            pick: Picker, columns: Columns, first: int, stream: Iterator[pa.Table]
        ) -> list[Array]:
            found = []
            for block in stream:
                some = block.take(pick(first, len(block)))
                first += len(block)
                for _, rows in tables.blocks(survey.committee, some):
                    one = predictor.predict(rows, columns, 0)
                    pairs = np.stack([one.estimates.columns["z_phot"], one.weight])
                    found.append(pairs[:, one.bin == 0])
            return found

        def passing(pick: Picker) -> Iterator[Array]:
            for part, first in zip(parts, firsts, strict=False):
                columns = survey.columns(part)
                options = columns.kinds() | survey.options(part)
                consume = partial(drawn, pick, columns, first)
                yield from gather(part.path, columns.names(), consume, **options)

        write_text(output, json.dumps(sampled_edges(firsts[-1], survey.equal_bins, passing)[1:-1]))


def _rows(survey: Survey, part: Part) -> int:
    if part.rows is not None:
        return part.rows
    band = survey.photometry.columns()[:1]
    return sum(map(len, blocks(part.path, band, numeric=band, **survey.options(part))))

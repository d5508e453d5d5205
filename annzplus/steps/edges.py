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
from annzplus.evaluation.nz.bins import equal_edges, stride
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
        step, predictor = stride(firsts[-1]), survey.predictor([-math.inf, math.inf])

        def drawn(columns: Columns, first: int, stream: Iterator[pa.Table]) -> list[Array]:
            found = []
            for block in stream:
                some = block.take(np.arange(-first % step, len(block), step))
                first += len(block)
                for _, rows in tables.blocks(survey.committee, some):
                    one = predictor.predict(rows, columns, 0)
                    pairs = np.stack([one.estimates.columns["z_phot"], one.weight])
                    found.append(pairs[:, one.bin == 0])
            return found

        found = []
        for part, first in zip(parts, firsts, strict=False):
            columns = survey.columns(part)
            options = columns.kinds() | survey.options(part)
            found += gather(part.path, columns.names(), partial(drawn, columns, first), **options)
        z_phot, weight = np.concatenate(found, axis=1)
        write_text(output, json.dumps(equal_edges(z_phot, weight, survey.equal_bins)[1:-1]))


def _rows(survey: Survey, part: Part) -> int:
    if part.rows is not None:
        return part.rows
    band = survey.photometry.columns()[:1]
    return sum(map(len, blocks(part.path, band, numeric=band, **survey.options(part))))

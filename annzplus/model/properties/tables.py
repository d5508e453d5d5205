"""From a table of photometry to tables of properties and of draws."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from numbers import Integral
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa

from annzplus.arrays import Array
from annzplus.errors import UserError
from annzplus.io import fields
from annzplus.io.cells import check_ids
from annzplus.model import descriptions, tables
from annzplus.model.properties.fitter import Fitter
from annzplus.model.property_columns import with_header

if TYPE_CHECKING:
    from annzplus.model.committee import Committee

# Draws are made for about so many at a time.
BLOCK_DRAWS = 2**17


def property_table(
    committee: Committee,
    table: pa.Table,
    id: str | None,
    redshift: str | None,
    rest_frame: Sequence[str],
) -> pa.Table:
    """The predictions and properties for an Arrow table of any length."""
    fitter, parts = Fitter(committee, rest_frame), []
    for block, ids, known in _labelled(tables.blocks(committee, table), table, id, redshift):
        rows = committee.photometry.measure(block)
        estimates = fitter.added_to(committee.estimate(rows), rows, known)
        parts.append(tables.prediction_table(committee, estimates.columns, ids))
    return with_header(pa.concat_tables(parts), redshift)


def draw_table(
    committee: Committee,
    table: pa.Table,
    id: str | None,
    redshift: str | None,
    draws: int,
    seed: int,
) -> pa.Table:
    """`draws` consecutive rows for each row of the table."""
    for name, given, least in (("draws", draws, 1), ("seed", seed, 0)):
        if not isinstance(given, Integral) or given < least:
            raise UserError(f"`{name}` must be a whole number of at least {least}, not {given!r}.")
    fitter, parts, size = Fitter(committee), [], max(min(BLOCK_DRAWS // draws, 4096), 1)
    blocks = ((start, table.slice(start, size)) for start in range(0, max(len(table), 1), size))
    for block, ids, known in _labelled(blocks, table, id, redshift):
        rows = committee.photometry.measure(block)
        drawn = fitter.draw(committee.estimate(rows), rows, known, int(draws), int(seed))
        found = {"id": ids.take(np.arange(len(block)).repeat(draws))}
        found |= {name: pa.array(each.ravel(), from_pandas=True) for name, each in drawn.items()}
        schema = [
            fields.field(name, column.type, None, "A draw from the redshift density")
            if name == "redshift"
            else descriptions.field(name, column.type)
            for name, column in found.items()
        ]
        parts.append(pa.table(found, pa.schema(schema, descriptions.header(committee))))
    return with_header(pa.concat_tables(parts), redshift)


def _labelled(
    blocks: Iterator[tuple[int, pa.Table]], table: pa.Table, id: str | None, redshift: str | None
) -> Iterator[tuple[pa.Table, pa.Array, Array | None]]:
    """Each block with its IDs and its known redshifts."""
    if id:
        check_ids(table[id], id)
    for start, block in blocks:
        ids = block[id] if id else pa.array(np.arange(start, start + len(block)))
        yield block, ids, tables.known_redshifts(block[redshift]) if redshift else None

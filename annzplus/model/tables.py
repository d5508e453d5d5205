"""From a table of photometry to a table of predictions, for every interface alike."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from annzplus.arrays import Array, Arrays
from annzplus.catalogue import placeholders
from annzplus.catalogue.photometry import Photometry
from annzplus.catalogue.photometry_check import check_table
from annzplus.catalogue.required_columns import require_bands
from annzplus.config.spelling import as_argument, spelt
from annzplus.errors import UserError
from annzplus.io.cells import check_ids
from annzplus.io.fields import is_number, is_text
from annzplus.io.tables import measured, names_of, to_arrow
from annzplus.model.density import Mixture
from annzplus.model.descriptions import field, header

if TYPE_CHECKING:
    from annzplus.model.committee import Committee

# Values of photometry per block: enough to outweigh Python's overhead, and light on memory.
BLOCK_VALUES = 2**17
_NUMBER = r"^\s*[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?\s*$"


def label_columns(
    names: Sequence[str], photometry: Photometry, id: str | None, redshift: str | None
) -> tuple[str | None, str | None]:
    """Which of a table's columns are the sample's `id` and `redshift`, in any letter case."""

    def find(name: str | None) -> str | None:
        alike = [other for other in names if name and other.casefold() == name.casefold()]
        return name if name in alike else alike[0] if len(alike) == 1 else None

    found, inputs = find(redshift), photometry.columns()
    # `z` and `Z` are as often a band as a redshift, unless all the names have changed their case.
    doubtful = found in ("z", "Z") and found != redshift and {*inputs} <= {*names}
    # The split files carry their IDs in `id`, even where the sample named none.
    return find(id) or find("id"), None if doubtful or found in map(find, inputs) else found


def kept_columns(keep: Iterable[str], id: str | None, redshift: str | None) -> list[str]:
    """Each column to keep once, but for those that the predictions hold under the same name."""
    there = {("id", id), ("z_spec", redshift)}
    return [name for name in dict.fromkeys(keep) if (name, name) not in there]


def checked(
    committee: Committee, table: Any, further: Iterable[str] = (), check: bool = True
) -> pa.Table:
    """The committee's columns of any table, and some `further` ones, past the photometry check."""
    with spelt(as_argument):
        require_bands(committee.photometry, names_of(table), "the table")
        arrow = to_arrow(table, [*committee.photometry.columns(), *further])
        if check:
            check_table(committee.typical, committee.photometry, arrow)
    return arrow


def blocks(committee: Committee, table: pa.Table) -> Iterator[tuple[int, pa.Table]]:
    """Slices of a table and their first rows. An empty table gives one empty slice."""
    size = max(BLOCK_VALUES // max(len(committee.photometry.bands), 1), 4096)
    # Each row holds the components of every class's density.
    size = size * 8 // max(len(committee.roles.with_redshifts), 8)
    for start in range(0, max(table.num_rows, 1), size):
        yield start, table.slice(start, size)


def prediction_table(
    committee: Committee,
    estimates: Arrays,
    ids: Any,
    known: Any = None,
    kept: pa.Table | None = None,
) -> pa.Table:
    """`ids`, the estimates with nulls for NaN, the `known` redshifts and the `kept` columns."""
    columns = {"id": ids} | estimate_columns(committee, estimates)
    if known is not None:
        columns["z_spec"] = _with_nulls(known_redshifts(known))
    fields = [field(name, column.type, committee) for name, column in columns.items()]
    arrays, reserved = list(columns.values()), {*columns, "z_spec"}
    kept = pa.table({}) if kept is None else kept
    for own, column in zip(kept.schema, kept.columns, strict=True):
        name = own.name
        while name in reserved or (name != own.name and name in kept.column_names):
            name += "_input"
        fields.append(own.with_name(name))
        arrays.append(column)
    return pa.Table.from_arrays(arrays, schema=pa.schema(fields, header(committee)))


def estimate_columns(committee: Committee, estimates: Arrays) -> dict[str, pa.Array]:
    """The estimates with nulls for NaN, and each row's class by its name."""
    columns = {name: _with_nulls(values) for name, values in estimates.items()}
    if (index := estimates.get("class_phot")) is not None:
        columns["class_phot"] = pa.array(committee.classes).take(pa.array(index, mask=index < 0))
    return columns


def _with_nulls(values: Array) -> pa.Array:
    return pa.array(values, from_pandas=True)


def known_redshifts(column: Any) -> Array:
    """Known redshifts only come along, so a placeholder or a word is NaN and not an error."""
    if is_text(column.type):
        text = pc.replace_substring(column, ",", ".")
        column = pc.if_else(pc.match_substring_regex(text, _NUMBER), text, None)
    elif not is_number(column.type):
        return np.full(len(column), np.nan)
    z = measured(pa.table({"z": column}), "z")
    return np.where(placeholders.in_redshifts(z) | (z < 0), np.nan, z)


def predict_table(
    committee: Committee,
    table: pa.Table,
    id: str | None,
    redshift: str | None = None,
    keep: Sequence[str] = (),
) -> pa.Table:
    """The predictions for an Arrow table of any length. Without `id` its rows are numbered."""
    keep = kept_columns(keep, id, redshift)
    if id:
        check_ids(table[id], id)
    parts = []
    for start, block in blocks(committee, table):
        estimates = committee.estimate(committee.photometry.measure(block)).columns
        ids = block[id] if id else pa.array(np.arange(start, start + block.num_rows))
        known = block[redshift] if redshift else None
        parts.append(prediction_table(committee, estimates, ids, known, block.select(keep)))
    return pa.concat_tables(parts)


def as_grid(grid: Any) -> Array:
    with suppress(TypeError, ValueError):
        if (redshifts := np.asarray(grid, float)).ndim == 1 and np.isfinite(redshifts).all():
            return redshifts
    raise UserError("the grid must be a flat list of redshifts, as from numpy.linspace.")


def batches(densities: Mixture, grid: Array) -> Iterator[tuple[slice, Mixture]]:
    """Few enough rows at a time that their values on the grid stay in the cache."""
    size = max(BLOCK_VALUES * 2 // max(len(grid), 1), 1)
    for first in range(0, max(len(densities), 1), size):
        rows = slice(first, first + size)
        yield rows, densities.take(rows)


def density_matrix(
    committee: Committee, table: pa.Table, grid: Array, given: str | int | None = None
) -> Array:
    """The (rows, grid) densities of an Arrow table of any length."""
    matrix = np.empty((table.num_rows, len(grid)))
    for start, block in blocks(committee, table):
        densities = committee.densities(committee.photometry.measure(block), given)
        for rows, some in batches(densities, grid):
            matrix[start : start + block.num_rows][rows] = some.pdf(grid)
    return matrix

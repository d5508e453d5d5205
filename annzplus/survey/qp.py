"""Files of densities, written block by block: qp's `interp` ensembles, or the compact form.

qp and RAIL know no nulls, and one NaN spoils every metric and stack that they compute. So here a
row with no estimate gets the training sample's density, and a `zmode` that lies in no bin.
"""

import math
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import h5py
import numpy as np
import pyarrow as pa

from annzplus.arrays import Array, Arrays
from annzplus.io.fields import is_number
from annzplus.model import compact
from annzplus.model.committee import Committee
from annzplus.model.density import grid_edges
from annzplus.model.estimates import Estimates
from annzplus.model.tables import batches

ANCILLARY = ("id", "z_phot", "z_err", "flags", "reliable", "z_mean", "z_median", "z_mode")
COMPACT_ANCILLARY = ("id", "z_phot", "flags", "reliable")
_OF_DENSITIES = {"meta", "pdf_name", "pdf_version", "xvals", "data", "yvals", "ancil", "zmode"}
_OF_DENSITIES |= {*ANCILLARY, "share", "location", "logistic_rate", "normal_rate"}
NO_ZMODE = -1.0
CHUNK_VALUES = 2**17
# The shares of a row's probability that the grid may cut off, and may step over.
CUT_OFF, STEPPED_OVER = 0.01, 0.05


@contextmanager
def opened(path: Path, mode: str) -> Iterator[h5py.File]:
    """An HDF5 file whose failures to write, as on a full disk, are all an `OSError`."""
    # Nobody else knows the file yet, and some cluster file systems have no locks.
    file = h5py.File(path, mode, locking=False, rdcc_nbytes=0)
    try:
        yield file
        file.close()
    except RuntimeError as error:
        raise OSError(f"{path.parent} cannot be written to: {error}") from error
    finally:
        with suppress(RuntimeError, OSError):
            file.close()


def add_densities(
    file: h5py.File, committee: Committee, estimates: Estimates, grid: Array | None
) -> Counter[str]:
    """Append densities, and count the rows that the grid cuts off or steps over.

    Without a grid they are stored as their parameters.
    """
    counts: Counter[str] = Counter()
    if grid is None:
        for name, values in compact.to_columns(estimates.densities).items():
            _append(file, name, values)
        return counts
    if "meta" not in file:
        file["meta/pdf_name"] = np.array([b"interp"])
        file["meta/pdf_version"] = np.array([0])
        file["meta/xvals"] = grid[None]
    z_phot, fallback = estimates.columns["z_phot"], prior(committee, grid)
    for rows, some in batches(estimates.densities, grid):
        values = some.pdf(grid)
        held = values @ widths(grid)
        _append(file, "data/yvals", filled(values, z_phot[rows], grid, fallback).astype(np.float32))
        if len(doubtful := np.flatnonzero(np.abs(held - 1) > CUT_OFF)):
            some = some.take(doubtful)
            low, high = (some.cdf(np.full(len(doubtful), z)) for z in grid[[0, -1]])
            counts["below"] += int((low > CUT_OFF).sum())
            counts["above"] += int((1 - high > CUT_OFF).sum())
            counts["coarse"] += int((np.abs(held[doubtful] - (high - low)) > STEPPED_OVER).sum())
    return counts


def widths(grid: Array) -> Array:
    """Each point's weight in the trapezoid rule."""
    return np.diff(grid_edges(grid))


def prior(committee: Committee | None, grid: Array) -> Array:
    """The density of the training sample's redshifts on the grid, or a flat one without any."""
    shares = widths(grid)
    if committee and (held := committee.held_out_redshifts):
        levels = np.linspace(0, 1, 41)
        quantiles = np.quantile(held.redshifts[2], levels)
        # The trace of a flat density serves a grid that misses the sample altogether.
        shares = np.diff(np.interp(grid_edges(grid), quantiles, levels)) + 1e-6 * shares
    return np.asarray(shares / shares.sum() / widths(grid))


def filled(values: Array, z_phot: Array, grid: Array, fallback: Array) -> Array:
    """Give every row a density that qp can divide by its integral, in place.

    One that lies wholly between two points, or beyond the grid, is put on the nearest point.
    """
    values[np.isnan(z_phot)] = fallback
    missed = np.flatnonzero(values.max(axis=1) < 1e-30)
    nearest = np.searchsorted(grid_edges(grid)[1:-1], z_phot[missed])
    values[missed, nearest] = 1 / widths(grid)[nearest]
    return values


def ancillary(predictions: pa.Table, names: Iterable[str] = ANCILLARY) -> Arrays:
    """Some columns as HDF5 can hold them, and `zmode`, where RAIL looks for a point estimate."""
    arrays = {
        name: storable(predictions[name]) for name in names if name in predictions.schema.names
    }
    return arrays | {"zmode": np.nan_to_num(arrays.get("z_mode", arrays["z_phot"]), nan=NO_ZMODE)}


def add_ancillary(file: h5py.File, predictions: pa.Table) -> None:
    """Append the IDs and point estimates, after the block's densities."""
    if "meta" in file:
        for name, values in ancillary(predictions).items():
            _append(file, f"ancil/{name}", values)
    else:
        for name in COMPACT_ANCILLARY:
            _append(file, name, storable(predictions[name]))


def replace_ancillary(path: Path, predictions: Iterable[pa.Table]) -> None:
    with opened(path, "r+") as file:
        for name in ["ancil"] if "meta" in file else COMPACT_ANCILLARY:
            del file[name]
        for block in predictions:
            add_ancillary(file, block)


def storable(column: Any) -> Array:
    """HDF5 has no nulls: a float has NaN, an integer all bits set, and text is empty."""
    if pa.types.is_integer(column.type) and column.null_count:
        column = column.fill_null(~np.dtype(str(column.type)).type(0))
    if is_number(column.type) or (column.type == pa.bool_() and not column.null_count):
        return np.asarray(column.to_numpy(zero_copy_only=False))
    text = column if column.type == pa.binary() else column.cast(pa.string()).cast(pa.binary())
    return np.array(text.fill_null(b"").to_numpy(zero_copy_only=False), bytes)


def _append(file: h5py.File, name: str, values: Array) -> None:
    if name not in file:
        width = values.shape[1:]
        # HDF5 pads the last chunk, so long ones would swell a small part's file.
        rows = max(math.ceil(len(values) / 8), 64)
        chunks = (min(rows, CHUNK_VALUES // math.prod(width)), *width)
        file.create_dataset(name, (0, *width), values.dtype, maxshape=(None, *width), chunks=chunks)
    elif values.itemsize > file[name].dtype.itemsize:
        # qp decodes only text of a fixed width, so a longer ID widens those before it.
        file.move(name, "narrow")
        narrow = file["narrow"]
        for first in range(0, max(len(narrow), 1), CHUNK_VALUES):
            _append(file, name, narrow[first : first + CHUNK_VALUES].astype(values.dtype))
        del file["narrow"]
    dataset = file[name]
    dataset.resize(len(dataset) + len(values), axis=0)
    if len(values):
        dataset[-len(values) :] = values.astype(dataset.dtype, copy=False)


def lost_to_densities(path: Path) -> str | None:
    """What a file holds that would be lost if densities replaced it."""
    names: list[str] = []
    with suppress(OSError), opened(path, "r") as file:
        file.visit(lambda name: names.append(name.rpartition("/")[2]))
    if "z_phot" not in names:
        return "holds something other than annzplus's densities"
    return next((f"has the column {name!r}" for name in names if name not in _OF_DENSITIES), None)

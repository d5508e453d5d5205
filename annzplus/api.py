"""Applying a committee or its file to a table in memory, and saving the results."""

import os
from collections.abc import Iterable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from annzplus.arrays import Array
from annzplus.errors import UserError
from annzplus.files import protect_contents, user_path
from annzplus.io.reading import read
from annzplus.io.writing import write, writer_for
from annzplus.model import compact
from annzplus.model.committee import Committee, opened
from annzplus.model.density import Mixture
from annzplus.model.frames import from_frame
from annzplus.survey.overwriting import lost_to_table

if TYPE_CHECKING:
    import pandas as pd


def predict(
    committee: Committee | str | Path,
    table: Any,
    *,
    keep: str | Iterable[str] | None = None,
    check: bool = True,
) -> "pd.DataFrame":
    """Estimate each row's redshift, with a committee or its file.

    Parameters
    ----------
    committee : Committee, str or Path
        A committee, or the path of one.
    table, keep, check
        As for `Committee.predict`.

    Returns
    -------
    DataFrame
        The prediction columns, a row per row.

    Examples
    --------
    >>> list(annzplus.predict(committee, galaxies))[:4]
    ['id', 'z_phot', 'z_err', 'flags']
    """
    return opened(committee).predict(table, keep=keep, check=check)


def pdf(
    committee: Committee | str | Path,
    table: Any,
    grid: Any,
    *,
    given: str | int | None = None,
    check: bool = True,
) -> Array:
    """Evaluate each row's probability density in redshift, with a committee or its file.

    Parameters
    ----------
    committee : Committee, str or Path
        A committee, or the path of one.
    table, grid, given, check
        As for `Committee.pdf`.

    Returns
    -------
    array
        The (rows, len(grid)) densities.

    Examples
    --------
    >>> annzplus.pdf(committee, galaxies, [0.1, 0.2]).shape
    (600, 2)
    """
    return opened(committee).pdf(table, grid, given=given, check=check)


def densities(source: Any) -> Mixture:
    """Open compact densities, which a catalogue with `pdf: {compact: true}` writes.

    Parameters
    ----------
    source : str, Path or table
        A file `pdf-*.hdf5` or a glob of them, or any of the rows that `annzplus.read` gives of one.

    Returns
    -------
    Mixture
        Its `pdf(grid)` gives the (rows, len(grid)) densities, as `Committee.pdf` would, and its
        `cdf(z)` each row's probability below one redshift or below its own. `take(rows)` selects.
        A row with no estimate holds NaN.

    Examples
    --------
    >>> found = annzplus.densities("results/catalogues/survey/pdf-*.hdf5")  # doctest: +SKIP
    >>> beyond_one = 1 - found.cdf(1.0)  # doctest: +SKIP
    """
    return compact.from_columns(read(source) if isinstance(source, str | Path | list) else source)


def save(result: Any, path: str | Path, *, overwrite: bool = False) -> None:
    """Write a committee to its file, or a table as Parquet, FITS or CSV, whole or not at all.

    Predictions keep their columns' descriptions and units, and a header that says what the flags
    mean and which committee made them. CSV has no place for these.

    Parameters
    ----------
    result : Committee, DataFrame, astropy Table, Arrow table or dict of arrays
        What to write.
    path : str or Path
        The file. A table's ends in `.parquet`, `.fits` or `.csv`.
    overwrite : bool
        Let a table replace any file. By default it replaces only an earlier version of itself, so
        that neither a catalogue nor a column that you added to a prediction is lost.

    Examples
    --------
    >>> annzplus.save(committee.predict(galaxies), "estimates.fits")
    """
    if not isinstance(path, str | os.PathLike):
        raise UserError("save takes the committee or the table first, and then the path.")
    path = user_path(path)
    if isinstance(result, Committee):
        return result.save(path)
    writer_for(path)
    table = from_frame(result)
    if not overwrite:
        lost = partial(lost_to_table, names=table.column_names, rows=table.num_rows)
        protect_contents(path, lost, "Choose another name, or pass `overwrite=True`.")
    write(table, path)
    return None

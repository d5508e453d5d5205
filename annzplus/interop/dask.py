"""Predictions for a Dask DataFrame or an LSDB catalogue, a partition at a time.

It needs the extra `dask`. Only the methods that the two share are called, so neither is imported.
"""

from collections.abc import Iterable
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa

from annzplus.catalogue.description import CHECKED_ROWS
from annzplus.errors import UserError
from annzplus.io.fields import locate
from annzplus.model import tables
from annzplus.model.committee import Committee, opened

# The check stops reading at so many partitions, however few rows they hold.
CHECKED_PARTITIONS = 20


def predict(
    committee: Committee | str | Path,
    catalogue: Any,
    keep: str | Iterable[str] = (),
    properties: bool = False,
    *,
    check: bool = True,
) -> Any:
    """Estimate each row's redshift lazily. It is `annzplus.interop.dask.predict`.

    The photometry is checked once, at this call, on the first partitions. Nothing else is read
    until the result is computed or written.

    Parameters
    ----------
    committee : Committee, str or Path
        A committee, or its file.
    catalogue : dask.dataframe.DataFrame or lsdb.Catalog
        It has the committee's columns. Dask carries no units, so fluxes must be in the
        committee's, or in that of `Committee.with_photometry`.
    keep : list of str, optional
        Columns to copy into the result. An LSDB catalogue always keeps its coordinates.
    properties : bool
        Add the columns of `Committee.properties`.
    check : bool
        Raise `UserError` if the photometry plainly differs from the training sample's.

    Returns
    -------
    dask.dataframe.DataFrame or lsdb.Catalog
        The columns of `Committee.predict`, with the same partitions and index. Without a column
        of IDs, `id` is the index.

    Examples
    --------
    >>> from annzplus.interop.dask import predict
    >>> catalogue = lsdb.open_catalog("objects")  # doctest: +SKIP
    >>> predict(committee, catalogue).write_catalog("redshifts")  # doctest: +SKIP
    """
    committee = opened(committee)
    if not hasattr(catalogue, "map_partitions"):
        raise UserError(
            f"give a Dask DataFrame or an LSDB catalogue, not a {type(catalogue).__name__}. For a "
            "table in memory, call `committee.predict`."
        )
    keep, names = [keep] if isinstance(keep, str) else list(keep), list(catalogue.columns)
    if structure := getattr(catalogue, "hc_structure", None):
        keep += [structure.catalog_info.ra_column, structure.catalog_info.dec_column]
    labels = tables.label_columns(names, committee.photometry, committee.id, committee.redshift)
    wanted = [*committee.photometry.columns(), *keep, *filter(None, labels)]
    catalogue = catalogue[[names[at] for at in sorted({*locate(wanted, names, "the catalogue")})]]
    first = _first_rows(catalogue, CHECKED_ROWS if check else 0)
    tables.checked(committee, first, check=check)
    each = partial(_predicted, committee, keep, labels[0], properties)
    empty = each(first[:0])
    found = catalogue.map_partitions(each, meta=empty)
    if getattr(catalogue, "margin", None) is not None:
        found.margin = catalogue.margin.map_partitions(each, meta=empty)
    return found


def _first_rows(catalogue: Any, rows: int) -> pd.DataFrame:
    parts: list[pd.DataFrame] = []
    for number in range(min(catalogue.npartitions, CHECKED_PARTITIONS)):
        parts.append(catalogue.partitions[number].compute(progress_bar=False))
        if sum(map(len, parts)) >= rows:
            break
    return pd.concat(parts)


def _predicted(
    committee: Committee, keep: list[str], id: str | None, properties: bool, part: pd.DataFrame
) -> pd.DataFrame:
    """One partition's predictions, whose types must not depend on its values."""
    found = committee.predict(part, keep=keep, check=False)
    # Rows that were numbered in each partition would repeat.
    found["id"] = part[id].array if id else part.index.array
    if committee.classes:
        kind = pd.ArrowDtype(pa.array(committee.classes).type)
        found["class_phot"] = found["class_phot"].astype(kind)
    if properties:
        more = committee.properties(part, check=False).drop(columns="id")
        found = found.assign(**{name: more[name].array for name in more})
    found.attrs.clear()
    return found

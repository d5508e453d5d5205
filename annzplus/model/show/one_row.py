"""From a user's table of one row to the galaxy to draw."""

from __future__ import annotations

import warnings
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from astropy.table import Row, Table

from annzplus.errors import UserError
from annzplus.io.cells import check_ids
from annzplus.io.tables import names_of
from annzplus.model import frames, tables
from annzplus.model.show.galaxy import (
    TRAIN_AGAIN,
    Galaxy,
    as_redshifts,
    galaxy_of,
    lacks_models,
    written_ids,
)

if TYPE_CHECKING:
    from annzplus.model.committee import Committee


def galaxy_in(committee: Committee, table: Any, redshifts: Any, check: bool) -> Galaxy:
    """The `table` may also be what indexing a DataFrame or an astropy table by one number gives."""
    if isinstance(table, pd.Series):
        table = table.to_frame().T.infer_objects()
    elif isinstance(table, Row):
        table = Table(table)
    photometry = committee.photometry
    id, known = tables.label_columns(names_of(table), photometry, committee.id, committee.redshift)
    id = id or frames.index_name(table)
    row = tables.checked(committee, table, filter(None, [id, known]), check)
    if len(row) != 1:
        raise UserError(
            f"`show` draws one object, and the table has {len(row):,} rows. Choose one, as in "
            "table[table['id'] == 7]."
        )
    if lacks_models(committee):
        warnings.warn(TRAIN_AGAIN, stacklevel=3)
    name = ""
    if id:
        check_ids(row[id], id)
        name = written_ids(row[id])[0].as_py()
    z_spec = tables.known_redshifts(row[known])[0] if known else np.nan
    return galaxy_of(committee, photometry.measure(row), name, z_spec, as_redshifts(redshifts))

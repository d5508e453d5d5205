"""Other people's photometric redshifts for a sample's rows."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from annzplus.arrays import Array
from annzplus.catalogue import placeholders, required_columns
from annzplus.catalogue.crossmatch import look_up
from annzplus.config.root import Config
from annzplus.config.study import External
from annzplus.errors import about
from annzplus.io.tables import numbers

# An estimate may dip a little below zero. Past these, it stands for a failure: -1, -99, 99.
LOWEST, HIGHEST = -0.9, 30


def check(config: Config) -> None:
    """Refuse an external catalogue that is missing, or lacks a column, before any job runs."""
    for name, external in config.external.items():
        if not (join := external.join):
            continue
        wanted = [required_columns.RequiredColumn("column", external.column)]
        if join.id:
            wanted.append(required_columns.RequiredColumn("join.id", join.id))
        for sample in filter(lambda one: name in config.comparisons(one), config.samples):
            position = () if join.id else join.position or config.samples[sample].position or ()
            wanted += [
                required_columns.RequiredColumn("join.position", column) for column in position
            ]
        with about(f"external {name!r}"):
            required_columns.require_in_files(wanted, join)


def external_redshifts(
    rows: pa.Table, external: External, position: Sequence[str] | None
) -> tuple[Array, str]:
    """A redshift or NaN for each of a sample's rows, and a sentence on where they came from."""
    column, join = external.column, external.join
    source, matched = f"the column {column} of the sample's {rows.num_rows:,} rows", rows.num_rows
    if join:
        match, other = look_up(
            rows.select(["id"] if join.id else position), join, [column], [column]
        )
        rows, counts = match.aligned(other), match.counts()
        how = "by ID" if join.id else f"within {join.radius:g} arcsec"
        matched = counts["matched"]
        source = (
            f"the column {column} of {required_columns.describe(join.path)}, "
            f"matched {how}. Of the "
            f"sample's {rows.num_rows:,} rows, {matched:,} were matched, {counts['unmatched']:,} "
            f"had no candidate, and {counts['ambiguous']:,} were ambiguous"
        )
    z_phot = numbers(rows, column)
    usable = (z_phot > LOWEST) & (z_phot < HIGHEST) & ~placeholders.among(z_phot, external.missing)
    if blank := matched - int(usable.sum()):
        source += f". {blank:,} held a placeholder or nothing"
    return np.where(usable, z_phot, np.nan), source + "."

"""Each band's offset from the training sample."""

from collections.abc import Iterator

import numpy as np

from annzplus.arrays import Array
from annzplus.catalogue.fluxes import fainter
from annzplus.model.coverage.novelty import ROWS_PER_CLUSTER
from annzplus.model.coverage.offsets import Offset, band_offsets
from annzplus.model.flagging import FEWEST_LABELS
from annzplus.report.blocks import Block, Column, Row, Table, Text, Warn
from annzplus.report.catalogue.results import CatalogueResults
from annzplus.report.sections.common import named
from annzplus.report.tables import number

OFFSET = Column("offset", "Offset from the training sample (mag)", "+.3f")
OWN = Column("zero_point", "Zero point against the templates (mag)", "+.3f")
SAMPLES = Column("sample_zero_point", "That of the training sample", "+.3f")
UNJUDGED = (
    "The bands could not be compared with the training sample's. That needs 50 rows that are as "
    "bright as the sample, in two bands, and a committee that annzplus trained."
)


def blocks(results: CatalogueResults) -> Iterator[Block]:
    committee, bands = results.committee, results.bands
    # A committee does not say how many rows its coverage was fitted to, but it was no fewer.
    clusters = len(committee.coverage.clusters)
    labels = max(ROWS_PER_CLUSTER * clusters * (clusters > 1), len(results.labels[0]))
    found = band_offsets(committee.coverage, results.bright, max(labels, FEWEST_LABELS))
    if np.isnan(found.sizes).all():
        yield from [Text(UNJUDGED)] if bands else []
        return
    for offset, rival in found.clear:
        yield Warn(_warning(results, offset, rival))
    rows: list[Row] = [
        {named("band"): band, OFFSET: float(size)}
        for band, size in zip(bands, found.sizes, strict=True)
    ]
    caption = (
        "How much fainter each band is than the training sample leads one to expect from the other "
        f"bands, in {len(results.bright):,} random rows that are as bright as the sample. Another "
        "selection of galaxies can give up to about 0.05 mag. An offset that all the bands share "
        "cannot be seen."
    )
    yield Table("offsets", caption, rows)


def _warning(results: CatalogueResults, offset: Offset, rival: Offset | None) -> str:
    def described(offset: Offset) -> str:
        side = "fainter" if offset.size > 0 else "brighter"
        return f"{results.bands[offset.band]} is {abs(offset.size):.2f} mag {side}"

    text = f"The band {described(offset)} than in the training sample, for the same galaxies."
    if rival:
        text += f" The colours fit nearly as well if instead {described(rival)}."
    if np.isfinite(moved := _moved(results, offset.size * np.eye(len(results.bands))[offset.band])):
        text += f" That moves the redshifts by {number(moved, '+.3f')} in the median."
    return text + " Check its zero point, its correction for dust and its filter."


def _moved(results: CatalogueResults, offsets: Array) -> float:
    """By how much the offsets have moved the redshifts."""
    committee, rows = results.committee, results.bright
    if not committee.has_redshifts:
        return np.nan
    now, undone = (committee.estimate(r).columns["z_phot"] for r in (rows, fainter(rows, -offsets)))
    return float(np.nanmedian(now - undone))

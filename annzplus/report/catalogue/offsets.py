"""Each band's offset from the training sample, and its zero point against the templates."""

from collections.abc import Iterator

import numpy as np

from annzplus.arrays import Array
from annzplus.catalogue.fluxes import fainter
from annzplus.errors import UserError
from annzplus.model.coverage.novelty import ROWS_PER_CLUSTER
from annzplus.model.coverage.offsets import OFFSETS, Offset, band_offsets
from annzplus.model.flagging import FEWEST_LABELS
from annzplus.report.blocks import Block, Column, Row, Table, Text, Warn
from annzplus.report.catalogue.results import CatalogueResults
from annzplus.report.sections.common import named
from annzplus.report.tables import number

BAND, OFFSET = named("band"), Column("offset", "Offset from the training sample (mag)", "+.3f")
OWN = Column("zero_point", "This catalogue (mag)", "+.3f")
TRAINED = Column("sample_zero_point", "The training sample (mag)", "+.3f")
UNJUDGED = (
    f"The bands could not be compared with the training sample's. That needs {OFFSETS.fewest_rows} "
    "rows that are as bright as the sample, in two bands, and a committee that annzplus trained."
)
# The most galaxies that the templates are fitted to, which sets the time.
FITTED_ROWS = 600


def blocks(results: CatalogueResults) -> Iterator[Block]:
    committee, bands = results.committee, results.bands
    # A committee does not say how many rows its coverage was fitted to, but it was no fewer.
    clusters = len(committee.coverage.clusters)
    labels = max(ROWS_PER_CLUSTER * clusters * (clusters > 1), len(results.labels))
    found = band_offsets(committee.coverage, results.bright, max(labels, FEWEST_LABELS))
    if np.isnan(found.sizes).all():
        yield from [Text(UNJUDGED)] if bands else []
        return
    clear = np.zeros(len(bands))
    for offset, rival in found.clear:
        clear[offset.band] = offset.size
        yield Warn(_warning(results, offset, rival))
    rows: list[Row] = [
        {BAND: band, OFFSET: size} for band, size in zip(bands, found.sizes.tolist(), strict=True)
    ]
    caption = (
        "How much fainter each band is than the training sample leads one to expect from the other "
        f"bands, in {len(results.bright):,} random rows that are as bright as the sample. Another "
        "selection of galaxies can give about 0.05 mag. An offset that all the bands share cannot "
        "be seen."
    )
    yield Table("offsets", caption, rows)
    yield from _against_templates(results, clear)


def _warning(results: CatalogueResults, offset: Offset, rival: Offset | None) -> str:
    def described(offset: Offset) -> str:
        side = "fainter" if offset.size > 0 else "brighter"
        return f"{results.bands[offset.band]} is {abs(offset.size):.2f} mag {side}"

    text = f"The band {described(offset)} than in the training sample, for the same galaxies."
    if rival:
        text += f" The colours fit nearly as well if instead {described(rival)}."
    if results.committee.has_redshifts:
        rows, undoing = results.bright, -offset.size * np.eye(len(results.bands))[offset.band]
        estimates = map(results.committee.estimate, (rows, fainter(rows, undoing)))
        moved = np.subtract(*(one.columns["z_phot"] for one in estimates))
        text += (
            f" That moves a redshift by typically {np.nanmedian(np.abs(moved)):.3f}, and their "
            f"mean by {number(float(np.nanmean(moved)), '+.3f')}."
        )
    return text + " Check its zero point, its correction for dust and its filter."


def _against_templates(results: CatalogueResults, clear: Array) -> Iterator[Block]:
    """The fit starts from the `clear` offsets, which would otherwise pass into the redshifts."""
    committee, roles = results.committee, results.committee.roles
    if not (record := committee.template_record) or not record.state:
        return
    # Imported here, because a report without templates need not wait for SciPy.
    from annzplus.model.teaching.zero_points import zero_points

    rows = fainter(results.bright, -clear)
    columns = committee.estimate(rows).columns
    galaxy = np.isin(columns["class_phot"], roles.galaxies) if committee.classes else True
    chosen = np.flatnonzero(columns["reliable"] & galaxy)[:FITTED_ROWS]
    if len(chosen) < OFFSETS.fewest_rows:
        yield Text("There are too few reliable galaxies to fit zero points to the templates.")
        return
    try:
        found = zero_points(record, results.bands, rows.take(chosen), columns["z_phot"][chosen])
    except UserError as error:
        yield Text(f"No zero points were fitted to the templates, as {error}")
        return
    yield Table(
        "zero-points",
        f"How much fainter each band is than the templates, fitted to {len(chosen):,} galaxies at "
        "their z_{phot}. The committee allows for the training sample's zero points, so only a "
        "difference between the columns matters.",
        [
            {BAND: band, OWN: float(own), TRAINED: float(trained)}
            for band, own, trained in zip(results.bands, found[0] + clear, found[1], strict=True)
        ],
    )

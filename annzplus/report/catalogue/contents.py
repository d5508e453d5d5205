"""What a catalogue holds: its redshifts, classes and masses, and where they lie on the sky."""

from collections.abc import Iterator

import numpy as np

from annzplus.report.blocks import Block, Figure, Panel, Row, Table, Text, panel
from annzplus.report.catalogue.reliability import SHARE
from annzplus.report.catalogue.results import CatalogueResults
from annzplus.report.figures import catalogues, points
from annzplus.report.sections import tomography
from annzplus.report.sections.common import ROWS, named
from annzplus.survey.overview import STEPS

# A subscript would start Matplotlib's parser of mathematics, which takes a seventh of the job.
WIDE, Z_PHOT = (4.0, 2.6), "Photometric redshift"


def redshifts(results: CatalogueResults) -> Iterator[Block]:
    if not results.committee.has_redshifts or not np.isfinite(results.z_phot).any():
        return
    z_phot, cells, top = results.z_phot, results.cells, results.highest_label
    along = z_phot, results.reliable, cells, Z_PHOT, top
    panels = [panel(catalogues.counts, *along, step=STEPS["z_phot"])]
    caption = "The rows by z_{phot}"
    if np.isfinite(z_phot + results.magnitude).any():
        axes = {results.magnitude_name: results.magnitude, Z_PHOT: z_phot}
        steps, ends = (STEPS["magnitude"], STEPS["z_phot"]), (results.faint_end, top)
        panels.append(panel(catalogues.plane, axes, steps, cells, ends))
        caption += ", and by magnitude too"
    caption += (
        ". Dotted lines are where 99% of the labels end. A histogram of z_{phot} is narrower than "
        "the true n(z)" + ("." if results.catalogue.bins else ", which `bins` would give.")
    )
    yield Figure("redshifts", caption, panels, 2, WIDE)
    if results.catalogue.bins:
        yield from tomography.bins(results.name, results.folder)


def known_redshifts(results: CatalogueResults) -> Iterator[Block]:
    if not (known := results.overview.known_rows):
        return
    z_phot, z_spec = results.overview.rows("known")
    caption = f"The {known:,} rows that have a known redshift, whether reliable or not"
    caption += f", of which {len(z_spec):,} are drawn at random" * (len(z_spec) < known)
    caption += (
        ". Those that were trained on are left out."
        if results.trained_here
        else ". Any that the committee was trained on flatter the scores."
    )
    caption += " Dashed lines are the outlier limits. Estimates off the scale lie on its edge."
    scatter = panel(points.photoz_against_specz, z_phot, z_spec)
    yield Figure("photoz-specz", caption, [scatter], size=(3.4, 3.4))


def classes(results: CatalogueResults) -> Iterator[Block]:
    if not (names := results.committee.classes):
        return
    keys, counts = results.overview.tallies["classes"]
    rows: list[Row] = []
    for index, name in enumerate(names, 1):
        own, reliable = int(counts[keys >> 1 == index].sum()), counts[keys == 2 * index + 1].sum()
        row: Row = {named("class"): str(name), ROWS: own, SHARE: own / max(results.rows, 1)}
        rows.append(row | {named("reliable", ".1%"): float(reliable / own) if own else None})
    caption = "The rows by their most probable class. A class with no redshift is never reliable."
    yield Table("classes", caption, rows)


def masses(results: CatalogueResults) -> Iterator[Block]:
    if "log_mass" not in results.overview.tallies:
        return
    z_phot, log_mass, reliable, cells = results.overview.histogram("log_mass")
    if (shown := reliable & np.isfinite(z_phot + log_mass)).any():
        axes = {Z_PHOT: z_phot[shown], "log(M / M☉)": log_mass[shown]}
        steps, ends = (STEPS["z_phot"], STEPS["log_mass"]), (results.highest_label, np.inf)
        caption = "Stellar mass against redshift, of the reliable rows."
        plane = panel(catalogues.plane, axes, steps, cells[shown], ends)
        yield Figure("masses", caption, [plane], size=WIDE)


def sky(results: CatalogueResults) -> Iterator[Block]:
    if "sky" not in results.overview.tallies:
        yield Text("For maps, give the catalogue `position: [ra, dec]`.")
        return
    cells, side, sums = results.overview.sky()
    if not cells.size:
        yield Text("No row has a position on the sky. Check the columns of `position`.")
        return
    extent, (rows, reliable, redshift) = catalogues.pixels(cells, side, sums)
    panels: list[Panel] = []
    with np.errstate(invalid="ignore"):
        if results.committee.has_redshifts and reliable.any():
            panels.append(panel(catalogues.sky_map, redshift / reliable, extent, "Mean redshift"))
        unreliable = 100 * (1 - reliable / rows)
    panels.append(panel(catalogues.sky_map, unreliable, extent, "Not reliable (%)"))
    caption = (
        f"The typical cell holds {np.median(rows[rows > 0]):,.0f} rows. The mean redshift is that "
        "of the reliable ones. A pattern that follows the survey's tiles or the Galaxy's dust "
        "points to the photometry."
    )
    yield Figure("sky", caption, panels, 2, WIDE)

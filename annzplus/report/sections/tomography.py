"""The redshift distributions of each catalogue's tomographic bins."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from annzplus.report.blocks import Block, Column, Figure, Section, Table, Warn, panel
from annzplus.report.figures.densities import all_bins
from annzplus.report.sections.common import listing, picked

if TYPE_CHECKING:
    from annzplus.report.results import Run

# Above this share of flagged galaxies, a bin's mean rests noticeably on the densities alone.
MOST_FLAGGED = 0.1
COLUMNS = [
    Column("bin", "Bin"),
    Column("z_low", "z_{phot} from", ".3g"),
    Column("z_high", "to", ".3g"),
    Column("rows", "Rows"),
    Column("outside", "Flagged", ".1%"),
    Column("stars", "Stars", ".1%"),
    Column("mean", "Mean", ".4f"),
    Column("mean_err", "±", ".4f"),
    Column("width", "Width", ".3f"),
    Column("width_err", "±", ".3f"),
    Column("stacked_mean", "Stacked mean", ".4f"),
    Column("spectroscopic_mean", "Spectroscopic mean", ".4f"),
    Column("effective_spectra", "Effective spectra"),
]


def sections(run: "Run") -> Iterator[Section]:
    for name, catalogue in run.config.catalogues.items():
        if catalogue.bins:
            blocks = bins(name, run.output / "catalogues" / name)
            yield Section(f"Redshift distributions of {name}", blocks)


def bins(name: str, folder: Path) -> Iterator[Block]:
    """From the files of n(z) in a catalogue's folder."""
    nz, error = (
        np.genfromtxt(folder / file, delimiter=",", skip_header=1).T
        for file in ("nz.csv", "nz_err.csv")
    )
    means = np.atleast_1d(np.genfromtxt(folder / "nz_means.csv", delimiter=",", names=True))
    means["bin"] = np.arange(len(means))
    if nz[1:].any():
        yield Figure(
            f"nz-{name}",
            "Each bin's n(z), in a band of one standard deviation of its realisations.",
            [panel(all_bins, nz[0], nz[1:], error[1:], tails) for tails in (False, True)],
            columns=2,
            size=(4.0, 2.4),
        )
    patches = int(means["patches"][0])
    yield Table(
        f"nz-means-{name}",
        "Each bin's mean and width, with one standard deviation, and the means of the two "
        "estimates that were combined. "
        + (
            f"The errors include cosmic variance, from {patches} patches of sky."
            if patches > 1
            else "The errors leave out cosmic variance, which needs the sample's position."
        ),
        picked(COLUMNS, means),
    )
    if empty := [f"bin {index}" for index in np.flatnonzero(means["weight"] == 0)]:
        yield Warn(f"In {name}, no galaxy with any weight lies in {listing(empty)}.")
    if lacking := means["lacking"][0]:
        yield Warn(
            f"The labels may lack about {lacking:.0%} of {name}, which has other colours at the "
            "same magnitudes. The errors allow for those galaxies to lie at other redshifts."
        )
    if doubtful := [f"bin {index}" for index in np.flatnonzero(means["outside"] > MOST_FLAGGED)]:
        yield Warn(
            f"In {name}, no spectra vouch for over {MOST_FLAGGED:.0%} of the weight in "
            f"{listing(doubtful)}. The errors are widened for that, but nothing can check them."
        )

"""A predicted catalogue, as the sections of its report ask for it."""

from functools import cached_property

import numpy as np

from annzplus.arrays import Array
from annzplus.model.flags import TEMPLATES
from annzplus.report.magnitudes import magnitude_name, zero_point
from annzplus.survey.overview import faint_end, leading_band
from annzplus.survey.survey import Survey


class CatalogueResults:
    """`flags` holds each value that the column takes, and `counts` how many rows have it.

    `z_phot`, `magnitude`, `reliable` and `cells` describe the filled cells of their histogram.
    """

    def __init__(self, survey: Survey) -> None:
        self.name, self.folder = survey.folders.name, survey.folders.results
        self.catalogue, self.committee = survey.catalogue, survey.committee
        self.trained_here = bool(survey.splits)
        self.overview = survey.overview()
        self.bands = self.committee.photometry.bands
        self.flags, self.counts = self.overview.tallies["flags"]
        self.rows = int(self.counts.sum())
        self.reliable_rows = int(self.counts[self.flags & ~TEMPLATES == 0].sum())
        self.bright = self.overview.photometry("bright", self.committee)
        self.z_phot, magnitude, self.reliable, self.cells = self.overview.histogram("magnitude")
        self.band, zero, self.magnitude_name = leading_band(self.committee), 0.0, ""
        if self.band is not None:
            zero = zero_point(self.bright, self.band) or 0.0
            self.magnitude_name = magnitude_name(self.bright, self.band, self.bands[self.band])
        self.magnitude, self.faint_end = (
            magnitude + zero,
            faint_end(self.committee, self.band) + zero,
        )

    def flagged(self, flag: int) -> int:
        """How many rows have this flag."""
        return int(self.counts[self.flags & flag > 0].sum())

    @cached_property
    def labels(self) -> Array:
        """The known redshifts that the committee keeps of its sample."""
        held = self.committee.held_out_redshifts
        return np.asarray(held.redshifts[2]) if held else np.empty(0)

    @cached_property
    def highest_label(self) -> float:
        """The redshift that 99% of the labels lie below, or infinity if that is unknown."""
        return float(np.quantile(self.labels, 0.99)) if len(self.labels) else np.inf

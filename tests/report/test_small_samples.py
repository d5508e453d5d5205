"""What the page shows of a few dozen galaxies, measured in fluxes."""

import numpy as np
import pytest
from matplotlib.figure import Figure

from annzplus.catalogue.measurements import MEASURED, Measurements
from annzplus.evaluation.binned import point_bins
from annzplus.report.figures.samples import histograms
from annzplus.report.magnitudes import magnitudes
from annzplus.report.sections.accuracy import binned


@pytest.mark.parametrize(
    ("unit", "magnitude"), [("uJy", 21.4), ("nJy", 28.9), ("nanomaggy", 20), ("", -2.5)]
)
def test_fluxes_of_a_known_unit_are_shown_as_ab_magnitudes(unit, magnitude):
    flux, state = np.full((1, 1), 10.0), np.full((1, 1), MEASURED, np.uint8)
    rows = Measurements("flux", flux, flux / 10, state, np.empty((0, 1)), (unit,))
    assert magnitudes(rows, 0) == pytest.approx([magnitude])


@pytest.mark.parametrize(("rows", "panels"), [(33, 0), (100, 1)])
def test_a_lone_bin_is_not_drawn(rows, panels):
    z = np.linspace(0.1, 2, rows)
    bins = {"z": {"model": point_bins(z, 1.01 * z, z)}}
    figure, _ = binned("name", "", bins, ["bias"], ["bias"])
    assert len(figure.panels) == panels


def test_few_rows_get_few_bins():
    ax = Figure().subplots()
    histograms(ax, {"train": np.linspace(0, 1, 100)}, "z")
    assert 10 <= ax.dataLim.ymax <= 11

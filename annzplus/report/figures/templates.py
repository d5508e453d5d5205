"""Figures of the fit of galaxy templates to a sample's photometry."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import LogLocator

from annzplus.arrays import Array
from annzplus.report.style import COLOURS, guide, name_axes

MICRON = 1e4


def _wavelength_axis(ax: Axes, bands: Array, quantity: str) -> None:
    ax.set(xlim=(0.8 * bands.min(), 1.2 * bands.max()), xscale="log")
    ax.xaxis.set_major_locator(LogLocator(subs=(1, 2, 3, 5, 7)))
    ax.xaxis.set_major_formatter("{x:g}")
    ax.minorticks_off()
    name_axes(ax, "Wavelength (µm)", quantity)


def band_offsets(
    ax: Axes, wavelength: Sequence[float], offsets: Sequence[Sequence[float]], quantity: str
) -> None:
    """Each band's (low, middle, high) offset from the templates, at its wavelength in Å."""
    x, (low, middle, high) = np.divide(wavelength, MICRON), np.array(offsets, float).T
    ax.vlines(x, low, high, color=COLOURS[0])
    ax.plot(x, middle, "o", color=COLOURS[0])
    guide(ax, 0)
    _wavelength_axis(ax, x, quantity)

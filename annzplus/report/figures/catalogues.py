"""Figures of a whole catalogue, from the filled cells of its histograms."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LogNorm
from matplotlib.image import AxesImage

from annzplus.arrays import Array
from annzplus.report.style import COLOURS, PALE, name_axes

Extent = tuple[float, float, float, float]
# Axes leave out this share of the rows at each end, so that a few strays do not set the scale.
STRAYS = 0.001
MOST_BARS = 80
# A map's pixels grow until it has at most so many across, and so many rows in the typical one.
MOST_PIXELS, FEWEST_ROWS = 256, 50


def _edges(values: Array, rows: Array, step: float) -> Array:
    """The edges of bars, each of a whole number of the cells whose centres are the `values`."""
    known = np.isfinite(values)
    low, high = np.quantile(
        values[known], [STRAYS, 1 - STRAYS], weights=rows[known], method="inverted_cdf"
    )
    bars = np.clip(np.sqrt(rows.sum()), 15, MOST_BARS)
    width = step * np.ceil((high - low + step) / step / bars)
    return np.asarray(low - step / 2 + width * np.arange(-1, (high - low) // width + 3))


def counts(
    ax: Axes, values: Array, reliable: Array, rows: Array, quantity: str, end: float, step: float
) -> None:
    """All the rows and the reliable ones along a quantity, and the `end` of the labels."""
    edges = _edges(values, rows, step)
    every, good = (np.histogram(values, edges, weights=w)[0] for w in (rows, rows * reliable))
    ax.stairs(every, edges, fill=True, color=PALE, label="all rows")
    ax.stairs(good, edges, color=COLOURS[0], linewidth=1.3, label="reliable")
    ax.axvline(end, color="black", linewidth=0.9, linestyle=":")
    ax.yaxis.set_major_formatter("{x:,.0f}")
    name_axes(ax, quantity, "Rows")


def plane(
    ax: Axes, axes: Mapping[str, Array], steps: Sequence[float], rows: Array, ends: Sequence[float]
) -> None:
    """The rows along two named quantities, and the `ends` of the labels along each."""
    (x_name, x), (y_name, y) = axes.items()
    across, up = _edges(x, rows, steps[0]), _edges(y, rows, steps[1])
    image = np.ma.masked_equal(np.histogram2d(y, x, [up, across], weights=rows)[0], 0)
    extent = across[0], across[-1], up[0], up[-1]
    norm = LogNorm(1, max(image.filled(0).max(), 10))
    shown = ax.imshow(
        image, norm=norm, extent=extent, origin="lower", interpolation="none", aspect="auto"
    )
    ax.axvline(ends[0], color="black", gapcolor="white", linestyle=":")
    ax.axhline(ends[1], color="black", gapcolor="white", linestyle=":")
    ax.set(xlim=extent[:2], ylim=extent[2:])
    name_axes(ax, x_name, y_name, "Rows per cell")
    _key(ax, shown, ",.0f")


def pixels(cells: Array, side: float, sums: Array) -> tuple[Extent, Array]:
    """The extent in degrees and the (sums, Dec, RA) images of cells that hold sums, rows first.

    `cells` is (2, cells), counted from RA = 0 and from the south pole.
    """
    # The map is cut in the widest gap, so that a field across RA = 0 stays whole.
    turn, filled = round(360 / side), np.unique(cells[0])
    gaps = np.diff(filled, prepend=filled[-1] - turn)
    first = filled[gaps.argmax()]
    cells = np.array([cells[0] - turn * (cells[0] >= first) * (first > filled[0]), cells[1]])
    while True:
        corner, shape = cells.min(axis=1), np.ptp(cells, axis=1) + 1
        if shape.max() <= MOST_PIXELS:
            index = np.ravel_multi_index(tuple(cells - corner[:, None])[::-1], shape[::-1])
            images = np.array([np.bincount(index, one, shape.prod()) for one in sums])
            if np.median(images[0, images[0] > 0]) >= FEWEST_ROWS or shape.max() <= 8:
                break
        cells, side = cells // 2, 2 * side
    (ra, dec), (ra_end, dec_end) = side * corner, side * (corner + shape)
    return (ra, ra_end, dec - 90, dec_end - 90), images.reshape(len(sums), *shape[::-1])


def sky_map(ax: Axes, image: Array, extent: Extent, quantity: str) -> None:
    """An image from `pixels`, with east to the left. NaN is no value."""
    low, high = np.nanquantile(image, [0.02, 0.98])
    high = high if high > low else max(np.nanmax(image), low + 0.01)
    shown = ax.imshow(
        image, vmin=low, vmax=high, extent=extent, origin="lower", interpolation="none"
    )
    # A degree of RA is shorter away from the equator.
    ax.set_aspect(1 / max(np.cos(np.radians(np.mean(extent[2:]))), 0.2), adjustable="datalim")
    ax.invert_xaxis()
    ax.xaxis.set_major_formatter(lambda ra, _: f"{ra + 360 * (ra < 0):g}")
    name_axes(ax, "Right ascension (°)", "Declination (°)", quantity)
    _key(ax, shown, ".3g")


def _key(ax: Axes, image: AxesImage, format: str) -> None:
    """A strip of the colours between its two ends. A colour bar would cost as much as the panel."""
    strip = ax.transAxes
    ramp = np.linspace(0, 1, 64)[None]
    key = AxesImage(ax, cmap=image.cmap, extent=(0.62, 0.87, 1.03, 1.07), transform=strip)
    key.set(data=ramp, clip_on=False, interpolation="none")
    ax.add_artist(key)
    for x, side, value in zip((0.61, 0.88), ("right", "left"), image.get_clim(), strict=True):
        ax.text(x, 1.045, f"{value:{format}}", size=8, ha=side, va="center", transform=strip)

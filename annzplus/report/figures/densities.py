"""Figures of redshift densities."""

from collections.abc import Mapping

import numpy as np
from matplotlib.axes import Axes

from annzplus.arrays import Array
from annzplus.report.style import COLOURS, PALE, guide, name_axes, series, steps

PIT_BARS = 20
# The tails of n(z) are shown down to this share of the highest peak.
FAINTEST = 1e-3


def pit_histogram(ax: Axes, pits: Mapping[str, Array]) -> None:
    """Each model's PIT values. Calibrated densities are flat, and too narrow ones make a U.

    The band holds 95% of the bars that calibrated densities would give by chance.
    """
    sizes = []
    for index, (name, pit) in enumerate(pits.items()):
        counts, edges = np.histogram(np.asarray(pit).clip(0, 1), PIT_BARS, (0, 1))
        sizes.append(max(counts.sum(), 1))
        steps(ax, PIT_BARS * counts / sizes[-1], edges, index, name)
    reach = 1.96 * np.sqrt((PIT_BARS - 1) / min(sizes, default=1))
    ax.axhspan(1 - reach, 1 + reach, color=PALE, linewidth=0, zorder=0)
    guide(ax, 1)
    ax.set(xlim=(0, 1), ylim=(0, None))
    name_axes(ax, "PIT: probability below z_{spec}", "Density")


def stacked_densities(ax: Axes, stacks: Mapping[str, tuple[Array, Array]], z_spec: Array) -> None:
    """Each model's (grid, mean density) over the histogram of the true redshifts."""
    z_spec = np.asarray(z_spec)[np.isfinite(z_spec)]
    top = 1.05 * max(float(np.quantile(z_spec, 0.999)), 0.01)
    counts, edges = np.histogram(z_spec, 40, (0, top))
    ax.stairs(counts / (len(z_spec) * edges[1]), edges, fill=True, color=PALE, label="true n(z)")
    for index, (name, (grid, density)) in enumerate(stacks.items()):
        ax.plot(grid, density, **series(index, name, marker=False))
    ax.set_xlim(0, top)
    name_axes(ax, "Redshift", "n(z)")


def galaxy_densities(
    ax: Axes, densities: Mapping[str, tuple[Array, Array]], z_spec: float, title: str = ""
) -> None:
    """One galaxy's (grid, density) under each model, and its true redshift."""
    reach, heights = [z_spec], []
    for index, (name, (grid, density)) in enumerate(densities.items()):
        ax.plot(grid, density, **series(index, name, marker=False))
        if np.nansum(density) > 0:
            heights.append(density.max())
            reach.extend(grid[density > heights[-1] / 200][[0, -1]])
    ax.axvline(z_spec, color="black", linewidth=0.9, label="true redshift")
    room = 0.1 * float(np.ptp(reach)) or 0.05
    ax.set_xlim(max(min(reach) - room, 0), max(*reach, 0) + room)
    # A needle from one model must not flatten the rest.
    ax.set_ylim(0, 1.05 * min(max(heights), 3 * heights[0]) if heights else 1)
    name_axes(ax, "Redshift", "p(z)", title)


def all_bins(ax: Axes, z: Array, nz: Array, error: Array, tails: bool) -> None:
    """The (bins, len(z)) curves in bands of one sigma. `tails` makes the scale logarithmic."""
    floor = FAINTEST * nz.max()
    shown = slice(np.flatnonzero((nz > floor * (1 if tails else 10)).any(axis=0))[-1] + 2)
    z, filled = z[shown], np.flatnonzero(nz.any(axis=1)).tolist()
    for index in filled:
        curve, band = nz[index, shown], error[index, shown]
        look = series(index, f"bin {index}" if len(filled) <= 2 * len(COLOURS) else None)
        ax.fill_between(z, curve - band, curve + band, color=look["color"], alpha=0.25, linewidth=0)
        look.update(marker="", linewidth=1.0)
        ax.plot(z, curve, **look)
    if tails:
        ax.set_yscale("log")
        ax.yaxis.set_major_formatter("{x:g}")
        ax.minorticks_off()
    ax.set_xlim(0, z[-1])
    ax.set_ylim(floor if tails else 0, 1.05 * np.fmax(nz, nz + error).max())
    name_axes(ax, "z", "n(z)", "The tails" if tails else "All bins")

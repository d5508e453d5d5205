"""Draw one galaxy: its photometry over the best models, the residuals, and p(z).

Sizes are given to each artist, so that no setting of the user's Matplotlib changes.
"""

import io
from itertools import cycle
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import LogLocator, MaxNLocator, NullFormatter
from matplotlib.transforms import Bbox

from annzplus.arrays import Array
from annzplus.catalogue.fluxes import POGSON
from annzplus.catalogue.units import MICROJANSKY
from annzplus.model import flags
from annzplus.model.show.galaxy import Bands, Galaxy

# In inches: a journal's two columns, the margins around the axes, and the gap between them.
WIDTH, HEIGHT, GAP = 7.1, 2.9, 0.95
LEFT, BOTTOM, RIGHT, TOP = 0.62, 0.42, 0.08, 0.24
# In points.
LARGE, SMALL = 9, 7.5
# A flux under so many errors is drawn as an upper limit, so many errors above it or above zero.
LIMIT_SIGMAS = 2
# Okabe & Ito's colours, which colour-blind readers can tell apart, and shapes for print in grey.
COLOURS, MARKERS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00"), "sDpPX"
DASHES = ("-", "--", "-.")
GREY = "#777777"
BAR = [(0, 0), (-0.3, 0), (0.3, 0)]
ARROW = [(0, 0), (0, -1), (-0.2, -0.62), (0.2, -0.62), (0, -1), (0, 0)]
REMARKS = {
    flags.OUTSIDE: "unlike the training set",
    flags.NO_ESTIMATE: "no estimate",
    flags.NO_MODEL: "no model galaxy fits",
}
# Names and IDs are no mathematics.
PLAIN: dict[str, Any] = {"parse_math": False, "usetex": False}


class GalaxyFigure(Figure):
    """A notebook displays it, though pyplot does not know of it."""

    def _repr_png_(self) -> bytes:
        image = io.BytesIO()
        self.savefig(image, format="png", dpi=130)
        return image.getvalue()


def figure_of(galaxy: Galaxy) -> Figure:
    # The legend has a line for each solution.
    height = HEIGHT + 0.17 * max(len(galaxy.solutions) - 2, 0)
    figure = GalaxyFigure((WIDTH, height))
    figure.set_layout_engine("none")
    box = Bbox.from_extents(LEFT / WIDTH, BOTTOM / height, 1 - RIGHT / WIDTH, 1 - TOP / height)
    draw(figure.add_axes(box.bounds), galaxy)
    return figure


def draw(ax: Axes, galaxy: Galaxy) -> None:
    """Share the place of `ax` between the photometry, the residuals and p(z)."""
    figure, bands = ax.figure, galaxy.bands
    x, y, width, height = ax.get_position().bounds
    inch = figure.dpi / figure.bbox.width, figure.dpi / figure.bbox.height
    title = f"ID {galaxy.id}" if galaxy.id else ""
    ax.set_title(title, loc="left", y=1, pad=5, fontsize=LARGE, fontweight="bold", **PLAIN)
    last = ax
    if len(galaxy.grid) and bands.names:
        side, gap = 0.27 * width, inch[0] * (GAP if bands.wavelength is not None else 0.6 * GAP)
        last = figure.add_axes((x + width - side, y, side, height))
        _density(last, galaxy)
        width -= side + gap
    last.set_title(_remarks(galaxy), loc="right", y=1, pad=5, fontsize=SMALL, **PLAIN)
    if not bands.names:
        _density(ax, galaxy)
        return
    below = 0.5 * inch[1] if galaxy.solutions else 0.0
    if bands.wavelength is None and _crowded(bands):
        below = min(0.062 * max(map(len, bands.names)) - 0.2, 1.0) * inch[1]
    ax.set_position((x, y + below, width, height - below))
    _photometry(ax, galaxy)
    if galaxy.solutions:
        _residuals(figure.add_axes((x, y, width, below), sharex=ax), galaxy)
        ax.tick_params(labelbottom=False)
        ax.set_xlabel("")


def _remarks(galaxy: Galaxy) -> str:
    columns, remarks = galaxy.columns, []
    if (kind := columns.get("class_phot")) is not None:
        remarks.append(f"class {kind} ({columns[f'p_{kind}']:.0%})")
    remarks += [remark for flag, remark in REMARKS.items() if columns["flags"] & flag]
    flux, error = galaxy.bands.flux, galaxy.bands.error
    if (flux <= LIMIT_SIGMAS * error).any():
        remarks.append(f"limits are {LIMIT_SIGMAS}σ")
    if ((flux <= 0) & np.isnan(error)).any():
        remarks.append("grey arrows: not detected")
    return "; ".join(remarks)


def _photometry(ax: Axes, galaxy: Galaxy) -> None:
    """Fluxes on a logarithmic scale. Magnitudes without filters are shown as they are."""
    bands = galaxy.bands
    flux, error = bands.flux, np.nan_to_num(bands.error)
    x = np.arange(len(flux)) if bands.wavelength is None else bands.wavelength[1]
    detected, faint = flux > LIMIT_SIGMAS * error, flux <= LIMIT_SIGMAS * error
    level = np.where(faint, flux.clip(0, None) + LIMIT_SIGMAS * error, flux)
    drawn = np.concatenate([(level - error * detected)[level > 0], (level + error)[detected]])
    low, high = (drawn.min() / 2, 1.5 * drawn.max()) if len(drawn) else (0.1, 10)
    if galaxy.solutions:
        low = min(low, high / 15)
        # Room for the legend.
        inches = ax.bbox.height / ax.figure.dpi
        high *= (high / low) ** (1 / (inches / (0.17 * len(galaxy.solutions) + 0.08) - 1))

    def place(values: Array) -> Array:
        return values if bands.unit is not None else -POGSON * np.log(values)

    size = 3.8 if len(flux) <= 20 else 2.6
    if bands.wavelength is None:
        _band_axis(ax, bands)
    else:
        _wavelength_axis(ax, bands.wavelength)
        blue, red = bands.wavelength[::2, level > 0]
        ax.hlines(level[level > 0], blue, red, color="black", linewidth=0.5, zorder=4)
    bars = place(flux[detected] + error[detected] * [[-1], [1]])
    ax.vlines(x[detected], *bars, color="black", linewidth=0.8, zorder=4)
    ax.plot(x[detected], place(flux[detected]), "o", color="black", ms=size, mew=0, zorder=5)
    # A non-detection of unknown depth stands at the foot of the axes.
    limits = place(np.where(level > 0, level, low * (high / low) ** 0.1)[faint])
    known = level[faint] > 0
    look: dict[str, Any] = {"linestyle": "", "mew": 0.8, "zorder": 5, "ms": 17}
    ax.plot(x[faint][known], limits[known], marker=BAR + ARROW, color="black", **look)
    ax.plot(x[faint][~known], limits[~known], marker=ARROW, color=GREY, **look)
    _flux_axis(ax, bands, place(np.array([low, high])))
    _models(ax, galaxy, 1.7 * size)


def _models(ax: Axes, galaxy: Galaxy, size: float) -> None:
    keys, labels = [], []
    for index, (z, model) in enumerate(zip(galaxy.redshifts, galaxy.solutions, strict=False)):
        assert galaxy.bands.wavelength is not None
        look = _look(index, mfc="none", mew=0.8, linewidth=0.7)
        line = _look(index, marker="", linewidth=0.7, alpha=0.6 if index else 0.85)
        ax.plot(model.wavelength, model.spectrum, zorder=2 - index / 100, **line)
        ax.plot(galaxy.bands.wavelength[1], model.flux, ls="", ms=size, zorder=3, **look)
        keys.append(Line2D([], [], ms=5, **look))
        fitted = np.isfinite(model.residual).sum()
        label = rf"$z = {z:.{_digits(galaxy)}f}$:  $\chi^2 = {model.chi2:.1f}$ in {fitted} bands"
        mass = rf",  $\log\,M_\ast/M_\odot = {model.log_mass:.2f}$"
        labels.append(label + mass * bool(np.isfinite(model.log_mass)))
    if keys:
        room: dict[str, Any] = {"labelspacing": 0.2, "borderpad": 0.2, "borderaxespad": 0.7}
        box: dict[str, Any] = {"frameon": True, "edgecolor": "none", "framealpha": 0.85}
        ax.legend(keys, labels, loc="upper left", fontsize=SMALL, **room, **box)


def _residuals(ax: Axes, galaxy: Galaxy) -> None:
    """Those beyond the axes are triangles at its edge."""
    assert galaxy.bands.wavelength is not None
    x = galaxy.bands.wavelength[1]
    reach = float(np.clip(np.nanmax(abs(galaxy.solutions[0].residual), initial=0), 4, 12))
    ax.axhspan(-1, 1, color="#e4e4e4", linewidth=0)
    ax.axhline(0, color=GREY, linewidth=0.5)
    for index, model in reversed(list(enumerate(galaxy.solutions))):
        residual, look = model.residual, _look(index, ls="", ms=3, mew=0.7)
        inside = abs(residual) <= reach
        ax.plot(x[inside], residual[inside], mfc="none" if index else look["color"], **look)
        for sign, marker in ((1, "^"), (-1, "v")):
            beyond = x[sign * residual > reach]
            look["marker"] = marker
            ax.plot(beyond, np.full(len(beyond), 1.1 * sign * reach), **look)
    ax.set_ylim(-1.35 * reach, 1.35 * reach)
    ax.set_yticks(np.array([-1, 0, 1]) * round(0.75 * reach))
    _dress(ax, "Observed wavelength (µm)", r"$\Delta f / \sigma$")


def _density(ax: Axes, galaxy: Galaxy) -> None:
    grid, pdf, columns, digits = galaxy.grid, galaxy.pdf, galaxy.columns, _digits(galaxy)
    _dress(ax, "Redshift", "$p(z)$")
    if not len(grid):
        return
    z = columns["z_phot"]
    low, high = (
        columns.get(f"z_{end}68", z + sign * columns["z_err"])
        for end, sign in (("low", -1), ("high", 1))
    )
    ax.fill_between(grid, pdf, color="#e4e4e4", linewidth=0)
    ax.fill_between(grid, pdf, where=(grid >= low) & (grid <= high), color="#b8b8b8", linewidth=0)
    ax.plot(grid, pdf, color="black", linewidth=0.9, zorder=3)
    # With two peaks, z_phot may lie outside the central interval.
    spread = f"^{{{high - z:+.{digits}f}}}_{{{low - z:+.{digits}f}}}"
    labels = [rf"$z_\mathrm{{phot}} = {z:.{digits}f}{spread}$"]
    labels += [f"$z = {other:.{digits}f}$" for other in galaxy.redshifts[1:]]
    if columns.get("z_second") is not None:
        labels[1] += f" ($P = {columns.get('p_second_peak', columns['p_second']):.2f}$)"
    marks = [
        (at, _look(index)["color"], dashes)
        for index, (at, dashes) in enumerate(zip(galaxy.redshifts, cycle(DASHES)))
    ]
    if (z_spec := columns["z_spec"]) is not None:
        marks.append((z_spec, "black", ":"))
        labels.append(rf"$z_\mathrm{{spec}} = {z_spec:.3f}$")
    # The curve and the lines stay below the legend.
    share = max(1 - (0.16 * len(marks) + 0.2) * ax.figure.dpi / ax.bbox.height, 0.3)
    keys = [ax.axvline(at, 0, share, color=c, ls=dashes, linewidth=0.9) for at, c, dashes in marks]
    room: dict[str, Any] = {"labelspacing": 0.3, "handlelength": 1.6, "borderpad": 0.2}
    ax.legend(keys, labels, loc="upper left", fontsize=SMALL, frameon=False, **room)
    ax.set(xlim=grid[[0, -1]], ylim=(0, 1.04 * pdf.max() / share))
    for axis in (ax.xaxis, ax.yaxis):
        axis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
        axis.set_major_formatter("{x:g}")


def _look(index: int, **further: Any) -> dict[str, Any]:
    look = {"color": COLOURS[index % len(COLOURS)], "marker": MARKERS[index % len(MARKERS)]}
    return look | further


def _digits(galaxy: Galaxy) -> int:
    return 3 if (galaxy.columns.get("z_err") or 1) < 0.035 else 2


def _crowded(bands: Bands) -> bool:
    """Whether the bands' names must stand on end."""
    return len(bands.names) * (max(map(len, bands.names)) + 1) > 60


def _band_axis(ax: Axes, bands: Bands) -> None:
    """The bands in their given order. Those that were not observed are named in grey."""
    count, crowded = len(bands.names), _crowded(bands)
    _dress(ax, "" if crowded else "Band", "")
    ax.set_xticks(range(count), bands.names, rotation=90 * crowded, **PLAIN)
    ax.tick_params("x", labelsize=min(SMALL, 270 / count))
    ax.set_xlim(-0.6, count - 0.4)
    for label, flux in zip(ax.get_xticklabels(), bands.flux, strict=True):
        if np.isnan(flux):
            label.set_color("#aaaaaa")


def _wavelength_axis(ax: Axes, wavelength: Array) -> None:
    low, high = wavelength.min() / 1.08, wavelength.max() * 1.08
    ax.set(xscale="log", xlim=(low, high))
    steps = (1, 2, 5) if high / low > 15 else (1, 2, 3, 5, 7) if high / low > 4 else range(1, 10)
    ax.xaxis.set_major_locator(LogLocator(subs=steps))
    ax.xaxis.set_major_formatter("{x:g}")
    ax.xaxis.set_minor_formatter(NullFormatter())
    _dress(ax, "Observed wavelength (µm)", "")


def _flux_axis(ax: Axes, bands: Bands, limits: Array) -> None:
    label = "Magnitude"
    if bands.unit is not None:
        label = f"Flux ({bands.unit})".replace("uJy", "µJy") if bands.unit else "Flux"
        ax.set_yscale("log")
        steps = (
            (1,)
            if limits[1] > 150 * limits[0]
            else (1, 3)
            if limits[1] > 20 * limits[0]
            else (1, 2, 5)
        )
        ax.yaxis.set_major_locator(LogLocator(subs=steps))
        ax.yaxis.set_major_formatter("{x:g}")
        ax.yaxis.set_minor_formatter(NullFormatter())
    ax.set_ylim(*limits)
    ax.set_ylabel(label, fontsize=LARGE, **PLAIN)
    if bands.wavelength is not None:
        ax.tick_params(which="both", right=False)
        magnitudes = ax.twinx()
        magnitudes.set_ylim(*MICROJANSKY - POGSON * np.log(limits))
        magnitudes.yaxis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10], integer=True))
        magnitudes.tick_params(direction="in", labelsize=SMALL)
        magnitudes.set_ylabel("AB magnitude", fontsize=LARGE)


def _dress(ax: Axes, x: str, y: str) -> None:
    ax.spines[:].set_visible(True)
    ax.tick_params(which="both", direction="in", top=True, right=True, labelsize=SMALL)
    ax.set_xlabel(x, fontsize=LARGE)
    ax.set_ylabel(y, fontsize=LARGE)

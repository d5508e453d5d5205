"""Lay a figure's panels out, and render it for the page and for print.

Margins are fixed in inches. Matplotlib's layout engines measure every label, which takes longer
than the drawing itself.
"""

import io
import math
from collections.abc import Sequence

import matplotlib
import matplotlib.figure
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.ticker import AutoLocator

from annzplus.report.blocks import Figure
from annzplus.report.style import RC

ABOVE, BELOW, BESIDE = 0.3, 0.5, 0.12
LEGEND_LINE, LEGEND_KEY, LETTER = 0.2, 0.65, 0.072
DATES = {"svg": "Date", "pdf": "CreationDate"}


def draw(figure: Figure) -> matplotlib.figure.Figure:
    """The figure's panels in a grid, under one legend of everything that they label."""
    columns = min(figure.columns, len(figure.panels))
    width, height = figure.size
    step_x, step_y = figure.margin + width + BESIDE, ABOVE + height + BELOW
    full_width, grid_height = columns * step_x, math.ceil(len(figure.panels) / columns) * step_y
    canvas = matplotlib.figure.Figure((full_width, grid_height))
    keys: dict[str, Artist] = {}
    for index, panel in enumerate(figure.panels):
        row, column = divmod(index, columns)
        left, bottom = column * step_x + figure.margin, grid_height - (row + 1) * step_y + BELOW
        ax = canvas.add_axes(
            (left / full_width, bottom / grid_height, width / full_width, height / grid_height)
        )
        before = len(canvas.axes)
        panel(ax)
        # A panel that adds axes has laid them out itself.
        if len(canvas.axes) == before:
            _tidy(ax, figure)
        handles, labels = ax.get_legend_handles_labels()
        keys |= dict(zip(labels, handles, strict=True))
    if keys:
        across = max(1, int((full_width - 0.7) / (LEGEND_KEY + LETTER * max(map(len, keys)))))
        full_height = grid_height + 0.1 + LEGEND_LINE * math.ceil(len(keys) / across)
        canvas.set_figheight(full_height)
        shrink = grid_height / full_height
        for ax in canvas.axes:
            x, y, w, h = ax.get_position(original=True).bounds
            ax.set_position((x, y * shrink, w, h * shrink))
        corner = (0.7 / full_width, 1.0)
        canvas.legend(
            keys.values(), list(keys), ncols=across, loc="upper left", bbox_to_anchor=corner
        )
    return canvas


def _tidy(ax: Axes, figure: Figure) -> None:
    width, height = figure.size
    ax.xaxis.set_label_coords(0.5, -0.27 / height)
    ax.yaxis.set_label_coords((0.2 - figure.margin) / width, 0.5)
    for axis in (ax.xaxis, ax.yaxis):
        if isinstance(locator := axis.get_major_locator(), AutoLocator):
            locator.set_params(nbins=5, steps=[1, 2, 5, 10])


def render(figure: Figure, formats: Sequence[str] = ("svg", "pdf")) -> list[bytes]:
    """The figure in each format, the same bytes at every run whatever the user's own style."""
    files = [io.BytesIO() for _ in formats]
    with matplotlib.rc_context():
        matplotlib.rcdefaults()
        matplotlib.rcParams.update(RC)
        canvas = draw(figure)
        for file, format in zip(files, formats, strict=True):
            canvas.savefig(file, format=format, metadata={DATES[format]: None})
    return [file.getvalue() for file in files]
